# OpenClaw: your skills. Add the preset of each provider that you have a key for, and rules for each chat channel.
allow:
  - { name: OpenClaw's list of models, prefix: https://catalog.openclaw.ai, methods: [GET] }

deny:
  - { name: OpenClaw's telemetry, prefix: telemetry.openclaw.ai, quiet: true }

sandbox:
  read: [~/.agents/skills, ~/.openclaw/skills]

tests:
  - { request: GET https://catalog.openclaw.ai/models/v1/catalog.json, expect: allow }
  - { request: POST https://telemetry.openclaw.ai/api/latest-version, expect: deny }
