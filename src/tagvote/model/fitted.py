"""A method fitted on a folksonomy, with the auto method beside it to judge which words are visual.

Photos are rows here, and tags are normalised. Nothing is learned before it is needed, or twice.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from tagvote.collection.marks import NO_MARKS
from tagvote.collection.photos import Collection
from tagvote.formats.bundles import Bundle, within
from tagvote.methods.auto.assessment import ABLATIONS
from tagvote.methods.auto.scorer import Auto
from tagvote.methods.folksonomy import Folksonomy, Meanings, Queries
from tagvote.methods.registry import METHODS
from tagvote.methods.reliable_pairs import by_different_owners, shared_tags
from tagvote.methods.scorer import Scorer
from tagvote.model.rivals import find_rivals
from tagvote.neighbors.points import NO_RULES, OwnerRules, Points, Table
from tagvote.parallel import one_blas_thread
from tagvote.verdicts.deciding import Decider, learn_mixture
from tagvote.verdicts.evidence import Evidence
from tagvote.verdicts.merges import propose_merges
from tagvote.verdicts.mixture import Mixture
from tagvote.verdicts.names import Goal
from tagvote.verdicts.shortlist import MOST_PER_PHOTO, worth_showing
from tagvote.verdicts.thresholds import Thresholds
from tagvote.verdicts.vocabulary import Vocabulary, are_classes


@dataclass(frozen=True)
class Checked:
    """`table` has a row per fitted pair: the auto method's evidence, and `Decider.verdicts`."""

    table: pd.DataFrame
    thresholds: Thresholds
    evidence: Evidence
    goal: Goal


class FittedModel:
    def __init__(
        self,
        folksonomy: Folksonomy,
        method: str,
        learned: Bundle | None = None,
        vocabulary: Vocabulary | None = None,
    ) -> None:
        self.folksonomy, self.method = folksonomy, method
        self._vocabulary = vocabulary or Vocabulary()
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
        meanings: Meanings | None = None,
        protected: Sequence[str] = (),
    ) -> Self:
        """`neighbors` were found under both owner rules."""
        rules = OwnerRules(collection.owners)
        voters = Folksonomy(
            Points.of(vectors),
            collection.index,
            rules,
            k,
            seed,
            threads,
            neighbors,
            meanings=meanings,
        )
        branches = collection.about.get("branches", ())
        return cls(voters, method, learned, Vocabulary(collection.spellings, branches, protected))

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
    def check(self, marks: pd.DataFrame, goal: Goal) -> Checked:
        decider = Decider(self._own, self._mixture, marks, goal)
        votes = self.judge.assessment.pairs.drop(columns=["score", *ABLATIONS])
        table = votes.join(decider.verdicts(self._own, marks))
        return Checked(table, decider.thresholds, self._own, goal)

    @one_blas_thread
    def check_unseen(
        self, queries: Queries, vocabulary: Vocabulary, marks: pd.DataFrame, goal: Goal
    ) -> pd.DataFrame:
        """By the thresholds of the fitted photos, which `marks` are about."""
        decider = Decider(self._own, self._mixture, marks, goal)
        return decider.verdicts(self._evidence(queries, vocabulary), NO_MARKS)

    def suggest(self, queries: Queries, top: int) -> pd.DataFrame:
        """`row` (a position in `queries`), `tag` and `score`, best first for each photo."""
        return self._suggestions(self.scorer, queries, top)

    def shortlist(self) -> pd.DataFrame:
        """As `suggest`: the auto method's words for the fitted photos, where likely enough."""
        # Rare words are sifted afterwards, and must not crowd out the others.
        top = MOST_PER_PHOTO * (4 if self.folksonomy.meanings else 1)
        found = self._suggestions(self.judge, self.folksonomy.own, top)
        return worth_showing(found, self._own.words, self.folksonomy.tags)

    @one_blas_thread
    def merges(self, table: pd.DataFrame) -> pd.DataFrame:
        """`table` has the fitted tags as `tag_table` gives them."""
        return propose_merges(self.folksonomy, table, self._own.words)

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

    @cached_property
    @one_blas_thread
    def _own(self) -> Evidence:
        return self._evidence(self.folksonomy.own, self._vocabulary)

    @cached_property
    def _mixture(self) -> Mixture:
        return learn_mixture(self._own)

    def _evidence(self, queries: Queries, vocabulary: Vocabulary) -> Evidence:
        others, classes = None, are_classes(self.folksonomy.tags)
        if self.scorer is not self.judge:
            own = queries is self.folksonomy.own
            others = self.own_scores if own else np.asarray(self.scorer.score(queries), float)
        return Evidence(
            queries.asked,
            queries.points.norms > 0,
            self.judge.words_of(queries).join(vocabulary.describe(queries.asked.words, classes)),
            queries.meanings is not None,
            self.judge.score(queries),
            others,
            find_rivals(self.judge, queries) if classes else None,
        )

    @one_blas_thread
    def _suggestions(self, scorer: Scorer, queries: Queries, top: int) -> pd.DataFrame:
        known = self.folksonomy.tags.words
        words, scores = scorer.suggest(queries, max(min(top, len(known)), 1))
        found = words >= 0
        rows, tags = np.nonzero(found)[0], known[words[found]]
        return pd.DataFrame({"row": rows, "tag": tags, "score": scores[found]})
