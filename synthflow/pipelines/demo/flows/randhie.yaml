# The demo's job. Paths are relative to this file.
data: ../data/randhie.csv
schema: ../schemas/randhie.yaml
out: ../reports/randhie
epsilon: 1
target: mdvis
