"""The auto method's count of votes, which is all the evidence that a rare word has."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tagvote.compiled import kernel
from tagvote.methods.auto.signal import LEAST_LEVEL
from tagvote.methods.ballots import Ballots
from tagvote.methods.folksonomy import Folksonomy, Queries
from tagvote.neighbors.points import NeighborBlock
from tagvote.parallel import thread_map
from tagvote.progress import with_progress

SUPPORTERS = tuple(f"supporter_{place}" for place in range(1, 6))


@dataclass(frozen=True)
class Votes:
    received: np.ndarray  # pairs × ks
    voters: np.ndarray  # likewise
    expected: np.ndarray  # by chance, at the last k
    supporters: np.ndarray  # the rows of the nearest that agree, or -1
    sample_neighbors: np.ndarray

    def shares(self, pairs: np.ndarray, place: int) -> np.ndarray:
        return self.received[pairs, place] / np.maximum(self.voters[pairs, place], 1)

    def as_scores(self) -> np.ndarray:
        """On the scale of the learned words, and below 1."""
        # The added 1 keeps a lone vote from looking decisive.
        surplus = (self.received[:, -1] - self.expected) / np.sqrt(self.expected + 1)
        return surplus / (np.maximum(surplus, 0) + LEAST_LEVEL)


def count_votes(
    folksonomy: Folksonomy, queries: Queries, ks: Sequence[int], sample: np.ndarray
) -> Votes:
    """In one pass, which also keeps the neighbours of a `sample` of the queries."""
    cast, table = Ballots.of(folksonomy, queries), queries.neighbors

    def count_block(block: NeighborBlock) -> tuple[np.ndarray, ...]:
        neighbors, rows = block.load(max(ks)), block.queries
        ballots = cast(neighbors)
        seeds, pairs = ballots.seeds, ballots.pairs
        sampled = sample[(sample >= rows.start) & (sample < rows.stop)] - rows.start
        return (
            ballots.count(np.ones((1, max(ks))), np.array(ks)).astype(np.int32),
            np.minimum(neighbors.voters[seeds, None], ks).astype(np.int32),
            _first_voters(pairs, neighbors.rows[seeds[pairs], ballots.ranks], len(seeds)),
            neighbors.rows[sampled],
        )

    counted = with_progress(thread_map(count_block, table, folksonomy.threads), len(table))
    received, voters, supporters, neighbors = map(np.concatenate, zip(*counted, strict=True))
    expected = voters[:, -1] * _chance_of_a_vote(folksonomy, queries)
    return Votes(received, voters, expected, supporters, neighbors)


def _chance_of_a_vote(folksonomy: Folksonomy, queries: Queries) -> np.ndarray:
    """For each pair, the chance that a random photo of a random other owner carries its word."""
    tags, asked, owners = folksonomy.tags, queries.asked, folksonomy.rules.owners
    fitted = folksonomy.is_fitted(queries.points)[asked.rows]
    if owners is None:
        carriers = folksonomy.counts(queries)[asked.ids] - folksonomy.own_uses(queries)
        return carriers / np.maximum(tags.photos - fitted, 1)
    sizes = np.bincount(owners)
    uses = pd.Series(1 / sizes[owners[tags.rows]])

    def total(groups: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        return uses.groupby(groups).sum().reindex(wanted, fill_value=0).to_numpy()

    def with_owner(words: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return words.astype(np.int64) * len(sizes) + owners[rows]

    seeds = queries.points.rows[asked.rows] * fitted
    by_own = total(with_owner(tags.ids, tags.rows), with_owner(asked.ids, seeds)) * fitted
    return (total(tags.ids, asked.ids) - by_own) / np.maximum(np.count_nonzero(sizes) - fitted, 1)


@kernel
def _first_voters(pairs: np.ndarray, voters: np.ndarray, size: int) -> np.ndarray:
    first = np.full((size, len(SUPPORTERS)), -1, np.int32)
    counts = np.zeros(size, np.int64)
    for vote, pair in enumerate(pairs):
        if counts[pair] < len(SUPPORTERS):
            first[pair, counts[pair]] = voters[vote]
            counts[pair] += 1
    return first
