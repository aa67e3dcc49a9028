"""RobustPCA (Zhu, Yan and Ma): the tags as a smooth matrix of low rank, plus sparse errors."""

from functools import cached_property

import numpy as np
from scipy import sparse

from tagvote.methods.folksonomy import Queries
from tagvote.methods.scorer import Scorer, Suggestions, best_lacking
from tagvote.methods.survey.low_rank import low_rank_part
from tagvote.methods.survey.vocabulary import MOST_WORDS, as_matrix, columns_of, most_used, narrowed
from tagvote.neighbors.points import Points
from tagvote.neighbors.search import search
from tagvote.parallel import one_blas_thread, thread_map

_MOST_CELLS = 2**26  # of photos × words, which the solver holds six times
_LINKED_SHARE = 0.001


class RobustPca(Scorer):
    """A photo's own tags are its input. A word outside the vocabulary scores 0."""

    def score(self, queries: Queries) -> np.ndarray:
        (words, refined), asked = self._refined(queries), queries.asked
        columns, scores = columns_of(asked.ids, words), np.zeros(len(asked.ids))
        scores[columns >= 0] = refined[asked.rows[columns >= 0], columns[columns >= 0]]
        return scores

    def suggest(self, queries: Queries, top: int) -> Suggestions:
        words, refined = self._refined(queries)
        return best_lacking(refined, words, queries, top)

    def _refined(self, queries: Queries) -> tuple[np.ndarray, np.ndarray]:
        """The vocabulary, and a new array of queries × its words."""
        if self.folksonomy.is_fitted(queries.points).all():
            return self._own[0], self._own[1][queries.points.rows]
        words, refined = self._solve(queries)
        return words, refined[len(self.folksonomy.points) :]

    @cached_property
    def _own(self) -> tuple[np.ndarray, np.ndarray]:
        return self._solve(None)

    @one_blas_thread
    def _solve(self, unseen: Queries | None) -> tuple[np.ndarray, np.ndarray]:
        voters = self.folksonomy
        stacked = [voters.own] if unseen is None else [voters.own, unseen]
        points = Points.of(np.vstack([part.points.vectors for part in stacked]))
        words = np.sort(most_used(voters.tags, min(MOST_WORDS, _MOST_CELLS // len(points))))
        if not len(words):
            return words, np.empty((len(points), 0))
        given = sparse.vstack([as_matrix(narrowed(p.carried, words)) for p in stacked], "csr")
        smoothing, links = _photo_graphs(points, given.nnz // len(words) // 10, voters.threads)
        both = (given.T @ given).toarray()
        related = both / np.add.outer(both.diagonal(), both.diagonal())
        by_word = np.diag(related.sum(axis=1)) - related
        by_photo = sparse.diags_array(links.sum(axis=1)) - links
        smoothed = (smoothing @ given).astype(np.float32).toarray()
        return words, low_rank_part(smoothed, by_photo.tocsr(), by_word, voters.threads)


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
