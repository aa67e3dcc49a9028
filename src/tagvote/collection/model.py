"""The collection that every later stage works on, and its files."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from tagvote.collection.tags import TagIndex, owner_codes
from tagvote.files import StrPath, read_json, write_json, write_parquet

_TABLES = ("photos", "tags", "skipped")


@dataclass(frozen=True)
class Collection:
    """The readable photos of a source. A photo's position in `photos` is its `row`.

    photos: the columns of a listing's photos, and `source_row` (the position there), `digest`
        (SHA-256 of the file; "" without pixels), `width`, `height`, `sketch` (see inspection).
    tags: `row`, `tag` (normalised), `spelling`, sorted by row.
    skipped: `image`, `reason`.
    about: counts, `owner_basis`, `notes` and `caveat`, as `assembly` gives them.
    """

    photos: pd.DataFrame
    tags: pd.DataFrame
    skipped: pd.DataFrame
    about: dict[str, Any]

    @classmethod
    def load(cls, folder: StrPath) -> Self:
        tables = [pd.read_parquet(Path(folder, f"{name}.parquet")) for name in _TABLES]
        return cls(tables[0], tables[1], tables[2], read_json(Path(folder, "about.json")))

    def save(self, folder: StrPath) -> None:
        for name in _TABLES:
            write_parquet(Path(folder, f"{name}.parquet"), getattr(self, name))
        write_json(Path(folder, "about.json"), self.about)

    def __len__(self) -> int:
        return len(self.photos)

    @cached_property
    def index(self) -> TagIndex:
        return TagIndex.from_table(self.tags, len(self))

    @cached_property
    def owners(self) -> np.ndarray | None:
        """A number per photo, or None if the source names no owners."""
        return _known_owners(self.photos["owner"])

    @staticmethod
    def load_owners(folder: StrPath) -> np.ndarray | None:
        """As `owners`, without loading the rest."""
        return _known_owners(
            pd.read_parquet(Path(folder, "photos.parquet"), columns=["owner"])["owner"]
        )

    def images(self, rows: np.ndarray | pd.Series) -> np.ndarray:
        return self.photos["image"].to_numpy()[np.asarray(rows, dtype=np.int64)]


def _known_owners(owners: pd.Series) -> np.ndarray | None:
    return owner_codes(owners) if (owners != "").any() else None
