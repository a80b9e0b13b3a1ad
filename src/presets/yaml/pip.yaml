# Installs packages with pip, uv or Poetry. It never publishes.
allow:
  - name: pip install
    prefix: $hosts
    methods: [GET, HEAD]

tests:
  - { request: GET $hosts/simple/tiny/, expect: allow }
  - { request: GET $hosts/packages/ab/cd/tiny-1.0-py3-none-any.whl.metadata, expect: allow }
  - { request: POST $hosts/legacy/, expect: deny }
