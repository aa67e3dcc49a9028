from tagvote.evaluation.estimates import Bootstrap, write_estimates
from tagvote.evaluation.own_scores import evaluate_files
from tagvote.evaluation.survey import Survey
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import load_for_survey

with job(snakemake):
    files, params = snakemake.input, snakemake.params
    survey = Survey(*load_for_survey(files), Bootstrap(**params.bootstrap), **params.protocol)
    scores = dict(zip(params.names, params.files["paths"], strict=True))
    write_estimates(snakemake.output.estimates, evaluate_files(scores, survey))
