"""The `yolo` reader: a photo's tags are the classes of the boxes in its text file.

The source's `path` is the set's folder, its folder of labels, or its file of class names.
"""

import os
import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import pandas as pd

from tagvote.collection.edits import SetEdits, after_renames
from tagvote.collection.listing import Listing
from tagvote.collection.source import Outline, Source, Watched
from tagvote.errors import InputError
from tagvote.formats.files import new_folder, within
from tagvote.formats.photo_files import list_files
from tagvote.formats.yolo import (
    YAML_SUFFIXES,
    ClassNames,
    has_boxes,
    outdated_cache,
    read_classes,
    renumbered,
)
from tagvote.readers.training_sets import (
    Skipped,
    as_pairs,
    list_boxes,
    listing_of,
    photos_among,
    survey_of,
)

_LISTS_OF_NAMES = ("classes.txt", "labels.txt", "_darknet.labels")


@dataclass(frozen=True)
class YoloSet:
    """`labels` has the file of each photo that has one. The first of `lists` names the classes."""

    root: Path
    photos: list[str]
    skipped: Skipped
    labels: dict[str, Path]
    lists: list[ClassNames]

    def boxes(self) -> list[tuple[str, int, int]]:
        """The photo, line and class of each."""
        boxes = []
        for photo, path in self.labels.items():
            shown = os.path.relpath(path, self.root)
            for line, number in read_classes(path, shown).items():
                if self.lists and number not in self.lists[0].names:
                    raise InputError(
                        f"{shown}, line {line}: {self.lists[0].path.name} has no class {number}. "
                        "Classes count from 0."
                    )
                boxes.append((photo, line, number))
        return boxes

    def name(self, number: int) -> str:
        return self.lists[0].names[number] if self.lists else str(number)


def recognizes(folder: Path) -> bool:
    """As Ultralytics, Label Studio and Roboflow lay a set out, or CVAT, labelImg and Darknet."""
    lists = [path for place in (folder, *sorted(folder.glob("*/"))) for path in _lists_in(place)]
    places = ("", "*/", "labels/*/", "*/labels/")
    texts = (path for place in places for path in islice(folder.glob(f"{place}*.txt"), 20))
    return bool(lists) and any(map(has_boxes, texts))


def watched(source: Source) -> Watched:
    root, given = _places(source)
    paths = [root, given, *_labels_beside(root), *_lists_around(root, given)]
    return Watched(tuple(dict.fromkeys([*paths, *map(Path, filter(None, [source.embeddings]))])))


def survey(source: Source) -> Outline:
    return survey_of(source, len(scan(source).photos))


def read(source: Source) -> Listing:
    found = scan(source)
    pairs = [(photo, found.name(number)) for photo, _, number in found.boxes()]
    named = f"named in {found.lists[0].path.name}" if found.lists else "which no file names"
    note = (
        f"A photo's tags are the classes of its boxes, {named}. Whole photos are judged, not "
        "boxes, so a small object may look wrong."
    )
    paths = [f"{found.root / photo}" for photo in found.photos]
    return listing_of(source, found.photos, paths, pairs, note, found.skipped)


def forms(source: Source) -> tuple[str, ...]:
    return ("",)


def current_tags(source: Source) -> pd.DataFrame:
    found = scan(source)
    return as_pairs(found.photos, ((photo, found.name(n)) for photo, _, n in found.boxes()))


def write(source: Source, out: Path, edits: SetEdits) -> str:
    found = scan(source)
    boxes = found.boxes()
    before = (
        found.lists[0].names if found.lists else {n: str(n) for n in sorted({b[2] for b in boxes})}
    )
    names, into = after_renames(before, edits.renames)
    if not found.lists and any(name != before[number] for number, name in names.items()):
        raise InputError(
            "A class cannot be renamed, as no file names the classes. List them in classes.txt."
        )
    files = [*found.labels.values(), *(each.path for each in found.lists)]
    top = Path(os.path.commonpath([file.parent for file in files]))
    top = found.root if top.is_relative_to(found.root) else top
    with new_folder(out) as folder:
        for file in found.labels.values():
            within(folder, file.relative_to(top)).write_bytes(renumbered(file.read_bytes(), into))
        for each in found.lists:
            within(folder, each.path.relative_to(top)).write_bytes(each.renamed(names).encode())
        caches = (
            {file.parent.with_suffix(".cache") for file in found.labels.values()} if into else ()
        )
        for cache in (each for each in caches if each.exists() and each.is_relative_to(top)):
            within(folder, cache.relative_to(top)).write_bytes(outdated_cache())
    said = f"Wrote the labels into {out}. To use them, copy them over those in {top}."
    if merged := ", ".join(before[number] for number in into):
        said += f" So that no class changes its number, these stay without boxes: {merged}."
    return said + list_boxes(out, edits, ((p, found.name(n), line) for p, line, n in boxes))


def scan(source: Source) -> YoloSet:
    root, given = _places(source)
    names = list_files(root, source.ignore)
    photos, skipped = photos_among(names, root)
    labels = {photo: path for photo in photos if (path := _label_file(root, given, photo))}
    if not labels:
        raise InputError(
            f"None of the {len(photos):,} photos in {root} has a YOLO label file, which for "
            "images/a.jpg is labels/a.txt or images/a.txt. Name their folder with --tags."
        )
    # Beside labelled photos, one without a file is a background. Elsewhere it is a plot.
    labelled = {photo.rpartition("/")[0] for photo in labels}
    outside = {photo for photo in photos if photo.rpartition("/")[0] not in labelled}
    skipped += [(photo, "no photo in its folder has a label file") for photo in outside]
    nearby = sorted({path.parent for path in labels.values()})
    files = [*_lists_around(root, given), *(f for folder in nearby for f in _lists_in(folder))]
    lists = _agreeing([path for path in dict.fromkeys(files) if path not in labels.values()], given)
    return YoloSet(root, [p for p in photos if p not in outside], skipped, labels, lists)


def _places(source: Source) -> tuple[Path, Path]:
    """The photos' folder, and the source's path."""
    given = Path(str(source.path))
    return Path(source.images or (given if given.is_dir() else given.parent)), given


def _labels_beside(folder: Path) -> list[Path]:
    """As Ultralytics finds them: the last `images` in the path becomes `labels`."""
    before, images, after = f"{folder.as_posix()}/".rpartition("/images/")
    return [Path(before or "/", "labels", after)] if images else []


def _label_file(root: Path, given: Path, photo: str) -> Path | None:
    name = Path(photo).with_suffix(".txt")
    folders = [*_labels_beside(root / name.parent), root / "labels" / name.parent]
    if given != root and given.is_dir():
        below = name.parent.parts[name.parts[0] == "images" :]
        folders = [given / name.parent, given.joinpath(*below), *folders]
    files = (folder / name.name for folder in [*folders, root / name.parent])
    return next(filter(Path.is_file, files), None)


def _lists_around(root: Path, given: Path) -> list[Path]:
    has_labels = any(map(Path.is_dir, _labels_beside(root)))
    above = [Path(f"{root.as_posix()}/".rpartition("/images/")[0])] if has_labels else []
    folders = [root, *above, *([given, given.parent] if given != root and given.is_dir() else [])]
    return [given] * given.is_file() + [path for folder in folders for path in _lists_in(folder)]


def _lists_in(folder: Path) -> list[Path]:
    """YAML comes first."""
    patterns = (*(f"*{suffix}" for suffix in YAML_SUFFIXES), "*.names", *_LISTS_OF_NAMES)
    found = (path for pattern in patterns for path in sorted(folder.glob(pattern)))
    return list(filter(_is_list_of_names, found))


def _is_list_of_names(path: Path) -> bool:
    if path.name.startswith(".") or not path.is_file():
        return False
    if path.suffix.lower() in YAML_SUFFIXES:
        return re.search(rb"(?:^|[\r\n\xbf])[\"']?names[\"' ]*:", path.read_bytes()) is not None
    return path.suffix == ".names" or path.name in _LISTS_OF_NAMES


def _agreeing(files: list[Path], given: Path) -> list[ClassNames]:
    """The lists that are copies of the given one or, if none was given, of each other."""
    lists = list(map(ClassNames.read, files))
    if lists and not any(each.names for each in lists[: 1 if given.is_file() else None]):
        raise InputError(
            f"{lists[0].path.name} names no classes. List them, in YAML under `names`."
        )
    lists = [each for each in lists if each.names]
    others = [each for each in lists if each.names != lists[0].names]
    if others and not given.is_file():
        raise InputError(
            f"{lists[0].path} and {others[0].path} name the classes differently. Give the right "
            "one with --tags."
        )
    return [each for each in lists if each not in others]
