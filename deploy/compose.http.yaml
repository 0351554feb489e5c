# Publishes the HTTP API on the host's loopback only. In ../.env, set STRELKA_GUEST_TOKEN for
# Open WebUI, STRELKA_HTTP_TOKEN for your own scripts, or both.
services:
  strelka:
    environment:
      # Docker forwards a port to the container's own address, not to its loopback.
      STRELKA_HTTP_HOST: 0.0.0.0
      STRELKA_HTTP_PORT: "8765"
    ports:
      - "127.0.0.1:8765:8765"
