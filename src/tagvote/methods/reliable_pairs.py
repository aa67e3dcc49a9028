"""Reliable tags (Kennedy, Slaney and Weinberger): two people gave similar photos the same tag."""

import math

import numpy as np
import pandas as pd

from tagvote.collection.photos import Collection, are_copies
from tagvote.collection.tags import TagIndex
from tagvote.compiled import kernel
from tagvote.neighbors.points import NeighborBlock, Table
from tagvote.parallel import blocks, thread_map
from tagvote.progress import with_progress

NEIGHBORS, RARE_SHARE = 20, 0.00005  # the paper's

_COPY_DISTANCE = 0.01  # without pixels, only all but equal vectors show a copy
_FEWEST_RARE = 10


def rare_limit(photos: int, share: float, count: int | None) -> int:
    """The most photos that a rare tag is on. The floor leaves small collections some."""
    return count or max(math.ceil(share * photos) - 1, _FEWEST_RARE)


def mine_pairs(
    collection: Collection,
    queries: np.ndarray,
    table: Table,
    k: int,
    max_distance: float | None,
    rare: int,
    threads: int,
) -> pd.DataFrame:
    """The columns of `shared_tags`, and `tag`, `tag_photos`, `rare`, `near` (within the distance
    limit), `different_owners`, `copy`, and `reliable`: near, by different owners and no copy."""
    tags = collection.index
    pairs = shared_tags(tags, queries, table, k, threads)
    words = tags.ids[pairs["pair"]]
    pairs = pairs.assign(
        tag=tags.words[words],
        tag_photos=tags.counts[words],
        rare=tags.counts[words] <= rare,
        near=pairs["distance"] <= (np.inf if max_distance is None else max_distance),
        different_owners=by_different_owners(pairs, collection.owners),
        copy=_copies(collection, pairs),
    )
    return pairs.assign(reliable=pairs["near"] & pairs["different_owners"] & ~pairs["copy"])


def rarest_first(pairs: pd.DataFrame) -> pd.DataFrame:
    """Each reliable pair of photos once, under the rarest tag that they share."""
    reliable = pairs[pairs["reliable"]]
    ordered = reliable.sort_values(["tag_photos", "distance", "tag", "row", "neighbor"])
    return ordered[~photo_pair_ids(ordered).duplicated()].reset_index(drop=True)


def photo_pair_ids(pairs: pd.DataFrame) -> pd.Series:
    """One number for the two photos, whichever of them was the query."""
    ends = pairs["row"].to_numpy(np.int64), pairs["neighbor"].to_numpy(np.int64)
    return pd.Series(np.minimum(*ends) << 32 | np.maximum(*ends), pairs.index)


def _copies(collection: Collection, pairs: pd.DataFrame) -> np.ndarray:
    if not collection.about["side"]:
        return (pairs["distance"] <= _COPY_DISTANCE).to_numpy()
    sketches = collection.photos["sketch"]
    parts = (pairs.iloc[block.start : block.stop] for block in blocks(len(pairs), 65536))
    found = (are_copies(sketches[part["row"]], sketches[part["neighbor"]]) for part in parts)
    return np.concatenate([np.empty(0, bool), *found])


def shared_tags(
    tags: TagIndex, queries: np.ndarray, table: Table, k: int, threads: int = 1
) -> pd.DataFrame:
    """Every tag that a query shares with one of its k nearest photos, by query and rank.

    Columns: `row`, `neighbor`, `pair` (the query's place in `tags`), and the Euclidean
    `distance` between the two unit vectors.
    """

    def match_block(block: NeighborBlock) -> tuple[np.ndarray, ...]:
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
