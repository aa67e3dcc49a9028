import pandas as pd

from tagvote.evaluation.estimates import Bootstrap, Key, write_estimates
from tagvote.evaluation.verdict_check import check_verdicts
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import load_truth

with job(snakemake):
    params = snakemake.params
    measured = check_verdicts(
        pd.read_parquet(snakemake.input.verdicts),
        load_truth(snakemake.input.truth).judged,
        params.loss,
        Bootstrap(**params.bootstrap),
    )
    estimates = {
        Key("verdicts", params.feature, threshold, params.k, truth, metric): estimate
        for (threshold, truth, metric), estimate in measured.items()
    }
    write_estimates(snakemake.output.estimates, estimates)
