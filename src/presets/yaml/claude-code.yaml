# Claude Code: its models, its login, and your instructions and skills.
use: [anthropic]

allow:
  - name: Claude Code's start
    exact: https://api.anthropic.com/api/hello
    methods: [GET, HEAD]
  - name: Claude Code's start
    exact: https://platform.claude.com/v1/oauth/hello
    methods: [GET]
  - name: Claude Code's login
    prefix: https://platform.claude.com/v1/oauth/token
    methods: [POST]
  - name: Claude Code's login
    exact: https://api.anthropic.com/api/oauth/claude_cli/create_api_key
    methods: [POST]
  - { name: Claude Code's settings, glob: https://api.anthropic.com/api/claude_code*/**, methods: [GET] }
  - { name: Claude Code's settings, glob: https://api.anthropic.com/api/claude_cli*/**, methods: [GET] }
  - { name: Claude Code's account, prefix: https://api.anthropic.com/api/oauth, methods: [GET] }
  - { name: Claude Code's account, prefix: https://api.anthropic.com/api/organization, methods: [GET] }
  - { name: Claude Code's list of models, prefix: https://downloads.claude.ai/model-catalog, methods: [GET] }
  - name: Claude Code's release notes
    exact: https://raw.githubusercontent.com/anthropics/claude-code/refs/heads/main/CHANGELOG.md
    methods: [GET]
  - { name: Claude Code's plugins, prefix: https://downloads.claude.ai/claude-code-releases/plugins, methods: [GET] }
  - name: Claude Code's plugins
    exact: https://github.com/anthropics/claude-plugins-official.git/info/refs?service=git-upload-pack
    methods: [GET]
  - name: Claude Code's plugins
    exact: https://github.com/anthropics/claude-plugins-official.git/git-upload-pack
    methods: [POST]
  # WebFetch asks here whether a host is safe, and then fetches the page itself, through the proxy.
  - { name: Claude Code's check of a host, prefix: https://api.anthropic.com/api/web, methods: [GET] }

deny:
  - { name: Claude Code's telemetry, prefix: api.anthropic.com/api/event_logging, quiet: true }
  - { name: Claude Code's telemetry, prefix: api.anthropic.com/api/eval, quiet: true }
  - { name: Claude Code's telemetry, prefix: api.anthropic.com/api/claude_code/metrics, quiet: true }
  - { name: Claude Code's telemetry, prefix: http-intake.logs.us5.datadoghq.com, quiet: true }
  - { name: Claude Code's telemetry, prefix: browser-intake-us5-datadoghq.com, quiet: true }
  - { name: Claude Code's updates, glob: downloads.claude.ai/claude-code-releases/*, quiet: true }
  - { name: Claude Code's directory of connectors, prefix: api.anthropic.com/api/directory, quiet: true }

sandbox:
  keys:
    CLAUDE_CODE_OAUTH_TOKEN: [api.anthropic.com]
  read:
    - ~/.claude/CLAUDE.md
    - ~/.claude/agents
    - ~/.claude/commands
    - ~/.claude/keybindings.json
    - ~/.claude/output-styles
    - ~/.claude/rules
    - ~/.claude/skills

tests:
  - { request: POST https://api.anthropic.com/v1/messages?beta=true, body: { messages: [] }, expect: allow }
  - { request: GET https://platform.claude.com/v1/oauth/hello, expect: allow }
  - { request: POST https://platform.claude.com/v1/oauth/token, body: { grant_type: refresh_token }, expect: allow }
  - { request: GET https://api.anthropic.com/api/claude_code/settings, expect: allow }
  - { request: GET https://api.anthropic.com/api/oauth/profile, expect: allow }
  - { request: POST https://api.anthropic.com/api/event_logging/v2/batch, expect: deny }
  - { request: POST https://api.anthropic.com/api/oauth/file_upload, expect: deny }
  - { request: POST https://api.anthropic.com/v1/files, expect: deny }
