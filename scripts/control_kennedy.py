from itertools import groupby
from pathlib import Path

from tagvote.evaluation.controls import kennedy_on_shuffled
from tagvote.evaluation.estimates import Bootstrap, write_estimates
from tagvote.neighbors.shards import read_table
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import load_collection, load_truth

with job(snakemake):
    files, params, estimates = snakemake.input, snakemake.params, {}
    collection, truth = load_collection(files.collection), load_truth(files.truth)
    for feature, shards in groupby(files.neighbors, lambda path: Path(path).parents[1].name):
        estimates |= kennedy_on_shuffled(
            feature,
            collection,
            read_table(list(shards)),
            truth,
            params.truths,
            Bootstrap(**params.bootstrap),
            **params.kennedy,
        )
    write_estimates(snakemake.output.estimates, estimates)
