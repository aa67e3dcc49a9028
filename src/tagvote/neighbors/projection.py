"""Very wide vectors made narrower, for work that grows with the cube of the width."""

import hashlib
from functools import cache

import numpy as np

from tagvote.features.grid import to_grid
from tagvote.neighbors.points import Points
from tagvote.parallel import blocks

WIDEST = 3072
NARROW = 2048
_SEED = b"tagvote projection 1"  # saved models depend on it
_BLOCK_VALUES = 2**22


def narrowed(points: Points, width: int) -> Points:
    """Each column is added, with a random sign, to one of `width` columns: a count sketch.

    Cosines are kept to about 1 / √width. The sums are of integers, and depend on no other photo.
    """
    columns = points.vectors.shape[1]
    if columns == width:
        return points
    order, signs = _sketch(columns)
    grid = np.empty((len(points), width), np.int16)
    for block in blocks(len(points), max(_BLOCK_VALUES // columns, 1)):
        rows = slice(block.start, block.stop)
        signed = points.vectors[rows].take(order, axis=1) * signs
        padded = np.pad(signed, ((0, 0), (0, -columns % width)))
        grid[rows] = to_grid(padded.reshape(len(block), -1, width).sum(axis=1))
    return Points(grid, Points.of(grid).norms, points.rows)


def usable_width(points: Points) -> int:
    columns = points.vectors.shape[1]
    return columns if columns <= WIDEST else NARROW


@cache
def _sketch(columns: int) -> tuple[np.ndarray, np.ndarray]:
    """From a hash, since NumPy does not promise the same random numbers in every version."""
    draws = np.frombuffer(hashlib.shake_128(_SEED).digest(8 * columns), "<u8")
    return np.argsort(draws, kind="stable"), np.where(draws % 2, 1, -1).astype(np.int16)
