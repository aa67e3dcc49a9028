import pandas as pd

from tagvote.collection.truth import GroundTruth
from tagvote.evaluation.simulated_players import simulate_answers
from tagvote.files import write_csv
from tagvote.workflow.job import job
from tagvote.workflow.loading import folder_of

with job(snakemake):
    sample = pd.read_parquet(snakemake.input.sample)
    concepts = GroundTruth.load(folder_of(snakemake.input.truth)).concepts
    for player, path in enumerate(snakemake.output.answers, 1):
        write_csv(path, simulate_answers(sample, concepts, player, snakemake.params.seed))
