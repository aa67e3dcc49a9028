"""What a run leaves for all that follows: its photos and tags, and the evidence on each tag."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from tagvote.collection.marks import Answers, Copies, Marks, PhotoFinder, PutBack
from tagvote.collection.source import Source
from tagvote.collection.tags import TagIndex, are_classes
from tagvote.errors import require_known_format
from tagvote.formats.bundles import read_bundle, write_bundle
from tagvote.store.relocation import Move
from tagvote.verdicts.deciding import Decision, Evidence, decide
from tagvote.verdicts.names import Goal
from tagvote.words.protection import matching

FORMAT = 1
VECTORS_FORMAT = 2


@dataclass(frozen=True)
class Results:
    """photos: `image`, `digest`, `picture`, `archive` and `path`. With a user's own vectors also
        `vector_row`, and `vector`, a hash of that row. A set may have `split`, `box` and `crop`.
    tags: `row`, `tag`, `spelling`, and the `verdict` of tags.csv, to tell what a rerun changes.
    judgements: those from files. about: the collection's facts. page: the layout of its data.
    folder: where the output folder was, or "" if the source is not named by an absolute path.
    """

    source: Source
    photos: pd.DataFrame
    tags: pd.DataFrame
    evidence: Evidence
    goal: Goal
    judgements: Answers | None
    about: dict[str, Any]
    page: dict[str, Any]
    folder: str
    copies: Copies = field(default_factory=list)
    put_back: PutBack = ()

    @cached_property
    def finder(self) -> PhotoFinder:
        return PhotoFinder(self.photos, self.copies)

    @cached_property
    def words(self) -> pd.Index:
        return pd.Index(self.tags["tag"].unique()).sort_values()

    @cached_property
    def has_classes(self) -> bool:
        """Keywords in photos never compete, though each photo may happen to have one."""
        in_photos = self.source.tags_are_in_photos
        return not in_photos and are_classes(TagIndex.from_table(self.tags, len(self.photos)))

    @property
    def branches(self) -> list[list[str]]:
        return self.about["branches"]

    def decide(self, marks: Marks, protected: Sequence[str]) -> Decision:
        """`protected` are the lines of the owner's list."""
        spared = matching(self.words, [*protected, *marks.protected], self.branches)
        return decide(self.evidence, marks.on(self.tags), self.goal, self.words.isin(spared))

    def moved_to(self, folder: Path) -> Self:
        """With the paths that hold for an output folder in this place."""
        if self.folder in ("", str(folder)):
            return self
        move = Move(self.folder, str(folder), self.files)
        source = move.source(self.source)
        move.notice_if_left(self.source.root)
        roots = [(self.source.images, source.images), (self.source.path, source.path)]
        paths = {name: move.below(self.photos[name], roots) for name in ("path", "archive")}
        return replace(self, source=source, photos=self.photos.assign(**paths), folder=str(folder))

    @property
    def files(self) -> list[str]:
        archives = self.photos["archive"]
        return archives.where(archives != "", self.photos["path"]).unique().tolist()


@dataclass(frozen=True)
class PhotoVectors:
    """Each photo's vector among those of the `encoder`'s texts, which is "" if none knows words.

    meanings: of the run's words, in sorted order.
    """

    encoder: str
    images: pd.Series
    vectors: np.ndarray
    meanings: np.ndarray | None


def write_results(path: Path, results: Results) -> None:
    judgements = results.judgements
    about = {
        name: getattr(results, name) for name in ("about", "page", "folder", "copies", "put_back")
    }
    about |= {"format": FORMAT, "source": asdict(results.source), "goal": asdict(results.goal)}
    frames = {"photos": results.photos, "tags": results.tags, **vars(results.evidence)}
    write_bundle(path, {"about": about, "judgements": judgements and judgements.rows, **frames})


def read_results(path: Path) -> Results:
    stored = read_bundle(path, "a run's results")
    about, rows = stored["about"], stored["judgements"]
    require_known_format(about.pop("format"), FORMAT, path)
    return Results(
        Source(**about.pop("source")),
        stored["photos"],
        stored["tags"],
        Evidence(stored["pairs"], stored["nulls"], stored.get("rate_is_assumed", False)),
        Goal(**about.pop("goal")),
        None if rows is None else Answers(rows, ""),
        **about,
    )


def write_vectors(path: Path, photos: PhotoVectors) -> None:
    about = {"format": VECTORS_FORMAT, "encoder": photos.encoder}
    arrays = {"vectors": np.asarray(photos.vectors), "meanings": photos.meanings}
    write_bundle(path, {"about": about, "images": photos.images.to_frame("image"), **arrays})


def read_vectors(path: Path) -> PhotoVectors:
    stored = read_bundle(path, "a run's vectors")
    require_known_format(stored["about"]["format"], VECTORS_FORMAT, path)
    encoder, images = stored["about"]["encoder"], stored["images"]["image"]
    return PhotoVectors(encoder, images, stored["vectors"], stored.get("meanings"))
