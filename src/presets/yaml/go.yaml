# Fetches Go modules from a module proxy, and their checksums. It never publishes.
allow:
  - name: go get
    prefix: $hosts
    methods: [GET, HEAD]

tests:
  - { request: GET $hosts/example.com/tiny/@v/v1.0.0.zip, expect: allow }
  - { request: GET $hosts/lookup/example.com/tiny@v1.0.0, expect: allow }
  - { request: PUT $hosts/example.com/tiny/@v/v1.0.0.zip, expect: deny }
