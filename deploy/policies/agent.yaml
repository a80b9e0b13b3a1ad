# Add the `tokens` line that `crabtrap token` prints. Without it, the proxy refuses to listen beyond loopback.
allow:
  - prefix: https://api.anthropic.com/v1/messages
    methods: [POST]
    leaks: mask
