"""TagProp (Guillaumin, Mensink, Verbeek and Schmid): learned rank weights, and word sigmoids."""

from collections.abc import Callable
from functools import partial

import numpy as np

from tagvote.compiled import kernel
from tagvote.methods.ballots import Ballots
from tagvote.methods.folksonomy import Folksonomy, Queries
from tagvote.methods.scorer import Scorer
from tagvote.methods.survey.tag_arrays import (
    as_matrix,
    columns_of,
    most_used,
    narrowed,
    votes_for_all,
)
from tagvote.methods.survey.training import (
    FOLDS,
    UNSEEN,
    draw_folds,
    fit_sigmoid,
    folds_of_pairs,
    sigmoid,
    softplus,
)
from tagvote.neighbors.points import NeighborBlock
from tagvote.parallel import blocks, one_blas_thread, thread_map
from tagvote.progress import with_progress

_MOST_PHOTOS = 50_000
_MARGIN = 1e-5  # keeps a share of votes from 0 and 1 while it stands for a chance
_ALTERNATIONS = 2
_STEPS = 20

Loss = Callable[[np.ndarray], tuple[float, np.ndarray]]  # with its gradient


class TagProp(Scorer):
    """Sigmoids are cross-fitted. The k weights, which all photos and words share, are not."""

    @one_blas_thread
    def learn(self) -> None:
        if self.learned:
            return
        voters, k = self.folksonomy, self.folksonomy.k
        words = most_used(voters.tags)
        examples, weights, sigmoids = _Examples(voters, words), np.full(k, 1 / k), None
        for _ in with_progress(range(1 + _ALTERNATIONS), 1 + _ALTERNATIONS):
            weights = _descend_on_simplex(partial(examples.loss, sigmoids), weights)
            shares = examples.shares(weights)
            sigmoids = examples.fit_sigmoids(shares, slice(None), sigmoids)
        folds = draw_folds(voters)[examples.rows]
        without = [examples.fit_sigmoids(shares, folds != f, sigmoids) for f in range(FOLDS)]
        self.learned = {
            "weights": weights,
            "words": words,
            "sigmoids": np.array([*without, sigmoids]),
        }

    def score(self, queries: Queries) -> np.ndarray:
        self.learn()
        voters, weights = self.folksonomy, self.learned["weights"]
        cast, k = Ballots.of(voters, queries), len(weights)

        def share_block(block: NeighborBlock) -> np.ndarray:
            return cast(block.load(k)).count(weights[None], np.array([k]))[:, 0]

        shares = thread_map(share_block, queries.neighbors, voters.threads)
        columns = columns_of(queries.asked.ids, self.learned["words"])
        slopes, offsets = self._sigmoids()[folds_of_pairs(draw_folds(voters), queries), columns].T
        return sigmoid(slopes * np.concatenate([np.empty(0), *shares]) + offsets)

    def _sigmoids(self) -> np.ndarray:
        """Folds × words × 2. One more serves all rarer words: the median of the rarest tenth."""
        learned, rarer = self.learned["sigmoids"], np.tile([1.0, 0], (UNSEEN + 1, 1, 1))
        if words := learned.shape[1]:
            rarer = np.median(learned[:, words * 9 // 10 :], axis=1, keepdims=True)
            rarer[..., 0] = np.maximum(rarer[..., 0], 1)  # a vote never counts against them
        return np.concatenate([learned, rarer], axis=1)


class _Examples:
    """Fitted photos with their neighbours and tags. The ones weigh as much as the zeros."""

    def __init__(self, voters: Folksonomy, words: np.ndarray) -> None:
        usable = np.flatnonzero(voters.points.norms > 0)
        self.rows = np.sort(np.random.default_rng(voters.seed).permutation(usable)[:_MOST_PHOTOS])
        chosen = np.isin(voters.points.rows, self.rows)

        def load(block: NeighborBlock) -> np.ndarray:
            return block.load(voters.k).rows[chosen[block.queries.start : block.queries.stop]]

        self._neighbors = np.vstack(list(thread_map(load, voters.own.neighbors, voters.threads)))
        self._tags, self._threads = narrowed(voters.tags, words), voters.threads
        self._labels = as_matrix(self._tags)[self.rows].astype(bool).toarray()
        ones = int(self._labels.sum())
        self._weight_of_ones = max(self._labels.size - ones, 1) / max(ones, 1)
        size = max(2**16 // max(len(words), 1), 1)
        self._parts = [slice(block.start, block.stop) for block in blocks(len(self.rows), size)]

    def shares(self, weights: np.ndarray) -> np.ndarray:
        """Words × photos."""
        shares = np.empty(self._labels.shape[::-1], np.float32)
        for part in self._parts:
            shares[:, part] = votes_for_all(self._neighbors[part], weights, self._tags).T
        return shares

    def loss(self, sigmoids: np.ndarray | None, weights: np.ndarray) -> tuple[float, np.ndarray]:
        """The negative log-likelihood. Without `sigmoids`, a share is itself the chance."""

        def of_part(part: slice) -> np.ndarray:
            neighbors, labels, tags = self._neighbors[part], self._labels[part], self._tags
            shares = votes_for_all(neighbors, weights, tags)
            signs, costs = np.where(labels, -1.0, 1.0), np.where(labels, self._weight_of_ones, 1)
            if sigmoids is None:
                chances = _MARGIN + (1 - 2 * _MARGIN) * np.where(labels, shares, 1 - shares)
                losses, slopes = -np.log(chances), (1 - 2 * _MARGIN) / chances
            else:
                losses = softplus(signs * (sigmoids[:, 0] * shares + sigmoids[:, 1]))
                slopes = -np.expm1(-losses) * sigmoids[:, 0]
            gradient = _sum_by_rank(neighbors, costs * signs * slopes, tags.starts, tags.ids)
            return np.append(gradient, np.vdot(costs, losses))

        total = sum(thread_map(of_part, self._parts, self._threads), np.zeros(len(weights) + 1))
        return total[-1], total[:-1]

    def fit_sigmoids(
        self, shares: np.ndarray, photos: np.ndarray | slice, start: np.ndarray | None
    ) -> np.ndarray:
        """Words × 2."""

        def fit(word: int) -> np.ndarray:
            labels, near = self._labels[:, word][photos], None if start is None else start[word]
            return fit_sigmoid(shares[word][photos], labels, self._weight_of_ones, near)

        return np.reshape(list(thread_map(fit, range(len(shares)), self._threads)), (-1, 2))


def _descend_on_simplex(loss: Loss, weights: np.ndarray) -> np.ndarray:
    """Projected gradient, with Barzilai and Borwein's step, which shrinks where it overshoots."""
    least, gradient = loss(weights)
    step = 1 / (len(weights) * max(np.ptp(gradient), 1e-9))
    for _ in range(_STEPS):
        tried = _onto_simplex(weights - step * (gradient - gradient.min()))
        moved = tried - weights
        if -(gradient @ moved) <= 1e-6 * least:
            break
        value, slope = loss(tried)
        if value >= least:
            step /= 4
            continue
        bend = moved @ (slope - gradient)
        step = moved @ moved / bend if bend > 0 else 2 * step
        weights, least, gradient = tried, value, slope
    return weights


def _onto_simplex(point: np.ndarray) -> np.ndarray:
    shifts = (np.cumsum(np.sort(point)[::-1]) - 1) / np.arange(1, len(point) + 1)
    return np.maximum(point - shifts.max(), 0)


@kernel
def _sum_by_rank(
    neighbors: np.ndarray, values: np.ndarray, starts: np.ndarray, ids: np.ndarray
) -> np.ndarray:
    """For each rank, the sum of `values` (photos × words) over the words that it votes for."""
    sums = np.zeros(neighbors.shape[1])
    for photo in range(len(neighbors)):
        for rank, row in enumerate(neighbors[photo]):
            if row >= 0:
                total = 0.0
                for place in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
                    total += values[photo, np.uint32(ids[place])]
                sums[rank] += total
    return sums
