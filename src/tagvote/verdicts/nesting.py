"""Words that an owner adds along with narrower ones: a hierarchy's parents, venues, collectives."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from tagvote.collection.tags import TagIndex, normalize

_NEARLY_ALL = 0.9
_MOST_OF_PARENT = 0.75  # a larger part is another word for the same thing
_FEWEST_PHOTOS = 6  # of a parent
_MOST_TAGS = 200  # a photo with more says nothing of how words nest, and its pairs are many


def find_parents(tags: TagIndex, branches: Sequence[Sequence[str]] = ()) -> sparse.csr_array:
    """Words × words, where the second is a parent of the first.

    A word nests in another that is on nearly all of its photos. The other is a parent if nearly
    all of its own photos have such a word, or if one of the hierarchy's `branches` says so.
    """
    carried = _as_matrix(tags)[np.diff(tags.starts) <= _MOST_TAGS]
    counts = carried.sum(axis=0)
    both = ((carried * (counts > 1)).T @ carried.multiply(counts >= _FEWEST_PHOTOS)).tocoo()
    inner, outer = counts[both.row], counts[both.col]
    both.data = (both.data >= _NEARLY_ALL * inner) & (inner <= _MOST_OF_PARENT * outer)
    covered = ((carried @ both).multiply(carried) > 0).sum(axis=0)
    stated = [
        normalize(level)
        for levels in branches
        for depth, child in enumerate(levels)
        for parent in levels[:depth]
        for level in (child, parent)
    ]
    links = tags.words.get_indexer(stated).reshape(-1, 2)  # type: ignore[arg-type]
    links = links[(links >= 0).all(axis=1) & (links[:, 0] != links[:, 1])]
    filed = sparse.coo_array((np.ones(len(links)), tuple(links.T)), both.shape)
    return sparse.csr_array(both.multiply(covered >= _NEARLY_ALL * counts) + filed > 0)


def implied(tags: TagIndex, parents: sparse.csr_array) -> np.ndarray:
    """For each pair, whether its photo has a child of its word. `tags` may have further words."""
    above = (_as_matrix(tags)[:, : parents.shape[0]] @ parents).tocoo()
    words = np.int64(len(tags.words))
    return np.isin(tags.rows * words + tags.ids, above.row * words + above.col)


def _as_matrix(tags: TagIndex) -> sparse.csr_array:
    ones = np.ones(len(tags.ids), np.float32)
    return sparse.csr_array((ones, tags.ids.copy(), tags.starts), (tags.photos, len(tags.words)))
