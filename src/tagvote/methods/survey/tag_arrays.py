"""Tags as matrices and as lists of pairs, which are narrowed and joined without a loop."""

from typing import Self

import numpy as np
from scipy import sparse

from tagvote.collection.tags import TagIndex
from tagvote.compiled import kernel


def most_used(tags: TagIndex, most: int = 1500, fewest: int = 10) -> np.ndarray:
    """The ids of words on at least `fewest` photos, most used first and the lower on a tie."""
    words = np.argsort(-tags.counts, kind="stable")[:most]
    return words[tags.counts[words] >= fewest]


def columns_of(ids: np.ndarray, words: np.ndarray) -> np.ndarray:
    """The place of each id among `words`, or -1."""
    columns = np.full(max(ids.max(initial=0), words.max(initial=0)) + 1, -1)
    columns[words] = np.arange(len(words))
    return columns[ids]


def as_matrix(tags: TagIndex) -> sparse.csr_array:
    """Photos × words, with 1 for a tag."""
    ones, shape = np.ones(len(tags.ids), np.int32), (tags.photos, len(tags.words))
    return sparse.csr_array((ones, tags.ids, tags.starts), shape=shape, copy=True)


def only(tags: TagIndex, pairs: np.ndarray) -> TagIndex:
    """The same photos, with the pairs that a mask keeps."""
    return TagIndex(np.r_[0, np.cumsum(pairs)][tags.starts], tags.ids[pairs], tags.words)


def narrowed(tags: TagIndex, words: np.ndarray) -> TagIndex:
    """Only these words, numbered by their places."""
    columns = columns_of(tags.ids, words).astype(np.int32)
    return only(TagIndex(tags.starts, columns, tags.words[words]), columns >= 0)


def votes_for_all(neighbors: np.ndarray, weights: np.ndarray, tags: TagIndex) -> np.ndarray:
    """Photos × words: the summed `weights`, one for each rank, of the neighbours with the word."""
    return _sum_by_word(neighbors, weights, tags.starts, tags.ids, len(tags.words))


@kernel
def _sum_by_word(
    neighbors: np.ndarray, weights: np.ndarray, starts: np.ndarray, ids: np.ndarray, words: int
) -> np.ndarray:
    votes = np.zeros((len(neighbors), words))
    for photo in range(len(neighbors)):
        for rank, row in enumerate(neighbors[photo]):
            if row >= 0:
                for place in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
                    votes[photo, np.uint32(ids[place])] += weights[rank]
    return votes


class PairValues:
    """The sum of the values given for each (row, column), which is 0 for any other."""

    def __init__(self, rows: np.ndarray, columns: np.ndarray, values: np.ndarray) -> None:
        keys, places = np.unique(_keys(rows, columns), return_inverse=True)
        self._keys = np.append(keys, np.iinfo(np.int64).max)
        self._values = np.bincount(places, values, len(self._keys)).astype(float)

    @classmethod
    def of_tags(cls, tags: TagIndex, values: np.ndarray | None = None) -> Self:
        return cls(tags.rows, tags.ids, np.ones(len(tags.ids)) if values is None else values)

    def at(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        keys = _keys(rows, columns)
        places = np.searchsorted(self._keys, keys)
        return np.where(self._keys[places] == keys, self._values[places], 0)


def runs(lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For runs of these lengths laid end to end, each element's run and its place in that."""
    run = np.repeat(np.arange(len(lengths)), lengths)
    return run, np.arange(len(run)) - (np.cumsum(lengths) - lengths)[run]


def beside(asked: TagIndex, carried: TagIndex, pairs: range) -> tuple[np.ndarray, np.ndarray]:
    """Each of those asked pairs with each tag of its photo: the pair, and the tag's word."""
    photos = asked.rows[pairs.start : pairs.stop]
    starts = carried.starts[photos]
    run, places = runs(carried.starts[photos + 1] - starts)
    return pairs.start + run, carried.ids[starts[run] + places]


def _keys(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return rows.astype(np.int64) << 32 | columns
