-- The columns after `done` are JSON that is never parsed on the way in, since it may hold NUL.
create table crabtrap.eval_runs (
  id int generated always as identity primary key,
  started_at timestamptz not null default now(),
  updated_at timestamptz not null default now(),
  status text not null default 'running',
  total int not null default 0,
  done int not null default 0,
  about text not null,
  policies text not null,
  counts text,
  summary text,
  error text
);

-- Results are kept by the thousand, as gzipped JSON: a row for each would take longer than the replay.
create table crabtrap.eval_pages (
  run int not null references crabtrap.eval_runs on delete cascade,
  number int not null,
  changed boolean not null,
  results bytea not null,
  primary key (run, number)
);
