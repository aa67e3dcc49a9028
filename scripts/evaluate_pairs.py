import pandas as pd

from tagvote.evaluation.estimates import Bootstrap, to_frame
from tagvote.evaluation.reliability import Judgements, evaluate_pairs
from tagvote.io.files import read_json, write_parquet
from tagvote.neighbors.sharding import query_rows
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import load_truth

with job(snakemake):
    files, params = snakemake.input, snakemake.params
    bootstrap, truth = Bootstrap(**params.bootstrap), load_truth(files.truth)
    photos = read_json(files.collection[-1])["photos"]
    searched = query_rows(photos, params.kennedy["queries"], bootstrap.seed)
    estimates = evaluate_pairs(
        snakemake.wildcards.feature,
        pd.read_parquet(files.pairs),
        searched,
        params.kennedy["neighbors"],
        {name: Judgements(truth, name, searched) for name in params.truths},
        bootstrap,
    )
    write_parquet(snakemake.output.estimates, to_frame(estimates))
