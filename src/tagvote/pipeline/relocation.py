"""Following a project that was moved or copied. What a run stores names files by absolute path."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TypeVar

import pandas as pd

from tagvote.collection.source import Source
from tagvote.pipeline.options import Recipe
from tagvote.progress import listener

Place = TypeVar("Place", str, str | None)

_SAMPLE = 50


@dataclass(frozen=True)
class Move:
    """An output folder's two places. What lies beside it now as it did then has come along."""

    was: str
    now: str
    photos: Sequence[str] = ()  # their old paths, by which a folder of photos is recognised

    def __call__(self, path: Place) -> Place:
        if not path or self.was == self.now or not Path(path).is_absolute():
            return path
        try:
            beside = os.path.normpath(Path(self.now, os.path.relpath(path, self.was)))
        except ValueError:  # on another drive
            return path
        # Any output folder has a parent, so a folder must show that it holds the photos.
        inside = [photo for photo in self.photos if photo.startswith(path + os.sep)]
        signs = [beside + photo[len(path) :] for photo in inside[:: len(inside) // _SAMPLE + 1]]
        return beside if any(map(os.path.exists, signs or [beside])) else path

    def source(self, source: Source) -> Source:
        moved = {name: self(getattr(source, name)) for name in ("path", "images", "embeddings")}
        return replace(source, **moved, ignore=self(source.ignore))

    def recipe(self, recipe: Recipe) -> Recipe:
        return replace(recipe, source=self.source(recipe.source), model=self(recipe.model))

    def notice_if_left(self, path: str | None) -> None:
        if path and self.was != self.now and self(path) == path and Path(path).exists():
            listener().notice(f"This folder was {self.was} once. Its source is still {path}.")


def relocated(record: pd.DataFrame, folder: Path, by_command: bool) -> pd.DataFrame:
    """The record, with the paths that hold for an output `folder` in this place."""
    old = Source(**record.attrs["source"])
    # Release 0.1 noted the place only as the folder that the command leaves out of a source.
    was = record.attrs.get("folder") or (by_command and old.ignore)
    if not was or was == str(folder):
        return record
    move = Move(was, str(folder), files_in(record))
    new = move.source(old)
    move.notice_if_left(old.images or old.path)
    roots = {a: b for a, b in ((old.images, new.images), (old.path, new.path)) if a and b}

    def follow(path: str) -> str:
        for before, after in roots.items():
            if f"{path}{os.sep}".startswith(before + os.sep):
                return after + path[len(before) :]
        return path

    moved = record.assign(path=record["path"].map(follow), archive=record["archive"].map(follow))
    moved.attrs = record.attrs | {"source": asdict(new), "folder": str(folder)}
    return moved


def files_in(record: pd.DataFrame) -> list[str]:
    return record["archive"].where(record["archive"] != "", record["path"]).unique().tolist()
