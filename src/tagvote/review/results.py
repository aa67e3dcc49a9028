"""Filling an output folder. The command and the workflow both end here."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd

from tagvote.collection.marks import Answers, identities
from tagvote.collection.photos import Collection
from tagvote.features.registry import label, part_with_words
from tagvote.formats.files import write_csv, write_parquet
from tagvote.model.fitted import Checked, FittedModel
from tagvote.progress import step
from tagvote.review import tables
from tagvote.review.findings import Findings
from tagvote.review.grounds import Grounds, write_grounds
from tagvote.review.layout import GROUNDS, RECORD, SEARCHABLE
from tagvote.review.page import write_review_page
from tagvote.review.searching import Searchable, write_searchable


@dataclass(frozen=True)
class About:
    name: str
    feature: str
    method: str
    seed: int
    source: dict[str, Any]
    has_embeddings: bool


@dataclass(frozen=True)
class Advice:
    """What the model has to offer beside its verdicts."""

    suggestions: pd.DataFrame
    merges: pd.DataFrame
    searchable: Searchable | None

    @classmethod
    def of(cls, model: FittedModel, collection: Collection, feature: str) -> Self:
        searchable, folksonomy = None, model.folksonomy
        if (encoder := part_with_words(feature)) and folksonomy.meanings:
            vectors = folksonomy.points.vectors[:, folksonomy.meanings.columns]
            searchable = Searchable(encoder, collection.photos["image"], vectors)
        return cls(model.shortlist(), model.merges(collection.tags), searchable)


def write_results(
    out: Path,
    collection: Collection,
    checked: Checked,
    advice: Advice,
    pairs: pd.DataFrame,
    duplicates: pd.DataFrame,
    answers: Answers | None,
    about: About,
) -> None:
    """All but the thumbnails. The record is last, so that it never runs ahead of the tables."""
    verdicts = checked.table
    with step("Writing tables"):
        write_csv(out / "tags.csv", tables.tags_table(collection, verdicts))
        write_csv(out / "suggestions.csv", tables.suggestions_table(collection, advice.suggestions))
        write_csv(out / "reliable.csv", tables.reliable_table(collection, pairs))
        write_csv(out / "merges.csv", advice.merges)
        write_csv(out / "duplicates.csv", tables.duplicates_table(collection, duplicates))
        write_searchable(out / SEARCHABLE, advice.searchable)
        write_csv(out / "skipped.csv", collection.skipped[["image", "reason"]])
    with step("Writing the page"):
        run: dict[str, Any] = {"name": about.name, "feature": label(about.feature)}
        run |= {"method": about.method, "seed": about.seed}
        findings = Findings(advice.suggestions, advice.merges, pairs, duplicates)
        facts = write_review_page(
            out, collection, verdicts, checked.thresholds, findings, answers, run
        )
        files, photos = answers and answers.from_files(), identities(collection.photos)
        write_grounds(out / GROUNDS, Grounds(checked.evidence, checked.goal, photos, files, facts))
    record = tables.record(collection, verdicts, about.source, about.has_embeddings)
    record.attrs["id"] = facts["id"]
    if Path(about.source["path"]).is_absolute():  # so that a copy of both can find its own source
        record.attrs["folder"] = str(out.resolve())
    write_parquet(out / RECORD, record)
