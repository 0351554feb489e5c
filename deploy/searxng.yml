# SearXNG's settings for Compose's `search` profile.
use_default_settings: true
server:
  # No port is published. Replace this before you publish one.
  secret_key: only-strelka-reaches-this-server
  limiter: false
search:
  formats: [html, json]
