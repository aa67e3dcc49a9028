import pandas as pd

from tagvote.evaluation.estimates import Bootstrap, write_estimates
from tagvote.formats.files import write_parquet
from tagvote.papers import study
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import load_collection

with job(snakemake):
    files, params = snakemake.input, snakemake.params
    sample, pairs = pd.read_parquet(files.sample), pd.read_parquet(files.pairs)
    answers = study.read_answers([*files.players, *params.players["paths"]], sample)
    drawn, sample = len(sample), study.answered_by_both(sample, answers)
    tags = study.study_tags(load_collection(files.collection), pairs, sample, answers)
    given = [*files.categories, *params.categories["paths"]]
    categories = study.read_categories(given, tags["tag"].unique())
    estimates = study.evaluate_study(sample, drawn, tags, categories, Bootstrap(**params.bootstrap))
    write_parquet(snakemake.output.tags, tags)
    write_estimates(snakemake.output.estimates, estimates)
