# See docs/self-hosting.md.
name: tenax

services:
  tenax:
    build:
      context: .
      dockerfile: deploy/Dockerfile
    restart: unless-stopped
    env_file: .env
    environment:
      OLLAMA_HOST: ${OLLAMA_HOST:-ollama:11434}
      SIGNAL_HTTP_URL: ${SIGNAL_HTTP_URL:-http://signal:8080}
      DATABASE_URL: ${DATABASE_URL:-${TENAX_POSTGRES_PASSWORD:+postgres://tenax@postgres/tenax}}
      # Apart from the address, where its signs would have to be encoded.
      PGPASSWORD: ${TENAX_POSTGRES_PASSWORD:-}
    ports:
      - 127.0.0.1:8787:8787
    volumes:
      - state:/var/lib/tenax
      - workspace:/var/lib/tenax/workspace
      - ./config/config.yaml:/var/lib/tenax/config.yaml:ro
    cap_drop: [ALL]
    security_opt: [no-new-privileges]
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8787/healthz"]
      interval: 30s
      timeout: 5s
      start_period: 10s
    depends_on:
      model:
        condition: service_completed_successfully
        required: false

  # Tenax waits for it. It is closed to the agent's commands, and has a password too.
  postgres:
    profiles: [postgres]
    image: docker.io/library/postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: tenax
      POSTGRES_PASSWORD: ${TENAX_POSTGRES_PASSWORD:-}
    volumes:
      - postgres:/var/lib/postgresql/data

  ollama:
    profiles: [local]
    image: docker.io/ollama/ollama
    restart: unless-stopped
    environment:
      # The default window is too small for an agent, and what overflows is dropped in silence.
      OLLAMA_CONTEXT_LENGTH: 32768
    volumes:
      - models:/root/.ollama
    healthcheck:
      test: [CMD, ollama, list]
      interval: 10s

  model:
    profiles: [local]
    image: docker.io/ollama/ollama
    command: [pull, "${OLLAMA_MODEL:-qwen3:8b}"]
    environment:
      OLLAMA_HOST: ollama:11434
    depends_on:
      ollama:
        condition: service_healthy

  # See docs/platforms/signal.md. It has no authentication, so its port is not published.
  signal:
    profiles: [signal]
    # Unpinned, because Signal stops serving releases that are a few months old.
    image: ghcr.io/asamk/signal-cli
    restart: unless-stopped
    # In any other mode it drops the messages that come while Tenax is down.
    command: [daemon, "--http=signal:8080", --receive-mode=on-connection, --no-receive-stdout, --ignore-stories]
    volumes:
      - signal:/var/lib/signal-cli
    cap_drop: [ALL]
    security_opt: [no-new-privileges]

volumes:
  state:
  workspace:
  postgres:
  models:
  signal:
