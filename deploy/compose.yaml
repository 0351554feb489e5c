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
    # It needs NVIDIA driver 550, or 570 for a GTX 10 series or older card. With an older driver,
    # put OLLAMA_VERSION=0.24.0 in this folder's .env.
    image: ollama/ollama:${OLLAMA_VERSION:-0.40.18}
    environment:
      OLLAMA_NO_CLOUD: "1"
      # MiB of RAM for earlier prompts. Ollama's own limit is 8192 for each loaded model.
      LLAMA_ARG_CACHE_RAM: ${LLAMA_ARG_CACHE_RAM:-2048}
      LLAMA_ARG_CTX_CHECKPOINTS: ${LLAMA_ARG_CTX_CHECKPOINTS:-6}
    volumes:
      - models:/root/.ollama
    healthcheck:
      test: [CMD, ollama, list]
      interval: 30s
      timeout: 10s
      start_period: 60s

  # For search: `docker compose --profile search up -d`, with
  # STRELKA_SEARCH_URL=http://searxng:8080 in Strelka's .env.
  searxng:
    <<: *confined
    profiles: [search]
    image: searxng/searxng:${SEARXNG_VERSION:-latest}
    user: searxng
    volumes:
      - ./searxng.yml:/etc/searxng/settings.yml:ro
    logging:
      driver: none # its log holds queries

volumes:
  data:
  models:
