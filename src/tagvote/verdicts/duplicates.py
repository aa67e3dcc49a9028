"""Groups of copies of one picture: the tags on which they disagree, and those that span splits."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from tagvote.collection.photos import Collection, are_boxes, are_copies, likeness
from tagvote.collection.tags import are_classes
from tagvote.neighbors.points import OwnerRules, Points, Table
from tagvote.parallel import blocks

_NEIGHBORS = 5  # a larger group still joins, through its first members
_NEARLY_THE_SAME = 0.95  # as `likeness` measures it
_TINY = 100  # pixels. An encoder does not know a crop of such a photo again
_SAME_VECTOR = 1 - 0.01**2 / 2  # as a cosine. Without pixels nothing else shows a copy
KINDS = ("identical", "copy", "near copy", "altered copy")


def find_duplicates(
    collection: Collection, queries: np.ndarray, nearest: Table, threads: int = 1
) -> pd.DataFrame:
    """`group`, `row` and `kind`, by group and row. A group's kind is that of its loosest link.

    Groups whose tags disagree come first, and have `differs`. Boxes are not compared.
    """
    photos, whole = collection.photos, ~are_boxes(collection.photos)
    first = photos.index.to_series().groupby(photos["digest"]).transform("first").to_numpy()
    twins = np.flatnonzero((first != photos.index) & (photos["digest"] != "") & whole)
    parts = [np.stack([twins, first[twins], np.zeros_like(twins)])]
    pairs, similarities = _nearest_pairs(queries, nearest, whole)
    if not collection.about["side"]:
        parts.append(np.vstack([pairs, np.ones_like(pairs[0])])[:, similarities >= _SAME_VECTOR])
    else:
        parts += [
            _links(photos, pairs[:, block.start : block.stop])
            for block in blocks(len(pairs.T), 2**14)
        ]
        if "split" in photos or are_classes(collection.index):  # a training set, perhaps augmented
            parts.append(_altered_links(photos, whole, pairs, np.hstack(parts), threads))
    rows, others, kinds = np.hstack(parts)
    groups = _groups(rows, others, len(photos))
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


def leaks(photos: pd.DataFrame, found: pd.DataFrame) -> pd.DataFrame:
    """The groups that lie in several splits, with each photo's `split`."""
    splits = photos.get("split", pd.Series("", photos.index))
    found = found.assign(split=splits.array.take(found["row"].to_numpy(int)))
    found = found[found["split"] != ""]
    return found[found.groupby("group")["split"].transform("nunique") > 1]


def _groups(rows: np.ndarray, others: np.ndarray, photos: int) -> np.ndarray:
    links = coo_array((np.ones(len(rows), bool), (rows, others)), (photos, photos))
    return connected_components(links, directed=False)[1]


def _nearest_pairs(
    queries: np.ndarray, nearest: Table, among: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Two rows, of photos and of their nearest `among` some, and the cosines."""
    pairs, cosines = [np.empty((2, 0), int)], [np.empty(0)]
    for block in nearest:
        neighbors, rows = (
            block.load(4 * _NEIGHBORS),
            queries[block.queries.start : block.queries.stop],
        )
        usable = (neighbors.rows >= 0) & among[neighbors.rows] & among[rows, None]
        places, ranks = np.nonzero(usable & (usable.cumsum(axis=1) <= _NEIGHBORS))
        pairs.append(np.stack([rows[places], neighbors.rows[places, ranks]]))
        cosines.append(neighbors.similarities[places, ranks])
    return np.hstack(pairs), np.concatenate(cosines)


def _links(photos: pd.DataFrame, pairs: np.ndarray) -> np.ndarray:
    """Three rows: a photo, a neighbour that shows its picture, and the place in KINDS."""
    a, b = (photos[["digest", "sketch"]].iloc[side] for side in pairs)
    alike = likeness(a["sketch"], b["sketch"])  # which is 0 for blank pictures
    same = a["digest"].array == b["digest"].array
    kinds = np.select([same, are_copies(a["sketch"], b["sketch"])], [0, 1], 2)
    return np.vstack([pairs, kinds])[:, alike >= _NEARLY_THE_SAME]


def _altered_links(
    photos: pd.DataFrame, whole: np.ndarray, pairs: np.ndarray, known: np.ndarray, threads: int
) -> np.ndarray:
    """As `_links`. A turned photo is often far from its original, but for its poseless vector."""
    # Late, as OpenCV and the compiler are slow to load, and only a run needs them.
    from tagvote.features.alignment import WHOLE, are_altered_copies, crops, poseless_vectors
    from tagvote.neighbors.search import search

    rows = np.flatnonzero(whole)
    is_tiny = photos[["width", "height"]][whole].max(axis=1).median() < _TINY
    parts = (WHOLE, *(crops(0.8, 3) if is_tiny else ()))
    pieces, of_pieces = (
        Points.of(poseless_vectors(photos["sketch"][rows], parts)),
        rows.repeat(len(parts)),
    )
    wholes = pieces[np.arange(len(rows)) * len(parts)]
    table = search(wholes, pieces, _NEIGHBORS, OwnerRules(of_pieces.astype(np.int32)), threads)
    alike = _nearest_pairs(wholes.rows, table, np.ones(len(pieces), bool))[0]
    pairs = np.hstack([pairs, of_pieces[alike]])
    pairs, groups = (
        np.unique(np.hstack([pairs, pairs[::-1]]), axis=1),
        _groups(known[0], known[1], len(photos)),
    )
    pairs = pairs[:, groups[pairs[0]] != groups[pairs[1]]]
    pairs = pairs[:, are_altered_copies(photos, pairs[0], pairs[1], threads)]
    return np.vstack([pairs, np.full(len(pairs.T), len(KINDS) - 1)])
