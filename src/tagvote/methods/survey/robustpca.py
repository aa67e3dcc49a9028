"""RobustPCA (Zhu, Yan and Ma): the tags as a smooth matrix of low rank, plus sparse errors."""

from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tagvote.methods.folksonomy import Queries
from tagvote.methods.scorer import Scorer, Suggestions, best_lacking
from tagvote.methods.survey.tag_arrays import PairValues, as_matrix, columns_of, most_used
from tagvote.neighbors.points import Points
from tagvote.neighbors.search import search
from tagvote.parallel import blocks, one_blas_thread, thread_map
from tagvote.progress import with_progress

_MOST_WORDS = 500
_MOST_CELLS = 2**26  # of photos × words, which the solver holds six times
_LINKED_SHARE = 0.001
_SMOOTHNESS = 2.0**-10  # λ₂, and λ₁ is 1
_STEPS, _TOLERANCE = 50, 1e-4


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


def low_rank_part(
    target: np.ndarray, by_photo: sparse.csr_array, by_word: np.ndarray, threads: int
) -> np.ndarray:
    """The A of docs/survey-methods.md, from Ỹ and the two Laplacians.

    By accelerated proximal gradient, in float32 and a block of photos at a time.
    """
    spectra = _largest_eigenvalue(by_photo) ** 2 + _largest_eigenvalue(by_word) ** 2
    bound = float(np.sqrt(4 * _SMOOTHNESS**2 * spectra + 6))
    parts = [slice(block.start, block.stop) for block in blocks(len(target), 512)]
    graphs = {part.start: by_photo[part].astype(np.float32) for part in parts}
    by_word = by_word.astype(np.float32)
    # Of A and of E: where it is, and the point ahead of that at which the gradient is taken.
    low, low_ahead, errors, errors_ahead, stepped = (np.zeros_like(target) for _ in range(5))

    def misfit(part: slice) -> np.ndarray:
        return low_ahead[part] + errors_ahead[part] - target[part]

    def descend(mu: float, part: slice) -> np.ndarray:
        roughness = graphs[part.start] @ low_ahead + low_ahead[part] @ by_word
        stepped[part] = low_ahead[part] - (mu * _SMOOTHNESS * roughness + misfit(part)) / bound
        return stepped[part].T @ stepped[part]

    def shrink(mu: float, excess: np.ndarray, momentum: float, part: slice) -> np.ndarray:
        """Returns the squared norms of the residual and of the new point."""
        new_low = stepped[part] - stepped[part] @ excess
        new_errors = errors_ahead[part] - misfit(part) / bound
        new_errors -= np.clip(new_errors, -mu / bound, mu / bound)
        moves = new_low - low_ahead[part], new_errors - errors_ahead[part]
        residuals = [(moves[0] + moves[1]) / bound - move for move in moves]
        for new, now, ahead in ((new_low, low, low_ahead), (new_errors, errors, errors_ahead)):
            ahead[part] = new + momentum * (new - now[part])
            now[part] = new
        return np.array(
            [sum(np.vdot(m, m) for m in two) for two in (residuals, (new_low, new_errors))]
        )

    pace = 1.0
    for step in with_progress(range(_STEPS), _STEPS):
        mu, next_pace = 0.9**step, (1 + (1 + 4 * pace**2) ** 0.5) / 2
        gram = sum(thread_map(partial(descend, mu), parts, threads), np.zeros(by_word.shape))
        shrunk = partial(shrink, mu, _excess(gram, mu / bound), (pace - 1) / next_pace)
        residual, size = np.sqrt(sum(thread_map(shrunk, parts, threads), np.zeros(2)))
        if residual <= _TOLERANCE * max(size, 1):
            break
        pace = next_pace
    return low


def _excess(gram: np.ndarray, threshold: float) -> np.ndarray:
    """From GᵀG, the X for which G − GX has G's singular values, each lowered by `threshold`."""
    squares, axes = np.linalg.eigh(gram)
    shares = threshold / np.sqrt(np.maximum(squares, threshold**2))
    return ((axes * shares) @ axes.T).astype(np.float32)


def _largest_eigenvalue(laplacian: sparse.csr_array | np.ndarray) -> float:
    """By power iteration, which is close enough for the size of a step."""
    vector = np.random.default_rng(0).normal(size=laplacian.shape[0])
    for _ in range(50):
        vector = laplacian @ (vector / max(np.linalg.norm(vector), 1e-30))
    return float(np.linalg.norm(vector))
