"""The collection that every later stage works on, and the tiny pictures that tell copies in it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tagvote.collection.tags import TagIndex, owner_codes, usual_spellings

SKETCH_SIDE = 12
# Resizing or recompressing moves a sketch by far less than this share of its contrast, and a
# second shot of the same view by more.
_COPY_TOLERANCE = 0.04
_ROUNDING = 0.6  # grey levels; decides for pictures of little contrast


@dataclass(frozen=True)
class Collection:
    """The readable photos of a source. A photo's position in `photos` is its `row`.

    photos: the columns of a listing's photos, and `source_row` (the position there), `digest`
        (SHA-256 of the file; "" without pixels), `width`, `height`, `sketch` (see `sketches`).
    tags: `row`, `tag` (normalised), `spelling`, sorted by row.
    skipped: `image`, `reason`.
    about: counts, `owner_basis`, `notes`, `branches` and `caveat`, as `assembly` gives them.
    """

    photos: pd.DataFrame
    tags: pd.DataFrame
    skipped: pd.DataFrame
    about: dict[str, Any]

    def __len__(self) -> int:
        return len(self.photos)

    @cached_property
    def index(self) -> TagIndex:
        return TagIndex.from_table(self.tags, len(self))

    @cached_property
    def spellings(self) -> pd.Series:
        """The usual one of each word, in the order of `index`."""
        return usual_spellings(self.tags).reindex(self.index.words)

    @cached_property
    def owners(self) -> np.ndarray | None:
        """A number per photo, or None if the source names no owners."""
        return known_owners(self.photos["owner"])

    def images(self, rows: np.ndarray | pd.Series) -> np.ndarray:
        return self.photos["image"].to_numpy()[np.asarray(rows, dtype=np.int64)]


def known_owners(owners: pd.Series) -> np.ndarray | None:
    return owner_codes(owners) if (owners != "").any() else None


def are_copies(first: pd.Series, second: pd.Series) -> np.ndarray:
    """Whether two sketches are of one picture, perhaps resized or recompressed."""
    a, b = _as_rows(first), _as_rows(second)
    tolerance = np.maximum(_COPY_TOLERANCE * np.minimum(a.std(axis=1), b.std(axis=1)), _ROUNDING)
    return np.sqrt(np.square(a - b).mean(axis=1)) <= tolerance


def likeness(first: pd.Series, second: pd.Series) -> np.ndarray:
    """The correlation of what is left of two sketches without their rows' and columns' means.

    A change of exposure leaves it near 1, and a shared horizon does not raise it.
    """
    a, b = as_squares(first), as_squares(second)
    for sketches in (a, b):
        for axis in (1, 2):
            sketches -= sketches.mean(axis=axis, keepdims=True)
    spreads = np.maximum(a.std(axis=(1, 2)), _ROUNDING) * np.maximum(b.std(axis=(1, 2)), _ROUNDING)
    return (a * b).mean(axis=(1, 2)) / spreads


def as_squares(sketches: pd.Series) -> np.ndarray:
    return _as_rows(sketches).reshape(-1, SKETCH_SIDE, SKETCH_SIDE)


def _as_rows(sketches: pd.Series) -> np.ndarray:
    rows = np.frombuffer(b"".join(sketches), np.uint8).reshape(-1, SKETCH_SIDE**2)
    return rows.astype(np.float32)


def are_private(photos: pd.DataFrame) -> np.ndarray:
    """Which must stay out of whatever is made for sending to others."""
    return photos["private"].to_numpy(bool) if "private" in photos else np.zeros(len(photos), bool)


def are_boxes(photos: pd.DataFrame) -> np.ndarray:
    return (photos["box"] != "").to_numpy() if "box" in photos else np.zeros(len(photos), bool)
