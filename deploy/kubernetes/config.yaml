# Any of the keys in docs/configuration.md. Variables come from the secret named tenax.
database:
  # Named here so that a pod without it fails, and does not begin on SQLite.
  url: "${DATABASE_URL}"
log:
  format: json
