# opencode: its own models, and your instructions and skills. Add the preset of each provider that you have a key for.
allow:
  - { name: opencode's list of models, exact: https://models.opencode.ai/api.json, methods: [GET] }
  - name: opencode's own models
    prefix: https://opencode.ai/zen/v1
    methods: [POST]
    when: { hosted: none }
    leaks: mask

deny:
  - { name: opencode's updates, glob: api.github.com/repos/*/opencode/releases/latest, quiet: true }

sandbox:
  keys:
    OPENCODE_API_KEY: [opencode.ai]
  read:
    - ~/.agents/skills
    - ~/.claude/CLAUDE.md
    - ~/.claude/skills
    - ~/.config/opencode/AGENTS.md
    - ~/.config/opencode/agents
    - ~/.config/opencode/commands
    - ~/.config/opencode/skills

tests:
  - { request: GET https://models.opencode.ai/api.json, expect: allow }
  - { request: POST https://opencode.ai/zen/v1/chat/completions, body: { messages: [] }, expect: allow }
  - { name: sharing a session, request: POST https://opncd.ai/api/share, body: {}, expect: deny }
