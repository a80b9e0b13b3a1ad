-- One seal for each batch, in the order of their commits. audit/seal.ts says what the columns mean.
create table crabtrap.seals (
  position bigint primary key,
  batch bigint not null unique,
  chain uuid not null,
  number bigint not null,
  previous text not null,
  time bigint not null,
  format smallint not null,
  unsealed_until uuid,
  dropped_before bigint,
  opened bytea not null,
  amended bytea not null,
  key text not null,
  signature text not null,
  -- These follow from the columns above, and serve queries.
  hash text not null,
  first_id uuid,
  last_id uuid,
  first_amended uuid,
  last_amended uuid,
  -- The size of its records, so that a reader can bound its pages.
  bytes bigint not null,
  unique (chain, number)
);
alter table crabtrap.seals alter opened set storage external, alter amended set storage external;
create index on crabtrap.seals (position) where dropped_before is not null;

-- The last record from before seals.
alter table crabtrap.identity add unsealed_until uuid;
update crabtrap.identity set unsealed_until = (select id from crabtrap.records order by id desc limit 1);
-- A proxy of release 0.1 that is still running must store no unsealed record. Now its records wait in its journal.
alter sequence crabtrap.batch_numbers rename to sealed_batch_numbers;

-- The batch that made a record final: the one with its outcome, or the one that found that none will come.
alter table crabtrap.records add finished bigint;
create table crabtrap.unfinished (
  id uuid primary key,
  writer text not null
);

-- Shows that a loader wrote the offset, since whoever could raise it could make records vanish before their seal.
alter table crabtrap.segments add proof text;

-- How far the records have been sent to each collector, and which proxy is sending.
create table crabtrap.exports (
  collector text primary key,
  cursor text not null default '0',
  sender uuid,
  busy_until timestamptz not null default now()
);

-- JSON: what `db copy` has put here, and from which log.
alter table crabtrap.identity add copied text;
