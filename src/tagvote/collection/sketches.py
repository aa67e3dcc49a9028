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
    a, b = (
        np.frombuffer(b"".join(sketches), np.uint8).reshape(-1, SKETCH_SIDE**2).astype(np.float32)
        for sketches in (first, second)
    )
    tolerance = np.maximum(_COPY_TOLERANCE * np.minimum(a.std(axis=1), b.std(axis=1)), _ROUNDING)
    return np.sqrt(np.square(a - b).mean(axis=1)) <= tolerance
