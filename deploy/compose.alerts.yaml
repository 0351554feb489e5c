# Opens the alerts' own port to the home network. It serves nothing else, and needs
# STRELKA_ALERT_TOKEN in ../.env.
services:
  strelka:
    environment:
      STRELKA_ALERT_PORT: "8766"
    ports:
      - "8766:8766"
