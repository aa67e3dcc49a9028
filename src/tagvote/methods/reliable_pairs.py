"""Kennedy's pairs for a collection, with all that decides whether a pair is a second witness."""

import math

import numpy as np
import pandas as pd

from tagvote.collection.photos import Collection, are_copies
from tagvote.methods.shared_tags import by_different_owners, shared_tags
from tagvote.neighbors.points import Table
from tagvote.parallel import blocks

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
