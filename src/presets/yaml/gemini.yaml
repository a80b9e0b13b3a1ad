# Calls Google's Gemini models. No files, caches or hosted tools.
allow:
  - name: Gemini's models
    glob: https://generativelanguage.googleapis.com/$versions/models/*:$calls
    methods: [POST]
    when: { hosted: none }
    leaks: mask
  - name: Gemini's list of models
    prefix: https://generativelanguage.googleapis.com/$versions/models
    methods: [GET]

sandbox:
  keys:
    GEMINI_API_KEY: [generativelanguage.googleapis.com]
    GOOGLE_GENERATIVE_AI_API_KEY: [generativelanguage.googleapis.com]

tests:
  - request: POST https://generativelanguage.googleapis.com/v1beta/models/gemini-2.5-pro:streamGenerateContent?alt=sse
    body: { contents: [{ parts: [{ text: Hello }] }], tools: [{ functionDeclarations: [] }] }
    expect: allow
  - request: POST https://generativelanguage.googleapis.com/v1beta/models/gemini-2.5-pro:generateContent
    body: { tools: [{ urlContext: {} }] }
    expect: deny
  - request: POST https://generativelanguage.googleapis.com/v1beta/models/gemini-2.5-pro:generateContent
    body: { contents: [{ parts: [{ file_data: { file_uri: "https://example.com/a.pdf" } }] }] }
    expect: deny
  - { request: POST https://generativelanguage.googleapis.com/upload/v1beta/files, expect: deny }
