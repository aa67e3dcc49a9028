"""The `yolo` reader: a photo's tags are the classes of the boxes in its text file.

The source's `path` is the set's folder, its folder of labels, or its file of class names.
"""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from tagvote.collection.listing import Listing
from tagvote.collection.source import Source, Survey, Watched
from tagvote.errors import InputError
from tagvote.formats.photo_files import list_files
from tagvote.formats.yolo import YAML_SUFFIXES, ClassNames, read_classes
from tagvote.readers.training_sets import Skipped, listing_of, photos_among, survey_of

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
    has_labels = (folder / "labels").is_dir() or any(folder.glob("*/labels/"))
    return has_labels and any(map(_is_list_of_names, folder.iterdir()))


def watched(source: Source) -> Watched:
    root, given = _places(source)
    paths = [root, given, *_labels_beside(root), *_lists_around(root, given)]
    return Watched(tuple(dict.fromkeys([*paths, *map(Path, filter(None, [source.embeddings]))])))


def survey(source: Source) -> Survey:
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
