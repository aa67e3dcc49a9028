"""Vectors as small integers, whose float32 products are exact: rounded, joined, or a user's own."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from tagvote.errors import InputError
from tagvote.formats.embeddings import open_embeddings
from tagvote.formats.files import StrPath
from tagvote.parallel import blocks
from tagvote.progress import listener

MAX_NORM = 4096  # no partial sum of a dot product then exceeds 2**24
_BLOCK_VALUES = 2**23


def to_grid(vectors: np.ndarray) -> np.ndarray:
    """Keep integer rows of norm up to 4096, and round the direction of any other row."""
    radius = MAX_NORM - np.sqrt(vectors.shape[1]) / 2  # rounding adds at most √D / 2 to the norm
    grid = np.empty(vectors.shape, np.int16)
    for block in blocks(len(vectors), 1024):
        rows = np.array(vectors[block.start : block.stop], np.float64)
        peaks = np.abs(rows).max(axis=1, keepdims=True)
        small = np.where(peaks <= MAX_NORM, rows, np.nan)
        fits = (small == np.rint(small)).all(axis=1) & ((small**2).sum(axis=1) <= MAX_NORM**2)
        # Dividing by the peak first keeps the squares of huge and tiny values finite.
        rows[~fits] = np.rint(unit_length(rows[~fits] / peaks[~fits]) * radius)
        grid[block.start : block.stop] = rows
    return grid


def unit_length(vectors: np.ndarray) -> np.ndarray:
    """Scale rows to length 1. Zero rows stay zero."""
    norms = np.sqrt(np.square(vectors, dtype=np.float64).sum(axis=1, keepdims=True))
    return vectors / np.where(norms > 0, norms, 1)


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


def notice_zero_rows(name: str, filled: np.ndarray) -> None:
    if not filled.any():
        raise InputError(
            f"{name} holds only zeros, which tell nothing of a photo. Compute it again."
        )
    if len(zero := np.flatnonzero(~filled)):
        listener().notice(
            f"{len(zero):,} rows of {name} are all zero, first row {zero[0]}. Their photos have no "
            "neighbours, and their tags stay unknown."
        )


def load_own_vectors(
    path: StrPath, listed: Sequence[str], rows: np.ndarray
) -> Iterator[np.ndarray]:
    """Blocks of grid vectors for these `rows` of the photos that the source `listed`."""
    vectors = open_embeddings(path, listed)
    notice_zero_rows(
        Path(path).name,
        np.concatenate(
            [vectors[block.start : block.stop].any(axis=1) for block in blocks(len(vectors), 1024)]
        ),
    )
    step = min(_BLOCK_VALUES // vectors.shape[1], 8192)
    return (to_grid(vectors[rows[block]]) for block in blocks(len(rows), step))
