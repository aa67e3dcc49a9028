"""The fitted model, in the jobs that make it or use it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tagvote.collection.photos import Collection
from tagvote.formats.bundles import read_bundle
from tagvote.methods.folksonomy import Meanings
from tagvote.model.fitted import FittedModel
from tagvote.neighbors.shards import read_table
from tagvote.words.protection import matching, read_protected
from tagvote.workflow.job_inputs import load_vectors


def load_model(snakemake: Any, collection: Collection) -> FittedModel:
    """From the inputs `vectors`, `neighbors`, `meanings`, `earlier_parts` and perhaps `learned`
    and `answers`, and the param `model`.
    """
    files = snakemake.input
    meanings = None
    if files.meanings:
        first_column = sum(load_vectors(path).shape[1] for path in files.earlier_parts)
        meanings = Meanings(np.load(files.meanings[0]), first_column)
    learned = files.get("learned") and read_bundle(files.learned, "what fit_model wrote")
    model = FittedModel.of_collection(
        collection,
        load_vectors(files.vectors),
        read_table(files.neighbors),
        **snakemake.params.model,
        threads=snakemake.threads,
        learned=learned,
        meanings=meanings,
    )
    if files.get("answers"):
        model.hear(pd.read_parquet(files.answers[0]))
    return model


def protected_words(snakemake: Any, collection: Collection, more: Sequence[str] = ()) -> np.ndarray:
    """Whether the files in the param `protected`, or `more` such lines, name each word."""
    lines = [
        line for path in snakemake.params.protected["paths"] for line in read_protected(Path(path))
    ]
    words = collection.index.words
    return words.isin(matching(words, [*lines, *more], collection.about["branches"]))
