"""A model as one file: its settings, photos, tags and marks, and all that it has learned."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from tagvote.errors import InputError
from tagvote.formats.bundles import Bundle, read_bundle, within, write_bundle
from tagvote.formats.files import StrPath
from tagvote.model.labelled import Labelled
from tagvote.neighbors.points import Points

FORMAT = 1
_WHAT = "a saved tagvote model"
_LEARNED = "learned/"


@dataclass(frozen=True)
class SavedModel:
    settings: dict[str, Any]  # `method`, `feature` and `k`
    photos: Labelled
    marks: pd.DataFrame
    learned: Bundle
    meanings: np.ndarray | None


def write_model(path: StrPath, model: SavedModel) -> None:
    if Path(path).is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file.")
    photos = model.photos
    bundle = {
        "model": {"format": FORMAT, "settings": model.settings, "numeric_tags": photos.numeric},
        "vectors": photos.points.vectors,
        "images": _as_table(photos.images),
        "tags": photos.tags,
        "owners": photos.owners,
        "columns": photos.columns,
        "marks": model.marks,
        "meanings": model.meanings,
    }
    write_bundle(path, bundle | {_LEARNED + name: part for name, part in model.learned.items()})


def read_model(path: StrPath) -> SavedModel:
    stored = read_bundle(path, _WHAT)
    try:
        about = stored["model"]
        if about["format"] > FORMAT:
            raise InputError(
                f"{Path(path).name} was written by a newer tagvote. Upgrade to load it."
            )
        levels = stored["images"]
        images = pd.MultiIndex.from_frame(levels) if levels.shape[1] > 1 else pd.Index(levels["0"])
        points = Points.of(stored["vectors"])
        tags, owners, columns = stored["tags"], stored["owners"], stored["columns"]
        photos = Labelled(points, images, tags, about["numeric_tags"], owners, columns)
        return SavedModel(
            about["settings"], photos, stored["marks"], within(stored, _LEARNED), stored["meanings"]
        )
    except (KeyError, TypeError) as error:
        raise InputError(f"{Path(path).name} is not {_WHAT}, or it is damaged.") from error


def _as_table(images: pd.Index) -> pd.DataFrame:
    table = images.to_frame(
        index=False, name=[str(n) for n in range(images.nlevels)] if images.nlevels > 1 else "0"
    )
    try:
        pa.Table.from_pandas(table)
    except (pa.ArrowException, OverflowError) as error:
        raise InputError(
            f"The photos' index cannot be saved: it holds {images[0]!r:.60}, and must hold only "
            "strings, only numbers or only dates. Fit on index.astype(str)."
        ) from error
    return table
