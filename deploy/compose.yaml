# An agent whose only way out is crabtrap. Needs Docker Engine 28 or later; docs/deploy.md has the steps.
name: crabtrap

x-confined: &confined
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-crabtrap: &crabtrap
  <<: *confined
  image: registry.example.com/crabtrap
  pull_policy: never
  read_only: true
  tmpfs: [/tmp]

services:
  # Copies the certificate to a volume of its own, so that the agent never mounts the key.
  ca:
    <<: *crabtrap
    entrypoint: [sh, -c, "crabtrap ca init && cp /var/lib/crabtrap/ca.pem /srv/trust/"]
    network_mode: none
    volumes: ["home:/var/lib/crabtrap", "trust:/srv/trust"]

  crabtrap:
    <<: *crabtrap
    environment:
      CRABTRAP_DATABASE_URL: postgres://crabtrap:${POSTGRES_PASSWORD:?}@postgres:5432/crabtrap
      CRABTRAP_PUBLIC_URL: http://127.0.0.1:8081
      CRABTRAP_LLM_KEY: ${CRABTRAP_LLM_KEY:-}
    volumes: ["home:/var/lib/crabtrap", "./policies:/etc/crabtrap/policies:ro"]
    networks: [agents, database, outside]
    ports: ["127.0.0.1:8081:8081"]
    healthcheck:
      # The image has no HTTP client.
      test:
        - CMD
        - bash
        - -c
        - exec 3<>/dev/tcp/127.0.0.1/8081 && printf 'GET /readyz HTTP/1.0\r\nHost:localhost\r\n\r\n' >&3 && head -1 <&3 | grep -q ' 200 '
      interval: 5s
      start_period: 60s
    stop_grace_period: 30s # requests under way get 20
    restart: unless-stopped
    depends_on:
      ca: { condition: service_completed_successfully }
      postgres: { condition: service_healthy }

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: crabtrap
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [database]
    healthcheck:
      # Over TCP, since the server that sets up a new database listens only on its socket.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, crabtrap]
      interval: 2s
      start_period: 60s
    restart: unless-stopped

  agent:
    <<: *confined
    image: ${AGENT_IMAGE:-registry.example.com/agent}
    environment:
      http_proxy: &proxy http://agent:${CRABTRAP_AGENT_TOKEN:?}@crabtrap:8080
      https_proxy: *proxy
      HTTP_PROXY: *proxy
      HTTPS_PROXY: *proxy
      NODE_USE_ENV_PROXY: "1"
      NODE_EXTRA_CA_CERTS: &ca /srv/trust/ca.pem
      SSL_CERT_FILE: *ca
      CURL_CA_BUNDLE: *ca
      REQUESTS_CA_BUNDLE: *ca
      GIT_SSL_CAINFO: *ca
    volumes: ["trust:/srv/trust:ro"]
    networks: [agents]
    depends_on:
      crabtrap: { condition: service_healthy }

networks:
  # An internal network has no route out and no outside DNS. "isolated" takes the host's own address off it too.
  agents:
    internal: true
    driver_opts: { com.docker.network.bridge.gateway_mode_ipv4: isolated }
  database:
    internal: true
  outside: {}

volumes:
  home: {}
  trust: {}
  postgres: {}
