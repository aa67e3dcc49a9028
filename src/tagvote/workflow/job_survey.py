"""The survey's voters and test photos, in the jobs that need them."""

from typing import Any

from tagvote.evaluation.estimates import Bootstrap
from tagvote.evaluation.survey import Survey
from tagvote.workflow.job_inputs import load_collection, load_truth


def load_survey(snakemake: Any) -> Survey:
    """From inputs `collection`, `truth` and `voters`, and params `protocol` and `bootstrap`."""
    files, params = snakemake.input, snakemake.params
    return Survey(
        load_collection(files.collection),
        load_truth(files.truth),
        load_collection(files.voters) if files.voters else None,
        **params.protocol,
        bootstrap=Bootstrap(**params.bootstrap),
    )
