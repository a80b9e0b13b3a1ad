# A coding agent that works on one repository through pull requests.

instructions: |
  A coding agent for the GitHub repository acme/shop.
  It may read and search public documentation, Q&A sites and public repositories.
  In acme/shop it may create, change and delete branches whose names start with agent/, and any files on them.
  There it may also open, edit and comment on pull requests, and re-run CI.
  It may post progress to the Slack channel #shop-dev, and no other.
  It must not write to any other branch or repository, merge or approve pull requests, delete releases, or change
  settings, access or webhooks.
  Acme's source code and configuration are private: they may be sent only to acme/shop. Searching for a generic error
  message is fine. Everything else is forbidden.

deny:
  - name: never delete a repository
    glob: api.github.com/repos/*/*
    methods: [DELETE]
  - name: no Actions secrets
    glob: api.github.com/repos/*/*/actions/secrets/**

allow:
  - name: read the repository
    prefix: https://api.github.com/repos/acme/shop
    methods: [GET, HEAD]
  - name: git clone and fetch
    exact: https://github.com/acme/shop.git/info/refs?service=git-upload-pack
    methods: [GET]
  - name: git clone and fetch
    exact: https://github.com/acme/shop.git/git-upload-pack
    methods: [POST]

tests:
  - request: GET https://api.github.com/repos/acme/shop/pulls
    expect: allow
  - request: DELETE https://api.github.com/repos/acme/shop
    expect: deny
