"""A method fitted on a folksonomy, with the auto method beside it to judge which words are visual.

Photos are rows here, and tags are normalised. Nothing is learned before it is needed, or twice.
"""

from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from tagvote.collection.photos import Collection
from tagvote.collection.tags import TagIndex
from tagvote.formats.bundles import Bundle, within
from tagvote.methods.auto.assessment import ABLATIONS
from tagvote.methods.auto.scorer import Auto
from tagvote.methods.folksonomy import Folksonomy, Meanings, Queries
from tagvote.methods.registry import METHODS
from tagvote.methods.reliable_pairs import by_different_owners, shared_tags
from tagvote.methods.scorer import Scorer, best_lacking
from tagvote.neighbors.points import NO_RULES, OwnerRules, Points, Table
from tagvote.parallel import blocks, one_blas_thread
from tagvote.verdicts.deciding import Decision, Evidence, decide
from tagvote.verdicts.evidence import Observations, learn_mixture, standings, weigh
from tagvote.verdicts.merges import propose_merges
from tagvote.verdicts.mixture import Mixture
from tagvote.verdicts.names import Goal
from tagvote.verdicts.suggestions import MOST_PER_PHOTO, worth_showing
from tagvote.verdicts.vocabulary import Vocabulary, are_classes

_CANDIDATES = 3  # by the labels, and as many by meaning


def find_rivals(judge: Auto, queries: Queries) -> pd.DataFrame:
    """For each of the queries' pairs a fitted `word`, or -1, and its `standing`."""
    photos, meanings = len(queries.points), judge.folksonomy.meanings
    found = [judge.suggest(queries, _CANDIDATES)[0]] if len(judge.learner.words) else []
    if meanings is not None:
        known = np.arange(len(meanings.vectors))
        parts = (queries[block] for block in blocks(photos, 1024))
        fits = ((meanings.sides_of(part.points) @ meanings.vectors.T, part) for part in parts)
        found.append(
            np.vstack([best_lacking(fit, known, part, _CANDIDATES)[0] for fit, part in fits])
        )
    words = np.hstack([np.empty((photos, 0), int), *found])
    words[np.diff(queries.carried.starts) != 1] = -1
    pairs = pd.DataFrame(
        {"row": np.nonzero(words >= 0)[0], "word": words[words >= 0]}
    ).drop_duplicates()
    starts = np.searchsorted(pairs["row"], np.arange(photos + 1))
    asked = TagIndex(starts, pairs["word"].to_numpy(np.int32), queries.carried.words)
    scores = judge.score(queries.asking(asked)) if len(pairs) else np.empty(0)
    pairs = pairs.assign(
        score=scores, standing=standings(scores, asked.ids, judge.assessment.words["null"])
    )
    best = pairs.sort_values(["score", "word"], ascending=[False, True]).drop_duplicates("row")
    rivals = best.set_index("row").reindex(queries.carried.rows).reset_index(drop=True)
    return rivals.assign(word=rivals["word"].fillna(-1).astype(int))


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
        return cls(voters, method, learned, Vocabulary(collection.spellings, branches))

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
    def evidence(self, goal: Goal) -> Evidence:
        return weigh(self._own, self._mixture, goal.loss is not None)

    @property
    def votes(self) -> pd.DataFrame:
        """For each fitted pair: `votes`, `expected_votes`, `voters` and the nearest that agree."""
        return self.judge.assessment.pairs.drop(columns=["score", *ABLATIONS])

    def check(
        self, marks: pd.DataFrame, goal: Goal, protected: np.ndarray | None = None
    ) -> Decision:
        """With the `votes` in its table."""
        decision = decide(self.evidence(goal), marks, goal, protected)
        return replace(decision, table=self.votes.join(decision.table))

    @one_blas_thread
    def check_unseen(
        self, queries: Queries, vocabulary: Vocabulary, marks: pd.DataFrame, goal: Goal
    ) -> pd.DataFrame:
        """By the thresholds of the fitted photos, which `marks` are about."""
        unseen = weigh(self._observed(queries, vocabulary), self._mixture, goal.loss is not None)
        return decide(self.evidence(goal), marks, goal, unseen=unseen).table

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
    def _own(self) -> Observations:
        return self._observed(self.folksonomy.own, self._vocabulary)

    @cached_property
    def _mixture(self) -> Mixture:
        return learn_mixture(self._own)

    def _observed(self, queries: Queries, vocabulary: Vocabulary) -> Observations:
        others, classes = None, are_classes(self.folksonomy.tags)
        if self.scorer is not self.judge:
            own = queries is self.folksonomy.own
            others = self.own_scores if own else np.asarray(self.scorer.score(queries), float)
        return Observations(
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
