# Fetches crates, from a sparse index or a git one. It never publishes.
allow:
  - name: cargo fetch
    prefix: $hosts
    methods: [GET, HEAD]
  - name: cargo's git index
    glob: $hosts/**/git-upload-pack
    methods: [POST]

tests:
  - { request: GET $hosts/config.json, expect: allow }
  - { request: GET $hosts/crates/tiny/1.0.0/download, expect: allow }
  - { request: PUT $hosts/api/v1/crates/new, expect: deny }
  - { request: DELETE $hosts/api/v1/crates/tiny/1.0.0/yank, expect: deny }
  - { request: POST $hosts/index.git/git-receive-pack, expect: deny }
