# Installs packages with npm, pnpm, Yarn or Bun. It never publishes.
allow:
  - name: npm install
    prefix: $hosts
    methods: [GET, HEAD]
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
