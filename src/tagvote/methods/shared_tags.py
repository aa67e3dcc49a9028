"""Reliable tags (Kennedy, Slaney and Weinberger): two people gave similar photos the same tag."""

import numpy as np
import pandas as pd

from tagvote.collection.tags import TagIndex
from tagvote.compiled import kernel
from tagvote.neighbors.points import Block, Table
from tagvote.parallel import thread_map
from tagvote.progress import with_progress


def shared_tags(
    tags: TagIndex, queries: np.ndarray, table: Table, k: int, threads: int = 1
) -> pd.DataFrame:
    """Every tag that a query shares with one of its k nearest photos, by query and rank.

    Columns: `row`, `neighbor`, `pair` (the query's place in `tags`), and the Euclidean
    `distance` between the two unit vectors.
    """

    def match_block(block: Block) -> tuple[np.ndarray, ...]:
        neighbors = block.load(k)
        seeds = queries[block.queries.start : block.queries.stop].astype(np.int64)
        places, ranks, pairs = _matches(seeds, neighbors.rows, tags.starts, tags.ids).T
        similarities = neighbors.similarities[places, ranks].astype(np.float64)
        distances = np.sqrt(np.maximum(2 - 2 * similarities, 0))
        return seeds[places], neighbors.rows[places, ranks].astype(np.int64), pairs, distances

    matched = with_progress(thread_map(match_block, table, threads), len(table))
    columns = zip(*matched, strict=True)
    names = ("row", "neighbor", "pair", "distance")
    return pd.DataFrame(dict(zip(names, map(np.concatenate, columns), strict=True)))


def by_different_owners(matches: pd.DataFrame, owners: np.ndarray | None) -> np.ndarray:
    """Which matches pass the owner rule. Without owners it cannot be applied, and all do."""
    if owners is None:
        return np.ones(len(matches), bool)
    return owners[matches["row"]] != owners[matches["neighbor"]]


@kernel
def _matches(
    seeds: np.ndarray, neighbors: np.ndarray, starts: np.ndarray, ids: np.ndarray
) -> np.ndarray:
    most = neighbors.shape[1] * (starts[seeds + 1] - starts[seeds]).sum()
    found = np.empty((most, 3), np.int64)
    count = 0
    for place, seed in enumerate(seeds):
        for rank, row in enumerate(neighbors[place]):
            if row < 0:
                break
            for pair in range(starts[seed], starts[seed + 1]):
                for other in range(starts[row], starts[row + 1]):
                    if ids[other] == ids[pair]:
                        found[count, 0], found[count, 1], found[count, 2] = place, rank, pair
                        count += 1
    return found[:count].copy()
