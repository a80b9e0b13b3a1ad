-- Makes the log that `bench:history` left on a server `copies` times as long, by repeating it in earlier weeks.
-- Usage: psql URL -v copies=100 -f scripts/bench/history_multiply.sql
\set ON_ERROR_STOP on
create temporary table seed as
  select *, ('x' || left(replace(id::text, '-', ''), 12))::bit(48)::bigint as ms from crabtrap.records order by id;
create temporary table shifts as
  select copy * (select max(ms) / 86400000 - min(ms) / 86400000 + 1 from seed) * 86400000 as shift
  from generate_series(1, :copies - 1) as copy;
select count(crabtrap.add_week(week)) as weeks from generate_series(
  ((select min(ms) from seed) - (select max(shift) from shifts)) / 604800000, (select max(ms) from seed) / 604800000
) as week;
select format($$
  insert into crabtrap.records
  select (lpad(to_hex(ms - %1$s), 12, '0') || substr(id::text, 14))::uuid, time - %1$s * interval '1 ms', batch,
    duration_ms, bytes_sent, bytes_received, status, body_partial, agent, method, url, decision, decided_by, reason,
    rule, error, judge, answer, leaks, details, body, code
  from seed$$, shift) from shifts \gexec
insert into crabtrap.tallies select span, start - shift, agent, tally from crabtrap.tallies, shifts;
analyze crabtrap.records, crabtrap.tallies;
select count(*) as records from crabtrap.records;
