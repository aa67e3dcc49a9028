# yaml-language-server: $schema=config.schema.json
# Every setting, with its default. Change one here, in a file of your own (--configfile), or for
# one run: snakemake --cores 8 all --config collection=mirflickr25k seed=1
# Unknown settings are refused.

collection: demo # which of `collections` to run
source: null # where its data is; remembered afterwards. Without it MIRFLICKR is downloaded
features: null # replaces the collection's features, as in features=[scd,bovw,dinov2]
k_values: null # replaces the collection's k_values
seed: 0
bootstrap: 1000 # resamples behind every interval
cache: null # a folder that keeps vectors by photo content, and fitted models, between runs

# A collection names its reader, and may override any section below for itself.
# docs/reproducing.md lists its keys.
collections:
  demo:
    reader: demo
    verdicts: { loss: 0.1 } # Lee's budget, which the report's tables test
    owner_rules: { exclude_own: false, one_vote_each: false } # as in Lee
  mirflickr25k:
    reader: mirflickr
    k_values: [100, 250, 500, 1000, 1500, 2000, 2500, 3000]
    verdicts: { loss: 0.1 }
    owner_rules: { exclude_own: false, one_vote_each: false } # as in Lee
    kennedy: { rare_count: 50 }
  div400:
    reader: table
    columns: { query: landmark, relevant: shows_landmark }
    verdicts: { loss: 0.1 }
    kennedy: { rare_count: 50 }
  table: # your own table of photos, tags and owners
    reader: table
  folder: # your own photos, as `tagvote run` treats them; the target is `review`
    reader: folder
    features: [siglip2]
    studies: [review]
    scd: { max_side: 512 }
  nuswide:
    reader: nuswide

demo:
  photos: 2000
  noise: 0.5 # stray concept tags per photo
mirflickr:
  url: https://press.liacs.nl/mirflickr/mirflickr25k.v3b/
  reduce: false # first derive the reduced copy that the reference results were made on

scd:
  max_side: null # shrink larger photos first; null uses every pixel, as MPEG-7 does
bovw:
  words: 500
  step: 8 # pixels between grid points
  max_side: 256 # bounds the work per photo
autoencoder: # needs the extra `deep`
  epochs: 8
  max_photos: 50000 # a tenth of them is held out
dinov2: # needs the extra `deep`
  side: 126 # a multiple of 14; the time grows with its square
  model: facebook/dinov2-small # or a local folder
  revision: ed25f3a31f01632728cabb09d1542f84ab7b0056
siglip2: # needs the extra `deep`
  model: google/siglip2-base-patch16-224 # or a local folder
  revision: 75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2
smolvlm: # for the second look; needs the extra `deep`
  model: HuggingFaceTB/SmolVLM-500M-Instruct # or a local folder
  revision: 753c1752602b5e739af7a7fa6947a635051897a3
extraction:
  photos_per_job: 5000

search:
  mode: exact # or approximate, which needs the extra `approximate`
  recall: 0.95 # what the approximate mode tunes itself to reach
  memory_mb: 1024 # for the candidates that a job holds at a time
  queries_per_job: 50000
  photos_per_job: 500000 # of the database; more are searched in parts and merged

owner_rules: # where a collection has owners; the auto method always uses both
  exclude_own: true # no votes from the owner of the photo
  one_vote_each: true # one vote per owner
lee:
  prior: expected # Eq. 1 and 8; `sampled` draws random photos, as Algorithm 1 does
  test_photos: 500 # for recommendation; at most a tenth of the collection
kennedy:
  neighbors: 20
  queries: null # search for a seeded sample of this many photos only
  max_distance: null # between unit vectors, so from 0 to 2
  rare_share: 0.00005 # a rare tag is on a smaller share of the photos, or on at most 10
  rare_count: null # or on at most this many
  shuffles: 10 # of the vectors, as the control for each claim
  feature: null # for the galleries and the study; null prefers the autoencoder
  categories: null # a table of tag and category; remembered afterwards
  study_pairs: 100
  players: [] # the two files saved from the study page; remembered afterwards
verdicts:
  precision: null # the share of `remove` that should be wrong; null is 0.9, unless there is a loss
  loss: null # without a precision: the share of good tags that you can afford to lose
  protected: null # a file of tags, patterns and branches that never get `remove`
  feature: null # null prefers SigLIP 2, DINOv2, then your embeddings, then a fusion
  method: auto
  k: null # the most neighbours to use; null follows the collection's size
  second_look: null # photos; 0 is none. With siglip2, null takes as long as describing all does

survey: # assignment, refinement and retrieval; see docs/comparing.md
  features: null # on which all methods are compared; null takes the verdicts' feature
  methods: null # null takes every registered one
  voters: null # another collection, whose features are made; null splits this one by owner
  test_share: 0.5 # of a collection that is split
  test_photos: 25000 # at most
scores: {} # your own, for the leaderboards, as in scores={mine: mine.csv}; remembered afterwards
sweeps: # on the survey's tasks, with a figure each; [] leaves one out
  methods: [baseline, visual, auto]
  k: null # also what a method's best k is chosen from; null takes k_values
  voters: [0.1, 0.3, 1] # shares of the voters
  seeds: [0, 1, 2] # for the split, and for the methods
  noise: [0, 0.2, 0.4] # shares of the tags that are moved to other photos
