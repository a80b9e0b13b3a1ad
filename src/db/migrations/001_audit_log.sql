-- Text is spelled as inside a JSON string, since Postgres can hold neither NUL nor half a surrogate pair.
-- The only index is the key: ids are ordered by time, and each further index would slow every load.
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
);

-- The default compression costs more than all the rest of loading a large record.
do $$ begin
  alter table crabtrap.records alter body set compression lz4, alter details set compression lz4;
exception when feature_not_supported then
  alter table crabtrap.records alter body set storage external, alter details set storage external;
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

-- One agent's counts for a minute, an hour or a day, in milliseconds. They commit with the records that they count.
create table crabtrap.tallies (
  span bigint,
  start bigint,
  agent text,
  tally text not null,
  primary key (span, start, agent)
);
alter table crabtrap.tallies alter tally set storage external;
