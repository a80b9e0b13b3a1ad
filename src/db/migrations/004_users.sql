create table crabtrap.users (
  name text primary key,
  token_hash text not null unique,
  -- JSON of the name, role and agents.
  person text not null
);

-- Browsers that are logged in. One that began with a user's token ends with that token.
create table crabtrap.sessions (
  hash text primary key,
  person text not null,
  token_hash text references crabtrap.users (token_hash) on delete cascade,
  expires_at timestamptz not null
);
