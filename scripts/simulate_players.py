import pandas as pd

from tagvote.formats.files import write_csv
from tagvote.papers.study import simulate_answers
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import load_truth

with job(snakemake):
    sample = pd.read_parquet(snakemake.input.sample)
    concepts = load_truth(snakemake.input.truth).concepts
    for player, path in enumerate(snakemake.output.answers, 1):
        write_csv(path, simulate_answers(sample, concepts, player, snakemake.params.seed))
