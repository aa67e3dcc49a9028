"""Filling an output folder. The command and the workflow both end here."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from tagvote.collection.marks import Answers, Marks, PhotoFinder, PutBack, majority
from tagvote.collection.photos import Collection, are_boxes
from tagvote.collection.source import Source
from tagvote.collection.tags import are_classes
from tagvote.features.registry import label, part_with_words
from tagvote.formats.files import write_json
from tagvote.model.fitted import FittedModel
from tagvote.progress import step
from tagvote.readers.registry import READERS
from tagvote.review.page import write_page
from tagvote.review.page_data import PageContent
from tagvote.store import layout
from tagvote.store.folder import OutputFolder
from tagvote.store.results import PhotoVectors, Results, write_results, write_vectors
from tagvote.store.tables import Findings, write_tables
from tagvote.verdicts.deciding import Decision, Evidence
from tagvote.verdicts.duplicates import leaks
from tagvote.verdicts.looks import comparable
from tagvote.verdicts.names import Goal
from tagvote.verdicts.overview import Overview


@dataclass(frozen=True)
class RunFacts:
    name: str
    source: Source
    feature: str
    method: str
    seed: int
    goal: Goal


@dataclass(frozen=True)
class Advice:
    """All that is needed of a model beside its decision, so that its memory can be freed."""

    evidence: Evidence
    suggestions: pd.DataFrame
    merges: pd.DataFrame
    vectors: PhotoVectors


@dataclass(frozen=True)
class Outputs:
    folder: OutputFolder
    facts: RunFacts
    collection: Collection
    judgements: Answers | None  # those from files
    finder: PhotoFinder
    threads: int

    @cached_property
    def marks(self) -> Marks:
        return majority(self._answers, self.finder).without(self._put_back)

    def decide(self, model: FittedModel, spared: np.ndarray) -> Decision:
        with step("Scoring tags"):
            decision = model.check(
                marks := self.marks.on(self.collection.tags), self.facts.goal, spared
            )
        moved = marks[~marks["relevant"] & (marks["to"] != "")].set_index("pair")["to"]
        return replace(decision, table=decision.table.assign(moved=moved))

    def advice(self, model: FittedModel) -> Advice:
        with step("Suggesting tags"):
            suggestions = model.shortlist(merges := model.merges(self.collection.tags))
        if are_boxes(self.collection.photos).any():  # none can be added, and a move is `proposed`
            suggestions = suggestions[:0]
        meanings = model.folksonomy.meanings
        vectors = PhotoVectors(
            (meanings and part_with_words(self.facts.feature)) or "",
            self.collection.photos["image"],
            comparable(model.folksonomy).vectors,
            meanings.vectors.astype(np.float32) if meanings else None,
        )
        return Advice(model.evidence(self.facts.goal), suggestions, merges, vectors)

    def write(
        self, decision: Decision, advice: Advice, pairs: pd.DataFrame, duplicates: pd.DataFrame
    ) -> Findings:
        """The results are last, so that they never run ahead of the tables."""
        folder, facts, collection, finder = self.folder, self.facts, self.collection, self.finder
        findings = Findings(advice.suggestions, advice.merges, pairs, duplicates)
        with step("Writing tables"):
            write_tables(folder.path, collection, decision.table, findings)
            write_vectors(folder.path / layout.VECTORS, advice.vectors)
            overview = Overview(collection.photos, collection.tags, decision)
            summary = overview.summary(
                leaks(collection.photos, duplicates), are_classes(collection.index)
            )
            counts = {
                name: collection.about.get(name, 0) for name in ("photos", "boxes", "skipped")
            }
            write_json(folder.path / layout.SUMMARY, summary | counts)
        run = {"name": facts.name, "feature": label(facts.feature), "method": facts.method}
        in_photos = facts.source.tags_are_in_photos
        moves = not in_photos and are_classes(collection.index)
        run_facts = run | {"seed": facts.seed, "in_photos": in_photos, "moves": moves}
        reader = READERS[facts.source.reader]
        run_facts |= {"needs_label": reader.needs_label, "fixed_classes": reader.fixed_classes}
        content = PageContent.of(collection, decision, findings, self._answers, finder)
        about, page = write_page(folder, content, run_facts, self.threads)
        photos = finder.photos.join(
            collection.photos.filter(
                ["archive", "path", "vector_row", "vector", "split", "box", "crop"]
            )
        )
        # So that a copy of both can find its own source.
        place = str(folder.path) if Path(str(facts.source.path)).is_absolute() else ""
        results = Results(
            facts.source,
            photos,
            collection.tags.assign(verdict=decision.table["verdict"]),
            advice.evidence,
            facts.goal,
            self.judgements,
            about,
            page,
            place,
            finder.copies(),
            self._put_back,
        )
        write_results(folder.path / layout.RESULTS, results)
        return findings

    @cached_property
    def _answers(self) -> Answers | None:
        return self.folder.mark_file.before(self.judgements)

    @cached_property
    def _put_back(self) -> PutBack:
        return self.folder.put_back(self.facts.source, self.finder, self.collection.tags)
