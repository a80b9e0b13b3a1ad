# Codex: its models, with a key or a ChatGPT login, and your instructions and skills.
use: [openai]

allow:
  # For some models Codex always offers a search of OpenAI's own copy of the web. That fetches nothing.
  - name: Codex's models
    glob: https://api.openai.com/v1/responses
    methods: [POST, WEBSOCKET]
    when: { hosted: cached_web_search }
    leaks: mask
  - name: Codex's models
    prefix: https://chatgpt.com/backend-api/codex/responses
    methods: [POST, WEBSOCKET]
    when: { hosted: cached_web_search }
    leaks: mask
  - { name: Codex's list of models, prefix: https://chatgpt.com/backend-api/codex/models, methods: [GET] }
  - { name: Codex's account, prefix: https://chatgpt.com/backend-api/wham/accounts/check, methods: [GET] }
  - { name: Codex's account, prefix: https://chatgpt.com/backend-api/wham/profiles/me, methods: [GET] }
  - { name: Codex's account, prefix: https://chatgpt.com/backend-api/wham/usage, methods: [GET] }
  - { name: Codex's account, prefix: https://chatgpt.com/backend-api/wham/rate-limit-reset-credits, methods: [GET] }
  - { name: Codex's settings, prefix: https://chatgpt.com/backend-api/wham/config, methods: [GET] }
  - { name: Codex's settings, prefix: https://chatgpt.com/backend-api/wham/settings, methods: [GET] }
  - { name: Codex's settings, prefix: https://chatgpt.com/backend-api/wham/workspace-messages, methods: [GET] }
  - { name: Codex's login, exact: https://auth.openai.com/oauth/token, methods: [POST] }
  - { name: Codex's login, exact: https://auth.openai.com/oauth/revoke, methods: [POST] }
  - { name: Codex's login, prefix: https://auth.openai.com/api/accounts/deviceauth, methods: [POST] }

deny:
  - { name: Codex's telemetry, prefix: ab.chatgpt.com, quiet: true }
  - { name: Codex's telemetry, prefix: chatgpt.com/backend-api/codex/analytics-events, quiet: true }
  - { name: Codex's telemetry, prefix: chatgpt.com/backend-api/wham/statsig, quiet: true }
  # Its apps run at OpenAI, with your accounts elsewhere.
  - { name: Codex's apps and plugins, prefix: chatgpt.com/backend-api/ps, quiet: true }
  - { name: Codex's apps and plugins, prefix: chatgpt.com/backend-api/plugins, quiet: true }
  - { name: Codex's apps and plugins, prefix: github.com/openai/plugins.git, quiet: true }
  - { name: Codex's apps and plugins, prefix: api.github.com/repos/openai/plugins, quiet: true }
  - { name: Codex's tips, exact: raw.githubusercontent.com/openai/codex/main/announcement_tip.toml, quiet: true }
  - { name: Codex's updates, exact: api.github.com/repos/openai/codex/releases/latest, quiet: true }

sandbox:
  keys:
    CODEX_API_KEY: [api.openai.com]
  read: [~/.agents/skills, ~/.codex/AGENTS.md, ~/.codex/AGENTS.override.md, ~/.codex/prompts]

tests:
  - { request: WEBSOCKET https://api.openai.com/v1/responses, expect: allow }
  - request: POST https://chatgpt.com/backend-api/codex/responses
    body: { tools: [{ type: web_search, external_web_access: false }] }
    expect: allow
  - request: POST https://chatgpt.com/backend-api/codex/responses
    body: { tools: [{ type: web_search }] }
    expect: deny
  - { request: POST https://auth.openai.com/oauth/token, body: { grant_type: refresh_token }, expect: allow }
  - { request: POST https://ab.chatgpt.com/otlp/v1/metrics, expect: deny }
  - { request: POST https://chatgpt.com/backend-api/wham/tasks, body: {}, expect: deny }
  - { request: GET https://chatgpt.com/backend-api/conversations, expect: deny }
