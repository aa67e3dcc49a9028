"""TagPosition and TagRanking, which only put a photo's own tags in order."""

from functools import cached_property

import numpy as np

from tagvote.methods.folksonomy import Queries
from tagvote.methods.scorer import OwnTagsScorer
from tagvote.methods.survey.cooccurrence import WordSimilarity
from tagvote.methods.survey.tag_arrays import PairValues, as_matrix, runs
from tagvote.neighbors.points import Points
from tagvote.parallel import blocks

_SAMPLE = 1000
_PAIRS_AT_ONCE = 2**18


class TagPosition(OwnTagsScorer):
    """Sun, Bhowmick, Nguyen and Bai: the tag at place i, from 0, of m scores 1 − i/m."""

    def score(self, queries: Queries) -> np.ndarray:
        sizes = np.diff(queries.carried.starts)
        photos, places = runs(sizes)
        scores = PairValues.of_tags(queries.carried, 1 - places / sizes[photos])
        return scores.at(queries.asked.rows, queries.asked.ids)


class TagRanking(OwnTagsScorer):
    """Liu, Hua, Yang, Wang and Zhang: a density for each of its tags, then a walk among them."""

    def score(self, queries: Queries) -> np.ndarray:
        carried, scores = queries.carried, self._densities(queries)
        sizes = np.diff(carried.starts)
        for size in np.unique(sizes[sizes > 0]):
            alike = np.flatnonzero(sizes == size)
            for block in blocks(len(alike), max(_PAIRS_AT_ONCE // size**2, 1)):
                photos = alike[block.start : block.stop]
                pairs = carried.starts[photos, None] + np.arange(size)
                rows = queries.points.rows[photos]
                scores[pairs] = self._walk(rows, carried.ids[pairs], scores[pairs])
        return PairValues.of_tags(carried, scores).at(queries.asked.rows, queries.asked.ids)

    def _walk(self, rows: np.ndarray, words: np.ndarray, densities: np.ndarray) -> np.ndarray:
        """For photos × m words, the r that solves r = (Pᵀr + v) / 2."""
        spread = np.broadcast_arrays(rows[:, None, None], words[:, :, None], words[:, None, :])
        rows, first, second = (part.ravel() for part in spread)
        fitted = rows < len(self.folksonomy.points)
        steps = self._similarity.without(rows, first, second, fitted).reshape(spread[0].shape)
        steps /= steps.sum(axis=2, keepdims=True)
        system = 2 * np.eye(words.shape[1]) - steps.transpose(0, 2, 1)
        return np.linalg.solve(system, densities[:, :, None])[:, :, 0]

    def _densities(self, queries: Queries) -> np.ndarray:
        """For each carried pair, the mean kernel to the word's other photos, or 0 without any."""
        voters, carried = self.folksonomy, queries.carried
        densities, by_word = np.zeros(len(carried.ids)), np.argsort(carried.ids, kind="stable")
        ends, carriers = np.cumsum(carried.counts), as_matrix(voters.tags).tocsc()
        for word in np.flatnonzero(carried.counts[: len(voters.tags.words)]).tolist():
            others = self._sample(carriers.indices[slice(*carriers.indptr[word : word + 2])], word)
            uses = by_word[ends[word] - carried.counts[word] : ends[word]]
            for block in blocks(len(uses), 1024):
                pairs = uses[block.start : block.stop]
                photos = queries.points[carried.rows[pairs]]
                counted = photos.rows[:, None] != others.rows
                kernels = np.exp(-_squared_distances(photos, others) / self._width) * counted
                densities[pairs] = kernels.sum(axis=1) / np.maximum(counted.sum(axis=1), 1)
        return densities * (queries.points.norms > 0)[carried.rows]

    def _sample(self, rows: np.ndarray, stream: int) -> Points:
        points = self.folksonomy.points
        rows = rows[points.norms[rows] > 0]
        if len(rows) > _SAMPLE:
            rng = np.random.default_rng([self.folksonomy.seed, stream])
            rows = np.sort(rng.choice(rows, _SAMPLE, replace=False))
        return points[rows]

    @cached_property
    def _width(self) -> float:
        """σ², the square of the median distance between photos."""
        sample = self._sample(self.folksonomy.points.rows, len(self.folksonomy.tags.words))
        squares = _squared_distances(sample, sample)[np.triu_indices(len(sample), 1)]
        return max(float(np.median(np.sqrt(squares))) ** 2, 1e-9) if len(squares) else 1.0

    @cached_property
    def _similarity(self) -> WordSimilarity:
        return WordSimilarity(self.folksonomy)


def _squared_distances(some: Points, others: Points) -> np.ndarray:
    products = some.vectors.astype(np.float32) @ others.vectors.astype(np.float32).T
    return np.maximum(2 - 2 * products / np.maximum(np.outer(some.norms, others.norms), 1), 0)
