# Gemini CLI: its models, with a key or a Google login, and your instructions and skills.
use: [gemini]

allow:
  - name: Gemini CLI's models and account
    glob: https://cloudcode-pa.googleapis.com/v1internal:$calls
    methods: [POST]
    when: { hosted: none }
    leaks: mask
  - name: Gemini CLI's account
    exact: https://cloudcode-pa.googleapis.com/v1internal:getCodeAssistGlobalUserSetting
    methods: [GET]
  - { name: Gemini CLI's account, prefix: https://cloudcode-pa.googleapis.com/v1internal/operations, methods: [GET] }
  - { name: Gemini CLI's login, exact: https://oauth2.googleapis.com/token, methods: [POST] }
  - { name: Gemini CLI's login, exact: https://oauth2.googleapis.com/tokeninfo, methods: [POST] }
  - { name: Gemini CLI's login, exact: https://www.googleapis.com/oauth2/v2/userinfo, methods: [GET] }

deny:
  - { name: Gemini CLI's telemetry, prefix: play.googleapis.com/log, quiet: true }
  - {
      name: Gemini CLI's telemetry,
      prefix: "cloudcode-pa.googleapis.com/v1internal:recordCodeAssistMetrics",
      quiet: true,
    }

sandbox:
  read: [~/.agents/skills, ~/.gemini/GEMINI.md, ~/.gemini/agents, ~/.gemini/commands, ~/.gemini/skills]

tests:
  - request: POST https://cloudcode-pa.googleapis.com/v1internal:streamGenerateContent?alt=sse
    body: { request: { contents: [] } }
    expect: allow
  - request: POST https://cloudcode-pa.googleapis.com/v1internal:generateContent
    body: { request: { tools: [{ googleSearch: {} }] } }
    expect: deny
  - { request: POST https://oauth2.googleapis.com/token, expect: allow }
  - { request: POST https://play.googleapis.com/log?format=json, expect: deny }
  - { request: POST https://www.googleapis.com/upload/drive/v3/files, expect: deny }
