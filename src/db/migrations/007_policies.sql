-- Each policy that was in force, so that a draft can start from it and be compared with it. `sources` is JSON.
create table crabtrap.policies (
  agent text,
  hash text,
  in_force_at timestamptz not null,
  sources text not null,
  primary key (agent, hash)
);

alter table crabtrap.records add notes text;
