"""Which neighbours vote for which of the asked tags, a block of photos at a time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tagvote.methods import tally
from tagvote.methods.folksonomy import Folksonomy, Queries
from tagvote.neighbors.points import Neighbors, Points

_PHOTOS_PER_VOTER = 50  # with more, listing the words' photos would seldom pay


@dataclass(frozen=True)
class Ballots:
    """Photos and pairs are counted from the block's first.

    For each pair: its photo (`seeds`), its word, whether it is itself among the fitted tags
    (`own`), and the size of Φ (`others`). For each vote: its pair, and its voter's rank from 0.
    `counts` has the number of fitted photos that carry each word.
    """

    points: Points
    neighbors: Neighbors
    seeds: np.ndarray
    words: np.ndarray
    own: np.ndarray
    others: np.ndarray
    pairs: np.ndarray
    ranks: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, folksonomy: Folksonomy, queries: Queries) -> Callable[[Neighbors], "Ballots"]:
        """A function from the neighbours of some of the queries to their ballots."""
        tags, counts = folksonomy.tags, folksonomy.counts(queries)
        own_uses, word_starts = folksonomy.own_uses(queries), np.r_[0, np.cumsum(counts)]
        carriers = np.empty(0, np.int32)
        if tags.photos <= _PHOTOS_PER_VOTER * queries.k:
            carriers = folksonomy.carriers

        def cast(neighbors: Neighbors) -> Ballots:
            block = neighbors.queries
            points, asked = queries.points[block], queries.asked.part(block)
            own = own_uses[queries.asked.pairs(block)]
            others = np.maximum(tags.photos - folksonomy.is_fitted(points), 1)[asked.rows]
            pairs, ranks = tally.find_votes(
                neighbors.rows,
                asked.starts,
                asked.ids,
                tags.starts,
                tags.ids,
                word_starts,
                carriers,
            )
            return cls(points, neighbors, asked.rows, asked.ids, own, others, pairs, ranks, counts)

        return cast

    def count(self, weights: np.ndarray, ks: np.ndarray) -> np.ndarray:
        """Pairs × ks, from `weights` of shape photos × k or 1 × k."""
        photos = 0 if len(weights) == 1 else self.seeds[self.pairs]
        cast = weights[photos, self.ranks].astype(np.float64)
        return tally.sum_votes(self.pairs, self.ranks, cast, ks, len(self.seeds))


def random_neighbors(folksonomy: Folksonomy, like: Ballots) -> Neighbors:
    """For each fitted photo, as many photos as voted, drawn from Φ without replacement."""
    points, real = folksonomy.points, like.neighbors
    rows, similarities = np.full_like(real.rows, -1), np.zeros_like(real.similarities)
    for place, (row, voters) in enumerate(zip(like.points.rows, real.voters, strict=True)):
        rng = np.random.default_rng([folksonomy.seed, row])
        drawn = rng.choice(len(points) - 1, voters, replace=False)
        others = points[drawn + (drawn >= row)]
        products = others.vectors.astype(np.float32) @ points.vectors[row].astype(np.float32)
        rows[place, :voters] = others.rows
        similarities[place, :voters] = products / np.maximum(points.norms[row] * others.norms, 1)
    return Neighbors(real.queries, rows, similarities)
