# Strelka and an Ollama that only Strelka can reach. In this folder:
#
#   docker compose run --rm strelka setup    # pulls the models, and asks for the token
#   docker compose up -d
#
# docs/install.md adds a GPU and the HTTP API.
name: strelka

x-confined: &confined
  restart: unless-stopped
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local # it rotates; the default grows for ever

services:
  strelka:
    <<: *confined
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      args:
        EXTRAS: ${EXTRAS:-}
        OCR: ${OCR:-}
    env_file:
      - path: ../.env
        required: false
    environment:
      OLLAMA_HOST: ollama:11434
      STRELKA_DATA_DIR: /data
    volumes:
      - data:/data
    stop_grace_period: 15s
    depends_on:
      ollama:
        condition: service_healthy

  # No `ports`: Ollama has no authentication.
  ollama:
    <<: *confined
    # Later releases need a newer driver for Pascal cards.
    image: ollama/ollama:0.24.0
    environment:
      OLLAMA_NO_CLOUD: "1"
    volumes:
      - models:/root/.ollama
    healthcheck:
      test: [CMD, ollama, list]
      interval: 30s
      timeout: 10s
      start_period: 60s

volumes:
  data:
  models:
