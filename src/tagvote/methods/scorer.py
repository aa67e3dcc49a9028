"""The interface of a fitted method."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from tagvote.collection.tags import TagIndex
from tagvote.formats.bundles import Bundle
from tagvote.methods.folksonomy import Folksonomy, Queries
from tagvote.parallel import blocks
from tagvote.progress import listener

Suggestions = tuple[np.ndarray, np.ndarray]  # words' ids and scores: queries × top, padded by -1

_SUGGESTED_WORDS = 1000


class Scorer(ABC):
    """A method needs only `score`.

    What is dear to learn belongs in `learned`, which is saved with a model and handed back.
    """

    def __init__(self, folksonomy: Folksonomy, learned: Bundle | None = None) -> None:
        self.folksonomy, self.learned = folksonomy, dict(learned or {})

    @abstractmethod
    def score(self, queries: Queries) -> np.ndarray:
        """A finite number for each asked pair, the higher the more the word fits the photo."""

    def learn(self) -> None:  # noqa: B027 (most methods have nothing to learn)
        """Fill `learned` now, in place of when each part is first needed."""

    def suggest(self, queries: Queries, top: int) -> Suggestions:
        """The best words that each photo lacks, among the most used. A tie goes to the lower id."""
        tags = self.folksonomy.tags
        words = np.sort(np.argsort(-tags.counts, kind="stable")[:_SUGGESTED_WORDS])
        columns, scores = [], []
        for block in blocks(len(queries.points), 1024):
            part = queries[block]
            starts, ids = np.arange(len(block) + 1) * len(words), np.tile(words, len(block))
            asked = TagIndex(starts, ids.astype(np.int32), part.carried.words)
            every = self.score(part.asking(asked)).astype(float).reshape(len(block), len(words))
            best = best_lacking(every, words, part, top)
            columns.append(best[0])
            scores.append(best[1])
        return np.vstack(columns), np.vstack(scores)

    @classmethod
    def sweep(
        cls, family: Sequence[type[Self]], folksonomy: Folksonomy, ks: Sequence[int]
    ) -> list[np.ndarray]:
        """For each method, the scores of the fitted tags: pairs × ks. A family may share work."""
        at_each_k = [replace(folksonomy, wanted_k=k or None) for k in ks]
        return [np.column_stack([kind(f).score(f.own) for f in at_each_k]) for kind in family]


class OwnTagsScorer(Scorer):
    """For a method under which every word that a photo lacks scores 0."""

    def suggest(self, queries: Queries, top: int) -> Suggestions:
        listener().notice("This method ranks only a photo's own tags, so it suggests none.")
        return np.empty((len(queries.points), 0), int), np.empty((len(queries.points), 0))


def best_lacking(scores: np.ndarray, words: np.ndarray, queries: Queries, top: int) -> Suggestions:
    """From queries × `words`, which it overwrites. A photo without features gets nothing."""
    carried = queries.carried
    columns = np.full(len(carried.words), -1)
    columns[words] = np.arange(len(words))
    scored = columns[carried.ids] >= 0
    scores[carried.rows[scored], columns[carried.ids[scored]]] = -np.inf
    scores[queries.points.norms == 0] = -np.inf
    best, values = best_columns(scores, top)
    return np.where(values > -np.inf, words[best], -1), values


def best_columns(values: np.ndarray, top: int) -> tuple[np.ndarray, np.ndarray]:
    """The best columns of each row and their values, the lower on a tie. Overwrites `values`."""
    shape = (len(values), min(top, values.shape[1]))
    columns, best, rows = np.empty(shape, int), np.empty(shape), np.arange(len(values))
    for place in range(shape[1]):
        columns[:, place] = values.argmax(axis=1)
        best[:, place] = values[rows, columns[:, place]]
        values[rows, columns[:, place]] = -np.inf
    return columns, best
