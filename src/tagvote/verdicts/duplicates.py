"""Groups of copies of one picture, and the tags on which they disagree."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from tagvote.collection.photos import Collection, are_copies, likeness
from tagvote.neighbors.points import NeighborBlock, Table

_NEIGHBORS = 5  # a larger group still joins, through its first members
_NEARLY_THE_SAME = 0.95  # as `likeness` measures it
_SAME_VECTOR = 1 - 0.01**2 / 2  # as a cosine. Without pixels nothing else shows a copy
KINDS = ("identical", "copy", "near copy")


def find_duplicates(collection: Collection, queries: np.ndarray, nearest: Table) -> pd.DataFrame:
    """`group`, `row` and `kind`, by group and row. A group's kind is that of its loosest link.

    Groups whose tags disagree come first, and have `differs`.
    """
    photos = collection.photos
    first = photos.index.to_series().groupby(photos["digest"]).transform("first").to_numpy()
    twins = np.flatnonzero((first != photos.index) & (photos["digest"] != ""))
    parts = [np.stack([twins, first[twins], np.zeros_like(twins)])]
    parts += [_links(collection, queries, block) for block in nearest]
    rows, others, kinds = np.hstack(parts)
    links = coo_array((np.ones(len(rows), bool), (rows, others)), (len(photos),) * 2)
    groups = connected_components(links, directed=False)[1]
    loosest = pd.Series(kinds).groupby(groups[rows]).max()
    members = np.flatnonzero(np.isin(groups, loosest.index))
    found = pd.DataFrame({"group": groups[members], "row": members})
    found["kind"] = np.array(KINDS)[loosest[found["group"]].to_numpy(int)]
    found["differs"] = found["group"].isin(disputed(collection, found)["group"])
    found = found.sort_values(["differs", "group", "row"], ascending=[False, True, True])
    return found.assign(group=pd.factorize(found["group"])[0] + 1).reset_index(drop=True)


def disputed(collection: Collection, found: pd.DataFrame) -> pd.DataFrame:
    """`group`, `row`, `tag` and `spelling` of the tags that only some photos of a group have."""
    tags = found[["group", "row"]].merge(collection.tags, on="row")
    sizes = tags["group"].map(found.groupby("group").size())
    return tags[tags.groupby(["group", "tag"])["row"].transform("size") < sizes]


def _links(collection: Collection, queries: np.ndarray, block: NeighborBlock) -> np.ndarray:
    """Three rows: a photo, a neighbour that shows its picture, and the place in KINDS."""
    neighbors = block.load(_NEIGHBORS)
    places, ranks = np.nonzero(neighbors.rows >= 0)
    rows, others = queries[block.queries.start + places], neighbors.rows[places, ranks]
    if not collection.about["side"]:
        near = neighbors.similarities[places, ranks] >= _SAME_VECTOR
        return np.stack([rows, others, np.ones_like(rows)])[:, near]
    a, b = (collection.photos[["digest", "sketch"]].iloc[side] for side in (rows, others))
    alike = likeness(a["sketch"], b["sketch"])  # which is 0 for blank pictures
    same = a["digest"].array == b["digest"].array
    kinds = np.select([same, are_copies(a["sketch"], b["sketch"])], [0, 1], 2)
    return np.stack([rows, others, kinds])[:, alike >= _NEARLY_THE_SAME]
