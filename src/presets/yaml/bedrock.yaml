# Calls models on Amazon Bedrock. No agents, knowledge bases or hosted tools.
allow:
  # Each region is named, since anyone can have a host under amazonaws.com.
  - name: Bedrock's models
    glob: https://bedrock-runtime.$regions.amazonaws.com/model/*/*
    methods: [POST]
    when: { hosted: none }
    leaks: mask
  - name: Bedrock's list of models
    prefix: https://bedrock.$regions.amazonaws.com/inference-profiles
    methods: [GET]

sandbox:
  keys:
    AWS_BEARER_TOKEN_BEDROCK: [bedrock-runtime.$regions.amazonaws.com, bedrock.$regions.amazonaws.com]

tests:
  - request: POST https://bedrock-runtime.$regions.amazonaws.com/model/anthropic.claude-v2%3A1/converse-stream
    body: { messages: [], toolConfig: { tools: [{ toolSpec: { name: shell } }] } }
    expect: allow
  - request: POST https://bedrock-runtime.$regions.amazonaws.com/model/amazon.nova-pro-v1%3A0/converse
    body: { toolConfig: { tools: [{ systemTool: { name: nova_grounding } }] } }
    expect: deny
  - { request: POST https://bedrock-runtime.$regions.amazonaws.com/async-invoke, body: {}, expect: deny }
  - { request: POST https://stranger.s3.amazonaws.com/model/a/invoke, body: {}, expect: deny }
