# The demo's table, released every night: `synthflow serve flows/randhie-nightly.yaml`.
# `make demo` writes the table.
data: ../data/randhie.csv
schema: ../schemas/randhie.yaml
out: ../reports/randhie-nightly
epsilon: 1
target: mdvis
schedule: "0 2 * * *"
timezone: Europe/Stockholm
publish:
  quality: {counts: fair}
