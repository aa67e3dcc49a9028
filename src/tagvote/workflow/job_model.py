"""The fitted model, in the jobs that make it or use it."""

from typing import Any

from tagvote.collection.photos import Collection
from tagvote.io.bundles import read_bundle
from tagvote.model.fitted import FittedModel
from tagvote.neighbors.store import read_table
from tagvote.workflow.job_inputs import load_vectors


def load_model(snakemake: Any, collection: Collection) -> FittedModel:
    """From the inputs `vectors`, `neighbors` and perhaps `learned`, and the param `model`."""
    files = snakemake.input
    learned = files.get("learned") and read_bundle(files.learned, "what fit_model wrote")
    return FittedModel.of_collection(
        collection,
        load_vectors(files.vectors),
        read_table(files.neighbors),
        **snakemake.params.model,
        threads=snakemake.threads,
        learned=learned,
    )
