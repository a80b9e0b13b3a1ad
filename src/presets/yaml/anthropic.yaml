# Calls Anthropic's models. No files, batches or hosted tools.
allow:
  - name: Anthropic's models
    glob: $url.base/v1/messages
    methods: [POST]
    when: { hosted: none }
    leaks: mask
  - name: Anthropic's token counts
    glob: $url.base/v1/messages/count_tokens
    methods: [POST]
    when: { hosted: none }
    leaks: mask
  - name: Anthropic's list of models
    prefix: $url.base/v1/models
    methods: [GET]

sandbox:
  keys:
    ANTHROPIC_API_KEY: [$url.host]
    ANTHROPIC_AUTH_TOKEN: [$url.host]

tests:
  - request: POST $url.base/v1/messages?beta=true
    body: { messages: [{ role: user, content: Hello }], tools: [{ name: Bash, input_schema: {} }] }
    expect: allow
  - request: POST $url.base/v1/messages
    body: { tools: [{ type: web_fetch_20250910, name: web_fetch }] }
    expect: deny
  - request: POST $url.base/v1/messages
    body: { mcp_servers: [{ type: url, url: "https://mcp.example.com" }] }
    expect: deny
  - request: POST $url.base/v1/messages/count_tokens
    body: { messages: [{ content: [{ type: image, source: { type: url, url: "https://example.com/a.png" } }] }] }
    expect: deny
  - { request: POST $url.base/v1/messages/batches, body: {}, expect: deny }
  - { request: POST $url.base/v1/files, expect: deny }
