# Installs packages with npm, pnpm, Yarn or Bun. It never publishes.
allow:
  # Not all of the host, since the account's tokens and settings are under /-/ too.
  - { name: npm install, glob: $hosts/*, methods: [GET, HEAD] }
  - { name: npm install, glob: $hosts/*/*, methods: [GET, HEAD] }
  - { name: npm install, glob: $hosts/@*/**, methods: [GET, HEAD] }
  - { name: npm install, glob: $hosts/**/*.tgz, methods: [GET, HEAD] }
  - { name: npm install, prefix: $hosts/download, methods: [GET, HEAD] }
  - { name: npm search, prefix: $hosts/-/v1/search, methods: [GET] }
  - { name: npm dist-tags, glob: $hosts/-/package/*/dist-tags, methods: [GET] }
  - { name: npm signatures, exact: $hosts/-/npm/v1/keys, methods: [GET] }
  - { name: npm signatures, prefix: $hosts/-/npm/v1/attestations, methods: [GET] }
  - name: npm audit
    glob: $hosts/-/npm/v1/security/**
    methods: [POST]

tests:
  - { request: GET $hosts/tiny, expect: allow }
  - { request: GET $hosts/@acme%2ftiny, expect: allow }
  - { request: GET $hosts/@acme/tiny/-/tiny-1.0.0.tgz, expect: allow }
  - { request: POST $hosts/-/npm/v1/security/advisories/bulk, expect: allow }
  - { request: PUT $hosts/tiny, expect: deny }
  - { request: DELETE $hosts/tiny/-rev/1, expect: deny }
  - { request: POST $hosts/-/npm/v1/tokens, expect: deny }
  - { request: GET $hosts/-/npm/v1/tokens, expect: deny }
