from tagvote.evaluation.estimates import Bootstrap, write_estimates
from tagvote.evaluation.survey import Survey
from tagvote.workflow.job import job
from tagvote.workflow.job_inputs import load_for_survey, load_vectors

with job(snakemake):
    files, params = snakemake.input, snakemake.params
    survey = Survey(*load_for_survey(files), Bootstrap(**params.bootstrap), **params.protocol)
    estimates = survey.run(
        feature=snakemake.wildcards.feature,
        vectors=list(map(load_vectors, [files.vectors, *files.voters_vectors])),
        threads=snakemake.threads,
        **params.compared,
    )
    write_estimates(snakemake.output.estimates, estimates)
