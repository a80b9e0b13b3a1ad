-- Null in a record from before codes, which gets its code as it is read. Rewriting a long log would stall the start.
alter table crabtrap.records add code text;
alter table crabtrap.records add rule_source text, add quiet boolean;
alter table crabtrap.records add job text, add usage text;

-- Where each job's records lie. An index on the records would slow every load, and take long to make.
create table crabtrap.job_spans (
  job text primary key,
  agent text not null,
  first_id uuid not null,
  last_id uuid not null,
  requests bigint not null,
  denials bigint not null,
  input_tokens bigint not null,
  output_tokens bigint not null,
  dollars double precision not null
);
create index on crabtrap.job_spans (first_id);
