from pathlib import Path

import pandas as pd

from tagvote.evaluation.estimates import Bootstrap, write_estimates
from tagvote.evaluation.kennedy import PairTruth, evaluate_pairs
from tagvote.neighbors.shards import query_rows
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import load_collection, load_truth

with job(snakemake):
    files, params = snakemake.input, snakemake.params
    collection, bootstrap = load_collection(files.collection), Bootstrap(**params.bootstrap)
    truth, k = load_truth(files.truth), params.kennedy["neighbors"]
    truths = {name: PairTruth(truth, name, collection.tags) for name in params.truths}
    searched = query_rows(len(collection), params.kennedy["queries"], bootstrap.seed)
    for pairs, path in zip(files.pairs, snakemake.output.estimates, strict=True):
        mined = [(pd.read_parquet(pairs), searched)]
        estimates = evaluate_pairs(Path(pairs).stem, mined, collection, k, truths, bootstrap)
        write_estimates(path, estimates)
