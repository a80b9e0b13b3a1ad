-- One row. It names this log wherever the server moves, so that records which wait for it are found.
create table crabtrap.identity as select gen_random_uuid() as id;

-- The hours, in milliseconds, that a clock has shown while crabtrap ran. A gap may be a clock that jumped.
create table crabtrap.hours_seen (start bigint primary key);
insert into crabtrap.hours_seen select distinct start from crabtrap.tallies where span = 3600000;
