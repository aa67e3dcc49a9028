"""Vectors as small integers, whose float32 products are exact in any order of summation."""

import numpy as np

from tagvote.parallel import blocks

MAX_NORM = 4096  # no partial sum of a dot product then exceeds 2**24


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
