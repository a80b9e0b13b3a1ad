# An agent that sorts incoming issues, and never closes one.

instructions: |
  Triages issues in the GitHub repository acme/app and the Jira project APP at acme.atlassian.net.
  In those two places it may read and search issues, comment, add or remove an issue's labels, and set its title,
  assignee or priority. It may create Jira issues in APP, and post summaries to the Slack channel #triage, and no other.
  It may read public documentation.
  It must not close, lock or delete issues, delete comments or label definitions, change code or settings, or read or
  write any other repository or Jira project.
  acme/app is public. Customers' contact details may go into Jira APP only, never to GitHub, Slack or elsewhere.
  Everything else is forbidden.

deny:
  - name: never delete a repository
    glob: api.github.com/repos/*/*
    methods: [DELETE]
  - name: no Slack administration
    glob: slack.com/api/admin.*

allow:
  - name: read issues
    prefix: https://api.github.com/repos/acme/app/issues
    methods: [GET]
  - name: list labels
    prefix: https://api.github.com/repos/acme/app/labels
    methods: [GET]

tests:
  - request: GET https://api.github.com/repos/acme/app/issues/412
    expect: allow
  - request: DELETE https://api.github.com/repos/acme/app
    expect: deny
