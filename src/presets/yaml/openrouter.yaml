# Calls models through OpenRouter. No plugins or hosted tools.
allow:
  - name: OpenRouter's models
    glob: https://openrouter.ai/api/v1/$calls
    methods: [POST]
    when: { hosted: none }
    leaks: mask
  - name: OpenRouter's list of models
    prefix: https://openrouter.ai/api/v1/models
    methods: [GET]

sandbox:
  keys:
    OPENROUTER_API_KEY: [openrouter.ai]

tests:
  - { request: POST https://openrouter.ai/api/v1/chat/completions, body: { model: openai/gpt-5 }, expect: allow }
  - {
      request: POST https://openrouter.ai/api/v1/chat/completions,
      body: { model: "openai/gpt-5:online" },
      expect: deny,
    }
  - { request: POST https://openrouter.ai/api/v1/chat/completions, body: { plugins: [{ id: web }] }, expect: deny }
  - { request: POST https://openrouter.ai/api/v1/keys, body: {}, expect: deny }
