# The RAND Health Insurance Experiment (public domain): a row for each person and year.
name: randhie-demo
unit: {patient: zper, max_rows: 5}  # people were followed for up to five years
lifetime_epsilon: 10
columns:
  zper:    {type: id}
  year:    {type: integer, min: 1, max: 5}                            # of the study
  site:    {type: category, values: [1, 2, 3, 4, 5, 6]}
  coins:   {type: category, values: [0, 25, 50, 95, 100]}             # coinsurance, in percent
  female:  {type: boolean}
  xage:    {type: number, min: 0, max: 70, decimals: 1}               # age
  income:  {type: number, min: 0, max: 100000, decimals: 0}           # of the family, in dollars
  ghindx:  {type: number, min: 0, max: 100, decimals: 1, nullable: true}  # general health index
  disea:   {type: number, min: 0, max: 60, decimals: 1}               # chronic diseases
  mdvis:   {type: integer, min: 0, max: 100}                          # visits to a doctor
  totadm:  {type: integer, min: 0, max: 10}                           # hospital admissions
  meddol:  {type: number, min: 0, max: 100000, decimals: 2}           # medical spending
