# OpenClaw: the main providers' models, and your skills. Each chat channel needs rules of its own.
use: [anthropic, openai, gemini, openrouter]

allow:
  - { name: OpenClaw's list of models, prefix: https://catalog.openclaw.ai, methods: [GET] }

deny:
  - { name: OpenClaw's telemetry, prefix: telemetry.openclaw.ai, quiet: true }

sandbox:
  read: [~/.agents/skills, ~/.openclaw/skills]

tests:
  - { request: GET https://catalog.openclaw.ai/models/v1/catalog.json, expect: allow }
  - { request: GET https://api.anthropic.com/v1/models, expect: allow }
  - { request: POST https://api.anthropic.com/v1/messages, body: { messages: [] }, expect: allow }
  - { request: POST https://telemetry.openclaw.ai/api/latest-version, expect: deny }
