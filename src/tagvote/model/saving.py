"""A caller's photos and tags under their own names, and a model of them as one file."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from tagvote.collection.tags import usual_spellings
from tagvote.errors import InputError
from tagvote.formats.bundles import Bundle, read_bundle, within, write_bundle
from tagvote.formats.files import StrPath
from tagvote.neighbors.points import Points

FORMAT = 2
_WHAT = "a saved tagvote model"
_LEARNED = "learned/"


@dataclass(frozen=True)
class Labelled:
    points: Points
    images: pd.Index  # each row's name
    tags: pd.DataFrame  # as `tag_table` gives them
    numeric: bool  # the tags were integers
    owners: np.ndarray | None = None
    columns: list[str] | None = None  # if the vectors were a frame
    predictions: np.ndarray | None = None  # photos × words

    @cached_property
    def spellings(self) -> pd.Series:
        """The usual one of each word, in sorted order."""
        return usual_spellings(self.tags).sort_index()

    def pairs(self) -> pd.DataFrame:
        """`image` and `tag` for every pair."""
        return self.named(self.images, self.tags["row"], self.tags["spelling"])

    def suggestions(self, images: pd.Index, found: pd.DataFrame) -> pd.DataFrame:
        """`image`, `tag` and `score` for words of these tags that were suggested for `images`."""
        spellings = self.spellings.reindex(found["tag"])
        return self.named(images, found["row"], spellings).assign(score=found["score"])

    def named(self, images: pd.Index, rows: pd.Series, spellings: pd.Series) -> pd.DataFrame:
        tags = spellings.reset_index(drop=True)
        return pd.DataFrame(
            {
                "image": images.take(rows.to_numpy(int)).to_flat_index(),
                "tag": tags.astype("int64") if self.numeric else tags,
            }
        )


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
        "predictions": photos.predictions,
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
        photos = Labelled(
            points, images, tags, about["numeric_tags"], owners, columns, stored.get("predictions")
        )
        settings, learned = about["settings"], within(stored, _LEARNED)
        if settings["method"] == "auto-assign":  # which rescaled auto's scores, and is no more
            settings["method"] = "auto"
            learned = {name: part for name, part in learned.items() if name.startswith("judge/")}
        if (meanings := stored["meanings"]) is not None and about["format"] == 1:
            meanings = np.pad(meanings, [(0, 0), (0, 1)], constant_values=np.nan)  # how abstract
        return SavedModel(settings, photos, stored["marks"], learned, meanings)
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
