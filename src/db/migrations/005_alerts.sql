-- One row: how far alerts have got. It moves only after a delivery, so what failed is found again.
create table crabtrap.alerts (
  single boolean primary key default true check (single),
  -- Requests before this id are older than the webhook.
  first_id uuid not null,
  -- The last of crabtrap.batches that a digest has covered.
  position bigint not null default 0,
  digest_due timestamptz not null default now(),
  -- The proxy whose turn it is. Nobody else sends before `busy_until`, which also holds the pause after a failure.
  sender uuid,
  busy_until timestamptz not null default now(),
  failures int not null default 0
);
