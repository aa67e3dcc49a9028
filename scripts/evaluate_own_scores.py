from tagvote.evaluation.estimates import Bootstrap, to_frame
from tagvote.evaluation.own_scores import evaluate_files
from tagvote.formats.files import write_parquet
from tagvote.workflow.job import job
from tagvote.workflow.job_survey import load_survey

with job(snakemake):
    params = snakemake.params
    files = dict(zip(params.names, params.files["paths"], strict=True))
    estimates = evaluate_files(files, load_survey(snakemake), Bootstrap(**params.bootstrap))
    write_parquet(snakemake.output.estimates, to_frame(estimates))
