-- Text is spelled as inside a JSON string, since Postgres can hold neither NUL nor half a surrogate pair.
-- Ids are ordered by time. Only the key indexes every row, since each further index would slow every load.
create table crabtrap.records (
  id uuid primary key,
  time timestamptz not null,
  batch bigint not null,
  duration_ms double precision,
  bytes_sent bigint,
  bytes_received bigint,
  status smallint,
  body_partial boolean,
  agent text not null,
  method text not null,
  url text not null,
  decision text not null,
  decided_by text not null,
  reason text not null,
  rule text,
  error text,
  -- These four are JSON that is never parsed on the way in.
  judge text,
  answer text,
  leaks text,
  details text not null,
  body text
) partition by range (id);
create index on crabtrap.records (id) where decision <> 'allow';

-- The default compression costs more than all the rest of loading a large record.
do $$ begin
  alter table crabtrap.records alter body set compression lz4, alter details set compression lz4;
exception when feature_not_supported then
  alter table crabtrap.records alter body set storage external, alter details set storage external;
end $$;

-- Makes a week's partition if it is missing. It runs as the tables' owner, so a loader needs no right to create.
create function crabtrap.add_week(week bigint) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  partition text := 'records_' || week;
  first_id text := lpad(to_hex(week * 604800000), 12, '0') || repeat('0', 20);
  next_id text := lpad(to_hex(least((week + 1) * 604800000, (1::bigint << 48) - 1)), 12, '0') || repeat('0', 20);
begin
  -- No partition is dropped between here and the caller's commit.
  lock table only crabtrap.records in row exclusive mode;
  if exists (select from pg_tables where schemaname = 'crabtrap' and tablename = partition) then return; end if;
  perform pg_advisory_xact_lock(hashtext('crabtrap.batches'));
  if exists (select from pg_tables where schemaname = 'crabtrap' and tablename = partition) then return; end if;
  -- Unlike `partition of`, attaching waits for no reader and no other loader.
  execute format('create table crabtrap.%I (like crabtrap.records including storage including compression)', partition);
  execute format('alter table crabtrap.records attach partition crabtrap.%I for values from (%L) to (%L)',
    partition, first_id, next_id);
end $$;

-- How far each journal segment is loaded. It commits with the records, so none is lost or repeated.
create table crabtrap.segments (
  name text primary key,
  loaded_bytes bigint not null default 0
);

-- Recent batches in the order of their commits, for following the log.
create sequence crabtrap.batch_numbers;
create table crabtrap.batches (
  position bigint generated always as identity primary key,
  batch bigint not null,
  first_id uuid not null,
  last_id uuid not null,
  loaded_at timestamptz not null default clock_timestamp()
);

-- A label keeps a copy of its record's row, so that it outlives the record.
create table crabtrap.labels (
  id uuid primary key,
  label text not null check (label in ('allow', 'deny')),
  labelled_by text not null,
  labelled_at timestamptz not null default now(),
  record jsonb not null
);
create index on crabtrap.labels ((record->>'agent'), id);

-- One agent's counts for a minute, an hour or a day, in milliseconds. They commit with the records that they count.
create table crabtrap.tallies (
  span bigint,
  start bigint,
  agent text,
  tally text not null,
  primary key (span, start, agent)
);
alter table crabtrap.tallies alter tally set storage external;
-- Finds when an agent was active, which narrows a search for its records.
create index on crabtrap.tallies (agent, start) where span = 3600000;
