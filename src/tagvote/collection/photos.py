"""The collection that every later stage works on."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tagvote.collection.tags import TagIndex, owner_codes, usual_spellings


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
