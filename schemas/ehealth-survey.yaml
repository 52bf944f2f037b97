# Six columns of the 2018 Massachusetts Health Reform Survey (ICPSR 37411): a row for each person.
name: ehealth-survey
unit: row
columns:
  q1:       {type: integer, min: 1, max: 5}     # general health, from excellent to poor
  q2:       {type: integer, min: 0, max: 30}
  q3:       {type: integer, min: 0, max: 30}
  ppincimp: {type: integer, min: 1, max: 21}    # income bracket
  insured:  {type: category, values: [0, 1]}
  ppeducat: {type: category, values: [1, 2, 3, 4]}  # education
