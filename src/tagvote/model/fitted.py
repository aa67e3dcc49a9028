"""A method fitted on a folksonomy, with the auto method beside it to judge which words are visual.

Photos are rows here, and tags are normalised. Nothing is learned before it is needed, or twice.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from tagvote.collection.judgements import NO_MARKS
from tagvote.collection.photos import Collection
from tagvote.io.bundles import Bundle, within
from tagvote.methods.auto.assessment import ABLATIONS
from tagvote.methods.auto.scorer import Auto
from tagvote.methods.folksonomy import Folksonomy, Queries
from tagvote.methods.registry import METHODS
from tagvote.methods.scorer import Scorer
from tagvote.methods.shared_tags import by_different_owners, shared_tags
from tagvote.neighbors.points import NO_RULES, OwnerRules, Points, Table
from tagvote.parallel import one_blas_thread
from tagvote.verdicts.deciding import ScoredTags
from tagvote.verdicts.shortlist import MOST_PER_PHOTO, worth_showing
from tagvote.verdicts.thresholds import Thresholds


@dataclass(frozen=True)
class Checked:
    """`table` has a row per fitted pair: the auto method's evidence, and `ScoredTags.verdicts`."""

    table: pd.DataFrame
    thresholds: Thresholds


class FittedModel:
    def __init__(self, folksonomy: Folksonomy, method: str, learned: Bundle | None = None) -> None:
        self.folksonomy, self.method = folksonomy, method
        learned = learned or {}
        self.judge = Auto(folksonomy, within(learned, "judge/"))
        kind = METHODS[method].load()
        self.scorer: Scorer = self.judge
        if kind is not Auto:
            self.scorer = kind(folksonomy, within(learned, "scorer/"))
        if "scores" in learned:
            self.own_scores = learned["scores"]

    @classmethod
    def of_collection(
        cls,
        collection: Collection,
        vectors: np.ndarray,
        neighbors: Table,
        method: str,
        k: int | None,
        seed: int,
        threads: int,
        learned: Bundle | None = None,
    ) -> Self:
        """`neighbors` were found under both owner rules."""
        rules = OwnerRules(collection.owners)
        voters = Folksonomy(
            Points.of(vectors), collection.index, rules, k, seed, threads, neighbors
        )
        return cls(voters, method, learned)

    @one_blas_thread
    def learn(self) -> Bundle:
        """All that is dear to learn. Another model on the same photos and tags can take it up."""
        self.judge.learn()
        learned = {f"judge/{name}": value for name, value in self.judge.learned.items()}
        if self.scorer is not self.judge:
            self.scorer.learn()
            learned["scores"] = self.own_scores
            learned |= {f"scorer/{name}": value for name, value in self.scorer.learned.items()}
        return learned

    @cached_property
    @one_blas_thread
    def own_scores(self) -> np.ndarray:
        return np.asarray(self.scorer.score(self.folksonomy.own), float)

    @one_blas_thread
    def check(self, marks: pd.DataFrame, loss: float) -> Checked:
        scored = self._scored(self.folksonomy.own)
        thresholds = scored.thresholds(marks, loss)
        evidence = self.judge.assessment.pairs.drop(columns=["score", *ABLATIONS])
        return Checked(evidence.join(scored.verdicts(thresholds, marks)), thresholds)

    @one_blas_thread
    def check_unseen(self, queries: Queries, marks: pd.DataFrame, loss: float) -> pd.DataFrame:
        """By the thresholds of the fitted photos, which `marks` are about."""
        thresholds = self._scored(self.folksonomy.own).thresholds(marks, loss)
        return self._scored(queries).verdicts(thresholds, NO_MARKS)

    def suggest(self, queries: Queries, top: int) -> pd.DataFrame:
        """`row` (a position in `queries`), `tag` and `score`, best first for each photo."""
        return self._suggestions(self.scorer, queries, top)

    def shortlist(self) -> pd.DataFrame:
        """As `suggest`: the auto method's words for the fitted photos, where likely enough."""
        found = self._suggestions(self.judge, self.folksonomy.own, MOST_PER_PHOTO)
        return worth_showing(found, self.judge.assessment.words, self.folksonomy.tags)

    @one_blas_thread
    def witnesses(self, max_distance: float | None) -> pd.DataFrame:
        """Kennedy's `shared_tags`, whose rule on owners comes after the search."""
        anyone = replace(self.folksonomy, rules=NO_RULES, found=None)
        anyone.notice_lowered_k()
        rows, table = anyone.points.rows, anyone.own.neighbors
        matches = shared_tags(anyone.tags, rows, table, anyone.k, anyone.threads)
        near = matches["distance"] <= (np.inf if max_distance is None else max_distance)
        by_others = by_different_owners(matches, self.folksonomy.rules.owners)
        return matches[near & by_others].reset_index(drop=True)

    def _scored(self, queries: Queries) -> ScoredTags:
        others = None
        if self.scorer is not self.judge:
            own = queries is self.folksonomy.own
            others = self.own_scores if own else np.asarray(self.scorer.score(queries), float)
        words, has_features = self.judge.assessment.words, queries.points.norms > 0
        return ScoredTags(queries.asked, has_features, words, self.judge.score(queries), others)

    @one_blas_thread
    def _suggestions(self, scorer: Scorer, queries: Queries, top: int) -> pd.DataFrame:
        known = self.folksonomy.tags.words
        words, scores = scorer.suggest(queries, max(min(top, len(known)), 1))
        found = words >= 0
        rows, tags = np.nonzero(found)[0], known[words[found]]
        return pd.DataFrame({"row": rows, "tag": tags, "score": scores[found]})
