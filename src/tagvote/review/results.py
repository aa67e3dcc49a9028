"""Filling an output folder. The command and the workflow both end here."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from tagvote.collection.photos import Collection
from tagvote.features.registry import label
from tagvote.io.files import write_csv, write_parquet
from tagvote.model.fitted import Checked
from tagvote.progress import step
from tagvote.review import tables
from tagvote.review.layout import RECORD
from tagvote.review.page import write_review_page


@dataclass(frozen=True)
class About:
    name: str  # under which a browser keeps the marks
    feature: str
    method: str
    seed: int
    source: dict[str, Any]
    has_embeddings: bool


def write_results(
    out: Path,
    collection: Collection,
    checked: Checked,
    suggestions: pd.DataFrame,
    pairs: pd.DataFrame,
    about: About,
) -> None:
    """All but the thumbnails. The record is last, so that it never runs ahead of the tables."""
    verdicts = checked.table
    with step("Writing tables"):
        write_csv(out / "tags.csv", tables.tags_table(collection, verdicts))
        write_csv(out / "suggestions.csv", tables.suggestions_table(collection, suggestions))
        write_csv(out / "reliable.csv", tables.reliable_table(collection, pairs))
        write_csv(out / "skipped.csv", collection.skipped[["image", "reason"]])
    with step("Writing the page"):
        run = asdict(about) | {"feature": label(about.feature)}
        thresholds = asdict(checked.thresholds)
        write_review_page(out, collection, verdicts, thresholds, suggestions, pairs, run)
    record = tables.record(collection, verdicts, about.source, about.has_embeddings)
    write_parquet(out / RECORD, record)
