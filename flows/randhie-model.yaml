# A private model of the demo's table: `synthflow train flows/randhie-model.yaml`.
data: ../data/randhie.csv
schema: ../schemas/randhie.yaml
out: ../reports/randhie-model
learner: dpsgd
epsilon: 1
target: mdvis
on_invalid: repair
