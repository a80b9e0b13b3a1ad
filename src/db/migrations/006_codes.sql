-- Null in a record from before codes, which gets its code as it is read. Rewriting a long log would stall the start.
alter table crabtrap.records add code text;
alter table crabtrap.records add rule_source text, add quiet boolean;
