"""Filling an output folder. The command and the workflow both end here."""

from dataclasses import dataclass
from pathlib import Path

from tagvote.collection.marks import Answers, PhotoFinder
from tagvote.collection.photos import Collection
from tagvote.collection.source import Source
from tagvote.features.registry import label, part_with_words
from tagvote.model.fitted import FittedModel
from tagvote.progress import step
from tagvote.review.page import write_page
from tagvote.review.page_data import PageContent
from tagvote.store import layout
from tagvote.store.folder import OutputFolder
from tagvote.store.results import PhotoVectors, Results, write_results, write_vectors
from tagvote.store.tables import Findings, write_tables
from tagvote.verdicts.deciding import Decision, Evidence
from tagvote.verdicts.names import Goal


@dataclass(frozen=True)
class RunFacts:
    name: str
    source: Source
    feature: str
    method: str
    seed: int
    goal: Goal


def photo_vectors(model: FittedModel, collection: Collection, feature: str) -> PhotoVectors | None:
    folksonomy = model.folksonomy
    if not (encoder := part_with_words(feature)) or not folksonomy.meanings:
        return None
    vectors = folksonomy.points.vectors[:, folksonomy.meanings.columns]
    return PhotoVectors(encoder, collection.photos["image"], vectors)


def write_outputs(
    folder: OutputFolder,
    facts: RunFacts,
    collection: Collection,
    evidence: Evidence,
    decision: Decision,
    findings: Findings,
    vectors: PhotoVectors | None,
    judgements: Answers | None,
    finder: PhotoFinder,
    threads: int,
) -> None:
    """The results are last, so that they never run ahead of the tables."""
    with step("Writing tables"):
        write_tables(folder.path, collection, decision.table, findings)
        write_vectors(folder.path / layout.VECTORS, vectors)
    run = {"name": facts.name, "feature": label(facts.feature), "method": facts.method}
    content = PageContent.of(
        collection, decision, findings, folder.mark_file.before(judgements), finder
    )
    about, page = write_page(folder, content, run | {"seed": facts.seed}, threads)
    photos = finder.photos.join(
        collection.photos.filter(["archive", "path", "vector_row", "vector"])
    )
    tags = collection.tags.assign(verdict=decision.table["verdict"])
    # So that a copy of both can find its own source.
    place = str(folder.path) if Path(str(facts.source.path)).is_absolute() else ""
    results = Results(
        facts.source,
        photos,
        tags,
        evidence,
        facts.goal,
        judgements,
        about,
        page,
        place,
        finder.copies(),
        folder.put_back(facts.source, finder, tags),
    )
    write_results(folder.path / layout.RESULTS, results)
