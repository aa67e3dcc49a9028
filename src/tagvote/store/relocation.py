"""Following a project that was moved or copied. What a run stores names files by absolute path."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

import pandas as pd

from tagvote.collection.source import Source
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

    def below(self, paths: pd.Series, roots: Sequence[tuple[str | None, str | None]]) -> pd.Series:
        """Each path under the new name of the first of these folders that holds it."""

        def follow(path: str) -> str:
            for before, after in roots:
                if before and after and f"{path}{os.sep}".startswith(before + os.sep):
                    return after + path[len(before) :]
            return path

        return paths.map(follow)

    def notice_if_left(self, path: str | None) -> None:
        if path and self.was != self.now and self(path) == path and Path(path).exists():
            listener().notice(f"This folder was {self.was} once. Its source is still {path}.")
