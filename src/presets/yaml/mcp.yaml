# Connects to an MCP server over HTTP, and calls the listed tools. Its other tools are left out of its listing.
allow:
  - name: use the listed tools of $url.origin$url.path
    exact: $url.href
    methods: [POST, GET, DELETE]
    when: { mcp: { tools: [$tools] } }
  - name: find the login of $url.origin$url.path
    glob: $url.origin/.well-known/$metadata/**
    methods: [GET]

tests:
  - { request: POST $url.href, body: { jsonrpc: "2.0", id: 1, method: initialize }, expect: allow }
  - { request: POST $url.href, body: { jsonrpc: "2.0", id: 1, method: tools/list }, expect: allow }
  - { request: POST $url.href, body: { jsonrpc: "2.0", id: 1, method: resources/read }, expect: deny }
