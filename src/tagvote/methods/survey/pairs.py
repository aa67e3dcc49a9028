"""Joining lists of (row, column) pairs without a loop."""

from typing import Self

import numpy as np

from tagvote.collection.tags import TagIndex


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
