# Kennedy's game on 1,763 photos of NUS-WIDE, played by two runs of one language model.
# reports/reference/README.md has the command and the outcome. The categories are model-labelled,
# and name each tag by its digest.
collection: nus-sample
collections:
  nus-sample:
    reader: table
    images: photos
    owner: none
    features: [scd] # exact on any machine, so that the same photos are drawn
    studies: [kennedy]
    kennedy:
      study_pairs: 200
      players: [studies/nus-sample/model-a.csv, studies/nus-sample/model-b.csv]
      categories: studies/nus-sample/model-categories.csv
