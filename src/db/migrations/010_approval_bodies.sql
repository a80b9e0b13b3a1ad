-- The whole body, as a JSON string, until the approval closes. It is apart from the summary, which lists poll.
alter table crabtrap.approvals add body text;
-- When a request was given the person's reply.
alter table crabtrap.approvals add taken_at timestamptz;
