"""RobustPCA (Zhu, Yan and Ma): the tags as a smooth matrix of low rank, plus sparse errors."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tagvote.methods.folksonomy import Queries
from tagvote.methods.scorer import Scorer, Suggestions, best_lacking
from tagvote.methods.survey.low_rank import low_rank_part
from tagvote.methods.survey.pairs import PairValues
from tagvote.methods.survey.vocabulary import as_matrix, columns_of, most_used
from tagvote.neighbors.points import Points
from tagvote.neighbors.search import search
from tagvote.parallel import one_blas_thread, thread_map

_MOST_WORDS = 500
_MOST_CELLS = 2**26  # of photos × words, which the solver holds six times
_LINKED_SHARE = 0.001


class _Solution(NamedTuple):
    """For the fitted photos, and below them any unseen: Ỹ for all words, and A for `words`."""

    smoothed: sparse.csr_array
    words: np.ndarray
    refined: np.ndarray


class RobustPca(Scorer):
    """A photo's own tags are its input. A word outside the vocabulary is only smoothed."""

    def score(self, queries: Queries) -> np.ndarray:
        (smoothed, words, refined), rows = self._solved(queries)
        rows, ids = rows[queries.asked.rows], queries.asked.ids
        columns, known = columns_of(ids, words), smoothed.tocoo()
        scores = PairValues(known.row, known.col, known.data).at(rows, ids)
        scores[columns >= 0] = refined[rows[columns >= 0], columns[columns >= 0]]
        return scores

    def suggest(self, queries: Queries, top: int) -> Suggestions:
        (_, words, refined), rows = self._solved(queries)
        return best_lacking(refined[rows], words, queries, top)

    def _solved(self, queries: Queries) -> tuple[_Solution, np.ndarray]:
        """With the queries' rows in it."""
        if self.folksonomy.is_fitted(queries.points).all():
            return self._own, queries.points.rows
        return self._solve(queries), len(self.folksonomy.points) + np.arange(len(queries.points))

    @cached_property
    def _own(self) -> _Solution:
        return self._solve(self.folksonomy.own[range(0)])

    @one_blas_thread
    def _solve(self, unseen: Queries) -> _Solution:
        voters = self.folksonomy
        points = Points.of(np.vstack([voters.points.vectors, unseen.points.vectors]))
        words = np.sort(most_used(voters.tags, min(_MOST_WORDS, _MOST_CELLS // len(points))))
        known = replace(voters.tags, words=unseen.carried.words)
        tags = sparse.vstack([as_matrix(known), as_matrix(unseen.carried)], "csr")
        given = tags[:, words]
        averaged = given.nnz // max(len(words), 1) // 10
        smoothing, links = _photo_graphs(points, averaged, voters.threads)
        smoothed = smoothing @ tags
        target = smoothed[:, words].astype(np.float32).toarray()
        if not len(words):
            return _Solution(smoothed, words, target)
        both = (given.T @ given).toarray()
        related = both / np.add.outer(both.diagonal(), both.diagonal())
        by_word = np.diag(related.sum(axis=1)) - related
        by_photo = (sparse.diags_array(links.sum(axis=1)) - links).tocsr()
        return _Solution(smoothed, words, low_rank_part(target, by_photo, by_word, voters.threads))


def _photo_graphs(
    points: Points, averaged: int, threads: int
) -> tuple[sparse.csr_array, sparse.csr_array]:
    """The weights that average each photo with its nearest, and the symmetric graph's."""
    size, linked = len(points), max(int(_LINKED_SHARE * len(points)), 1)
    table = search(points, points, max(averaged - 1, linked), threads=threads)
    found = list(thread_map(lambda block: block.load(), table, threads))
    rows = np.vstack([part.rows for part in found])
    similarities = np.vstack([part.similarities for part in found]).astype(float)
    distances = np.sqrt(np.maximum(2 - 2 * similarities, 0))
    lengths = distances[:, :linked][rows[:, :linked] >= 0]
    width = max(np.median(lengths) ** 2, 1e-9) if len(lengths) else 1

    def graph(k: int) -> sparse.csr_array:
        photos, ranks = np.nonzero(rows[:, :k] >= 0)
        weights = np.exp(-distances[photos, ranks] / width)
        return sparse.csr_array((weights, (photos, rows[photos, ranks])), shape=(size, size))

    nearest, links = graph(max(averaged - 1, 0)) + sparse.eye_array(size), graph(linked)
    return sparse.diags_array(1 / nearest.sum(axis=1)) @ nearest, links.maximum(links.T)
