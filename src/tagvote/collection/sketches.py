"""Tiny grey pictures of photos, which tell a copy from a second shot."""

import numpy as np
import pandas as pd

SKETCH_SIDE = 12
# Resizing or recompressing moves a sketch by far less than this share of its contrast, and a
# second shot of the same view by more.
_COPY_TOLERANCE = 0.04
_ROUNDING = 0.6  # grey levels; decides for pictures of little contrast


def are_copies(first: pd.Series, second: pd.Series) -> np.ndarray:
    """Whether two sketches are of one picture, perhaps resized or recompressed."""
    a, b = _as_rows(first), _as_rows(second)
    tolerance = np.maximum(_COPY_TOLERANCE * np.minimum(a.std(axis=1), b.std(axis=1)), _ROUNDING)
    return np.sqrt(np.square(a - b).mean(axis=1)) <= tolerance


def likeness(first: pd.Series, second: pd.Series) -> np.ndarray:
    """The correlation of what is left of two sketches without their rows' and columns' means.

    A change of exposure leaves it near 1, and a shared horizon does not raise it.
    """
    a, b = (_as_rows(s).reshape(-1, SKETCH_SIDE, SKETCH_SIDE) for s in (first, second))
    for sketches in (a, b):
        for axis in (1, 2):
            sketches -= sketches.mean(axis=axis, keepdims=True)
    spreads = np.maximum(a.std(axis=(1, 2)), _ROUNDING) * np.maximum(b.std(axis=(1, 2)), _ROUNDING)
    return (a * b).mean(axis=(1, 2)) / spreads


def _as_rows(sketches: pd.Series) -> np.ndarray:
    rows = np.frombuffer(b"".join(sketches), np.uint8).reshape(-1, SKETCH_SIDE**2)
    return rows.astype(np.float32)
