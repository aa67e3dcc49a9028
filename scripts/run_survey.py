from tagvote.evaluation.estimates import Bootstrap, write_estimates
from tagvote.evaluation.survey import Survey
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import load_for_survey, load_vectors

with job(snakemake):
    files, params = snakemake.input, snakemake.params
    survey = Survey(*load_for_survey(files), Bootstrap(**params.bootstrap), **params.protocol)
    feature, vectors = snakemake.wildcards.feature, [files.vectors, *files.voters_vectors]
    compared = list(map(load_vectors, vectors)), params.methods, params.ks, params.k
    write_estimates(snakemake.output.estimates, survey.run(feature, *compared, snakemake.threads))
