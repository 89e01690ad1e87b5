# An example of ~/.tenax/config.yaml. Every key is optional: take the `#` off the ones you want.
# ${NAME} in a value is replaced by that variable, from the environment or from .env.
# docs/configuration.md lists every key.

model:
  # openrouter, openai, anthropic, gemini, ollama, or custom for any OpenAI-compatible server.
  # chatgpt uses a ChatGPT plan, after `tenax login chatgpt`.
  # Without it, Tenax takes the provider whose key is set, or a running Ollama, or it asks.
  #provider: openrouter
  #default: anthropic/claude-sonnet-5.5
  #base_url: https://openrouter.ai/api/v1
  #api_key: "${OPENROUTER_API_KEY}"
  # Sent with every request, and kept as secret as the key.
  #headers: {X-Title: Tenax}
  # none, minimal, low, medium, high, xhigh or max. By default the model decides.
  #reasoning_effort: medium
  # The most for one reply, with its reasoning.
  #max_output_tokens: 32000
  #context_length: 200000
  # US dollars per million tokens.
  #price: {input: 2, output: 10, cached_input: 0.1, cache_write: 2.5, tiers: [{above: 272k, input: 4, output: 15}]}

# Tried in order when that model is down or out of credit. Each takes the same keys.
fallback_providers:
  #- {model: openai/gpt-6.2-sol}

# For reminders and recurring jobs. By default the system's.
#timezone: UTC

auxiliary:
  # Decides after each turn whether the goal is met. It takes the same keys, and is by default the same model.
  goal_judge:
    #model: anthropic/claude-haiku-5.5
  # Reads the changed files before a goal is achieved. It is by default the judge's model.
  goal_reviewer:
    #model: anthropic/claude-haiku-5.5
  # Works for the child agents to which the agent delegates tasks. By default they have the agent's model.
  delegate:
    #model: anthropic/claude-haiku-5.5
  # Turns voice notes into text: OpenAI, or any server with its /audio/transcriptions.
  transcription:
    #provider: openai
    #model: gpt-transcribe

goals:
  # A goal pauses after this many turns.
  #max_turns: 20
  # It has no other limits unless it names them, or these do.
  #max_tokens: 2M
  #max_cost: $5
  #max_time: 3h
  # A model on a CPU needs minutes.
  #judge_timeout: 30s
  # With `off`, a goal is achieved without a review.
  #review: on

agent:
  # Model calls in one turn.
  #max_steps: 90
  # Turns that run at once, over all chats.
  #max_concurrent_turns: 64

# What each person or webhook route may spend in a day.
limits:
  #owner: none
  #member: $20, 20M tokens
  #route: $20, 20M tokens

database:
  # By default tenax.db, beside this file. A postgres:// address allows a standby.
  #url: sqlite:///var/lib/tenax/tenax.db

# How long history is kept, as in 90d.
#retention: forever

http:
  #listen: 127.0.0.1:8787
  # A second listener, with only webhooks and health, to face the internet.
  #public_listen: 0.0.0.0:8788
  # By default one is generated, and kept in http-token beside this file.
  #token: "${TENAX_HTTP_TOKEN}"

log:
  # error, warn, info or debug.
  #level: info
  # text or json.
  #format: text

tools:
  # Where commands start. A relative path starts at this file's folder.
  #workspace: workspace
  # auto, always or never.
  #approvals: auto
  #timeout: 10m
  #network: on
  # What commands may reach besides the workspace.
  #read_paths: [~/notes]
  #write_paths: [~/projects]
  #env: {RUST_BACKTRACE: 1}
  # Which of your logins commands may use: git, gh, ssh-agent, proxy.
  #credentials: [git]
  # The services on this machine that commands may reach, as ports or host:port.
  #local_services: [5432]
  # The most for one command. By default they depend on the machine.
  #max_memory: 4GB
  #max_processes: 4096
  # What members and webhook routes get, in the place of all the above paths, variables and logins.
  #guests: {env: {RUST_BACKTRACE: 1}, mcp_servers: [time]}
  web:
    # The agent can search the web once it has this, or a brave_api_key in its place.
    #searxng_url: http://localhost:8888
    # It reads only public pages, and these hosts'.
    #private_hosts: [wiki.internal]

# Each call asks for approval, unless its server is trusted.
mcp_servers:
  #time: {command: uvx, args: [mcp-server-time], trusted: true}
  # For one that uses OAuth, run `tenax login notes`.
  #notes: {url: "https://notes.example.org/mcp"}
  #tickets: {url: "https://tickets.example.org/mcp", headers: {Authorization: "Bearer ${TICKETS_TOKEN}"}}

# A platform is on when it has its credentials.
platforms:
  telegram:
    token: "${TELEGRAM_BOT_TOKEN}"
    # Numeric ids. Anyone else needs a pairing code.
    #allowed_users: [12345]
    # Of several people, only these are owners. The others are members.
    #owners: [12345]
    #api_url: https://api.telegram.org
  #discord:
  #  token: "${DISCORD_BOT_TOKEN}"
  #  allowed_users: [123456789012345678]
  #slack:
  #  bot_token: "${SLACK_BOT_TOKEN}"
  #  app_token: "${SLACK_APP_TOKEN}"
  #  allowed_users: [U012AB3CD]
  # Likewise matrix, signal, whatsapp, sms and imessage: docs/platforms/ has their keys.
  webhook:
    routes:
      #issues: {verify: github, secret: "${ISSUES_SECRET}", prompt: "Triage: {{ issue.title }}", deliver: "telegram:12345"}
