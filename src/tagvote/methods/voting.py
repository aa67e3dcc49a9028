"""Neighbour voting (Lee, De Neve and Ro): votes for a tag, less what chance would give it."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from tagvote.methods import tally
from tagvote.methods.ballots import Ballots, random_neighbors
from tagvote.methods.folksonomy import Folksonomy, Queries
from tagvote.methods.scorer import Scorer, Suggestions
from tagvote.neighbors.points import NeighborBlock, Neighbors
from tagvote.parallel import thread_map
from tagvote.progress import with_progress

_NO_SUMS = np.empty((0, 0))


class Voting(Scorer):
    """The prior is the voters' whole weight times the tag's share of Φ."""

    @abstractmethod
    def weights(self, neighbors: Neighbors) -> np.ndarray:
        """Of each neighbour's vote: queries × k, or 1 × k if they are the same for all."""

    def prior_weight(self, neighbors: Neighbors, ks: np.ndarray) -> np.ndarray:
        """What multiplies a tag's share of Φ, given who really voted: queries × ks."""
        running = np.pad(np.cumsum(self.weights(neighbors), axis=1, dtype=float), ((0, 0), (1, 0)))
        return np.take_along_axis(running, np.minimum(neighbors.voters[:, None], ks), axis=1)

    def carriers(self, ballots: Ballots) -> np.ndarray:
        """For each pair, how much of Φ carries its word."""
        return ballots.counts[ballots.words] - ballots.own

    def prior_bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """For `tally.best_words`: each word's least `carriers`, and the sums that give the rest."""
        return self.folksonomy.tags.counts.astype(np.float64), _NO_SUMS

    def score(self, queries: Queries) -> np.ndarray:
        return _score_together([self], queries, [queries.k])[0][:, 0]

    @classmethod
    def sweep(
        cls, family: Sequence[type[Self]], folksonomy: Folksonomy, ks: Sequence[int]
    ) -> list[np.ndarray]:
        """One pass over the neighbours serves every method at every k."""
        deepest = replace(folksonomy, wanted_k=max(ks))
        return _score_together([kind(deepest) for kind in family], deepest.own, ks)

    def score_ballots(self, ballots: Ballots, ks: np.ndarray, drawn: Ballots | None) -> np.ndarray:
        """Pairs × ks. With the ballots of `drawn` photos, those are the prior (Algorithm 1)."""
        votes = ballots.count(self.weights(ballots.neighbors), ks)
        weight = self.prior_weight(ballots.neighbors, ks)[ballots.seeds]
        if drawn is not None:
            return votes - drawn.count(self.weights(drawn.neighbors), ks) * (weight != 0)
        return votes - weight * self.carriers(ballots)[:, None] / ballots.others[:, None]

    def suggest(self, queries: Queries, top: int) -> Suggestions:
        """Among all words."""
        tags = self.folksonomy.tags
        least_priors, sums = self.prior_bounds()
        by_least_prior = np.argsort(least_priors, kind="stable")

        def suggest_block(block: NeighborBlock) -> Suggestions:
            neighbors, seeds = block.load(queries.k), queries.points[block.queries]
            weights = np.broadcast_to(self.weights(neighbors), neighbors.rows.shape)
            others = np.maximum(tags.photos - self.folksonomy.is_fitted(seeds), 1)
            return tally.best_words(
                neighbors.rows,
                np.array(weights, float, order="C"),
                self.prior_weight(neighbors, np.array([queries.k]))[:, 0] / others,
                seeds.rows,
                seeds.unit(),
                tags.starts,
                tags.ids,
                sums,
                least_priors,
                by_least_prior,
                top,
            )

        found = thread_map(suggest_block, queries.neighbors, self.folksonomy.threads)
        words, scores = zip(*found, strict=True)
        return np.vstack(words), np.vstack(scores)


class Baseline(Voting):
    """Eq. 1."""

    def weights(self, neighbors: Neighbors) -> np.ndarray:
        return np.ones((1, neighbors.rows.shape[1]))


class PlainKnn(Baseline):
    def prior_weight(self, neighbors: Neighbors, ks: np.ndarray) -> np.ndarray:
        return np.zeros((len(neighbors.rows), len(ks)))


class Rank(Voting):
    def weights(self, neighbors: Neighbors) -> np.ndarray:
        return 1 / np.arange(1, neighbors.rows.shape[1] + 1)[None]


class Visual(Voting):
    """Eq. 8, whose prior is what as many random photos would add by their similarity."""

    def weights(self, neighbors: Neighbors) -> np.ndarray:
        return neighbors.similarities

    def prior_weight(self, neighbors: Neighbors, ks: np.ndarray) -> np.ndarray:
        return np.minimum(neighbors.voters[:, None], ks)

    def carriers(self, ballots: Ballots) -> np.ndarray:
        points = ballots.points
        return tally.similarity_to_others(
            points.vectors, points.norms, ballots.seeds, ballots.words, ballots.own, self._sums
        )

    def prior_bounds(self) -> tuple[np.ndarray, np.ndarray]:
        # By Cauchy and Schwarz, with room for rounding.
        return -1.000001 * np.sqrt(np.einsum("ij,ij->i", self._sums, self._sums)), self._sums

    @cached_property
    def _sums(self) -> np.ndarray:
        points, tags = self.folksonomy.points, self.folksonomy.tags
        return tally.sum_unit_vectors(
            points.vectors, points.norms, tags.rows, tags.ids, len(tags.words)
        )


def _score_together(
    methods: Sequence[Voting], queries: Queries, ks: Sequence[int]
) -> list[np.ndarray]:
    folksonomy, sizes, table = methods[0].folksonomy, np.array(ks, np.int64), queries.neighbors
    cast = Ballots.of(folksonomy, queries)
    for method in methods:
        method.prior_bounds()  # makes what the threads share, once

    def score_block(block: NeighborBlock) -> list[np.ndarray]:
        ballots, drawn = cast(block.load(max(ks))), None
        if folksonomy.samples_prior:
            drawn = cast(random_neighbors(folksonomy, ballots))
        return [method.score_ballots(ballots, sizes, drawn) for method in methods]

    scores = [np.empty((len(queries.asked.ids), len(ks))) for _ in methods]
    scored = with_progress(thread_map(score_block, table, folksonomy.threads), len(table))
    for block, parts in zip(table, scored, strict=True):
        for whole, part in zip(scores, parts, strict=True):
            whole[queries.asked.pairs(block.queries)] = part
    return scores
