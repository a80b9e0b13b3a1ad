-- The one store of permissions that people give: for requests that a rule holds, and for appeals.
create table crabtrap.approvals (
  -- The id of the request that first asked.
  id uuid primary key,
  -- A keyed digest of the agent, method, URL and body.
  digest text not null,
  agent text not null,
  -- JSON of the redacted request, for the person who decides.
  summary text not null,
  state text not null default 'pending' check (state in ('pending', 'approved', 'rejected')),
  -- The answer has been given to a request, or it expired.
  closed boolean not null default false,
  decided_by text,
  created_at timestamptz not null default now(),
  expires_at timestamptz not null,
  alerted_at timestamptz
);
create unique index on crabtrap.approvals (digest) where not closed;

-- Every change that a person made. `change` is JSON.
create table crabtrap.changes (
  id bigint generated always as identity primary key,
  time timestamptz not null default now(),
  change text not null
);
