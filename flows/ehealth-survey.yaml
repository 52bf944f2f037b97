# The study of Hägermalm and Slavnic (2021) on their health survey, with mosaic beside their four
# synthesizers. The table may not be passed on: docs/studies.md says where to get it.
data: ../data/ehealth-survey.csv
schema: ../schemas/ehealth-survey.yaml
out: ../reports/ehealth-survey
target: q1
epsilon: [0.1, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 1.75, 2, 2.25, 2.5, 2.75, 3]
sizes: [1000, 2000, 3000, 4000, 5000, 6000, 7000, 8000, 9000, all]
synthesizers:
  - mosaic
  - mwem
  - dpctgan
  - patectgan
  - lstm
