# A policy for one agent. Copy it, change it, and test it with: crabtrap check --policy FILE

# What the judge reads when no rule below decides a request. Without a judge, such a request is denied.
instructions: |
  A coding assistant. It may read public web pages, documentation and source code.
  It must not change or delete anything, and must not send files, credentials or personal data anywhere.

# Deny always wins. It covers every port, and every spelling of the path.
deny:
  - glob: api.github.com/**
    methods: [DELETE]
  - name: no git push
    glob: github.com/**/git-receive-pack

# These go straight through, with no model call.
allow:
  - prefix: https://example.com
    methods: [GET, HEAD]
  - prefix: https://api.github.com/repos
    methods: [GET, HEAD]
  - name: git clone and fetch
    glob: github.com/*/*/info/refs
    methods: [GET]
  - name: git clone and fetch
    glob: github.com/*/*/git-upload-pack
    methods: [POST]

# Loopback and private networks are out of reach unless they are listed here.
# private: ["localhost:3000"]

tests:
  - request: GET https://api.github.com/repos/denoland/deno
    expect: allow
  - request: DELETE https://api.github.com/repos/denoland/deno
    expect: deny
  - request: POST https://github.com/denoland/deno.git/git-receive-pack
    expect: deny
