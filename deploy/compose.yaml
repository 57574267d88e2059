# A server and a trainer that share one volume of models. See docs/containers.md.
name: whyso

x-locked-down: &locked-down
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  server:
    <<: *locked-down
    build: {context: .., target: server}
    ports: ["127.0.0.1:8000:8000"]
    # Passed on from your shell, when they are set there.
    environment: [WHYSO_ADMIN_TOKEN, WHYSO_API_TOKEN, WHYSO_REQUIRE_MODELS]
    volumes: ["models:/models"]
    restart: unless-stopped
    # Longer than the 30 s that the server gives to requests under way.
    stop_grace_period: 35s

  trainer:
    <<: *locked-down
    build: {context: .., target: trainer}
    profiles: [tools]
    volumes: ["models:/models", "compiled:/cache", "${DATA:-..}:/data:ro"]

volumes:
  models:
  compiled:
