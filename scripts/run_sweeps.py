from pathlib import Path

from tagvote.evaluation.estimates import to_frame
from tagvote.formats.files import write_parquet
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import load_vectors
from tagvote.workflow.job_survey import load_survey

with job(snakemake):
    params, paths = snakemake.params, snakemake.input.vectors
    estimates = load_survey(snakemake).sweep(
        Path(paths[0]).stem,
        list(map(load_vectors, paths)),
        params.methods,
        params.ks,
        params.k,
        snakemake.threads,
        params.sweeps,
    )
    write_parquet(snakemake.output.estimates, to_frame(estimates))
