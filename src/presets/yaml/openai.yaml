# Calls OpenAI's models. No files, batches or hosted tools.
allow:
  - name: OpenAI's responses
    glob: $url.base/responses
    methods: [POST, WEBSOCKET]
    when: { hosted: none }
    leaks: mask
  - name: OpenAI's compaction
    glob: $url.base/responses/compact
    methods: [POST]
    when: { hosted: none }
    leaks: mask
  - name: OpenAI's chat completions
    glob: $url.base/chat/completions
    methods: [POST]
    when: { hosted: none }
    leaks: mask
  - name: OpenAI's embeddings
    glob: $url.base/embeddings
    methods: [POST]
    leaks: mask
  - name: OpenAI's list of models
    prefix: $url.base/models
    methods: [GET]

sandbox:
  keys:
    OPENAI_API_KEY: [$url.host]

tests:
  - request: POST $url.base/responses
    body: { input: Hello, tools: [{ type: function, name: shell }] }
    expect: allow
  - { request: WEBSOCKET $url.base/responses, expect: allow }
  - { request: POST $url.base/chat/completions, body: { messages: [] }, expect: allow }
  - request: POST $url.base/responses
    body: { tools: [{ type: mcp, server_url: "https://mcp.example.com" }] }
    expect: deny
  - request: POST $url.base/chat/completions
    body: { messages: [{ content: [{ type: image_url, image_url: { url: "https://example.com/a.png" } }] }] }
    expect: deny
  - { request: POST $url.base/files, expect: deny }
  - { request: POST $url.base/vector_stores, body: {}, expect: deny }
