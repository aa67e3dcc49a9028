"""Several features as one, in which each has an equal say."""

from collections.abc import Iterator, Sequence

import numpy as np

from tagvote.features.grid import to_grid, unit_length
from tagvote.parallel import blocks


class _Balance:
    """Puts a feature in a standard form: centred on the collection, and of unit length.

    A feature without negative values, such as a histogram, is replaced by its square root first,
    so that a few large counts do not decide alone.
    """

    def __init__(self, vectors: np.ndarray) -> None:
        self._root = bool(vectors.min() >= 0)
        sums = (
            self._unit(vectors[b.start : b.stop]).sum(axis=0) for b in blocks(len(vectors), 4096)
        )
        self._centre = sum(sums) / len(vectors)

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        present = vectors.any(axis=1, keepdims=True)
        return unit_length((self._unit(vectors) - self._centre) * present)

    def _unit(self, vectors: np.ndarray) -> np.ndarray:
        return unit_length(np.sqrt(vectors, dtype=np.float64) if self._root else vectors)


def fuse(features: Sequence[np.ndarray]) -> Iterator[np.ndarray]:
    """Blocks of grid vectors whose cosine is the mean of the balanced features' cosines."""
    balances = [(_Balance(vectors), vectors) for vectors in features]
    for block in blocks(len(features[0]), 4096):
        rows = slice(block.start, block.stop)
        yield to_grid(np.hstack([balance(vectors[rows]) for balance, vectors in balances]))
