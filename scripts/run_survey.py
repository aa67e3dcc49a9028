from tagvote.evaluation.estimates import to_frame
from tagvote.formats.files import write_parquet
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import load_vectors
from tagvote.workflow.job_survey import load_survey

with job(snakemake):
    params, vectors = snakemake.params, list(map(load_vectors, snakemake.input.vectors))
    estimates = load_survey(snakemake).run(
        snakemake.wildcards.feature, vectors, params.methods, params.ks, params.k, snakemake.threads
    )
    write_parquet(snakemake.output.estimates, to_frame(estimates))
