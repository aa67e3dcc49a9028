"""The `yolo` reader: a photo's tags are the classes of the boxes in its text file.

The source's `path` is the set's folder, its folder of labels, or its file of class names.
"""

import os
import re
import shutil
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path

import pandas as pd

from tagvote.collection.boxes import Box, new_class
from tagvote.collection.edits import SetEdits, after_renames
from tagvote.collection.listing import Listing
from tagvote.collection.source import Outline, Source, Watched
from tagvote.collection.tags import normalize
from tagvote.errors import InputError
from tagvote.formats.files import new_folder, within
from tagvote.formats.photo_files import list_files
from tagvote.formats.yolo import (
    YAML_SUFFIXES,
    ClassNames,
    has_boxes,
    outdated_cache,
    read_boxes,
    renumbered,
    without_path,
    without_photos,
)
from tagvote.readers.training_sets import (
    Skipped,
    as_pairs,
    listing_of,
    photos_among,
    require_outside,
    survey_of,
    unmade_edits,
)

_LISTS_OF_NAMES = ("classes.txt", "labels.txt", "_darknet.labels")
_LISTS_OF_PHOTOS = ("*.txt", "*.data")  # Darknet's obj.data names the others


@dataclass(frozen=True)
class YoloSet:
    """`labels` has the file of each photo that has one. The first of `lists` names the classes."""

    root: Path
    photos: list[str]
    skipped: Skipped
    labels: dict[str, Path]
    lists: list[ClassNames]

    @cached_property
    def boxes(self) -> list[Box]:
        """A box is named by its line."""
        boxes, are_poses = [], any("kpt_shape" in each.text for each in self.lists)
        for photo, path in self.labels.items():
            shown = os.path.relpath(path, self.root)
            for line, (number, crop) in read_boxes(path, shown, are_poses).items():
                if self.lists and number not in self.lists[0].names:
                    raise InputError(
                        f"{shown}, line {line}: {self.lists[0].path.name} has no class {number}. "
                        "Classes count from 0."
                    )
                boxes.append((photo, str(line), self.name(number), crop))
        if 2 * sum(float(crop.split()[2]) > 2 for *_, crop in boxes) > len(boxes):
            raise InputError(
                f"Most boxes in {self.root} lie outside their photos. YOLO's coordinates are "
                "shares of a photo's sides, from 0 to 1, and these look like pixels."
            )
        return boxes

    @property
    def pairs(self) -> list[tuple[str, str]]:
        return [(photo, name) for photo, _, name, _ in self.boxes]

    def name(self, number: int) -> str:
        return self.lists[0].names[number] if self.lists else str(number)


def recognizes(folder: Path) -> bool:
    """As Ultralytics, Label Studio and Roboflow lay a set out, or CVAT, labelImg and Darknet."""
    lists = [path for place in (folder, *sorted(folder.glob("*/"))) for path in _lists_in(place)]
    places = ("", "*/", "labels/*/", "*/labels/")
    # An empty file is a background, as most of a set's may be.
    filled = (filter(_has_text, folder.glob(f"{place}*.txt")) for place in places)
    texts = (path for paths in filled for path in islice(paths, 20))
    return bool(lists) and any(map(has_boxes, texts))


def _has_text(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def watched(source: Source) -> Watched:
    root, given = _places(source)
    paths = [root, given, *_labels_beside(root), *_lists_around(root, given)]
    return Watched(tuple(dict.fromkeys([*paths, *map(Path, filter(None, [source.embeddings]))])))


def survey(source: Source) -> Outline:
    return survey_of(source, len(scan(source).photos))


def read(source: Source) -> Listing:
    found = scan(source)
    named = f"named in {found.lists[0].path.name}" if found.lists else "which no file names"
    note = f"A photo's tags are the classes of its boxes, {named}."
    paths = [f"{found.root / photo}" for photo in found.photos]
    listing = listing_of(
        source, found.photos, paths, found.pairs, note, found.skipped, boxes=found.boxes
    )
    return replace(
        listing,
        classes=[name for each in found.lists[:1] for _, name in sorted(each.names.items())],
    )


def forms(source: Source) -> tuple[str, ...]:
    return ("",)


def current_tags(source: Source) -> pd.DataFrame:
    found = scan(source)
    return as_pairs(found.photos, found.pairs, found.boxes)


def write(source: Source, out: Path, edits: SetEdits) -> str:
    found = scan(source)
    used = sorted({int(name) for _, name in found.pairs if not found.lists})
    before = found.lists[0].names if found.lists else {number: str(number) for number in used}
    names, into = after_renames(before, edits.renames)
    if not found.lists and any(name != before[number] for number, name in names.items()):
        raise InputError(
            "A class cannot be renamed, as no file names the classes. List them in classes.txt."
        )
    by_line = _new_numbers(found, edits, names)
    # A photo without a label file would be a background, so to leave one out takes a whole copy.
    photos = [found.root / p for p in found.photos if edits.dropped and p not in edits.dropped]
    files = [*found.labels.values(), *photos, *(each.path for each in found.lists)]
    top = Path(os.path.commonpath([file.parent for file in files]))
    top = found.root if top.is_relative_to(found.root) else top
    if photos:
        require_outside(out, source)
    with new_folder(out) as folder:
        for photo, file in found.labels.items():
            if photo not in edits.dropped:
                labels = renumbered(file.read_bytes(), into, by_line.get(photo, {}))
                within(folder, file.relative_to(top)).write_bytes(labels)
        for each in found.lists:
            within(folder, each.path.relative_to(top)).write_bytes(each.renamed(names).encode())
        if photos:
            _complete_copy(found, edits.dropped, top, folder, out.resolve())
        caches = (
            {file.parent.with_suffix(".cache") for file in found.labels.values()}
            if into or by_line
            else ()
        )
        for cache in (each for each in caches if each.exists() and each.is_relative_to(top)):
            within(folder, cache.relative_to(top)).write_bytes(outdated_cache())
    said = f"Wrote the labels into {out}. To use them, copy them over those in {top}."
    if photos:
        said = f"Wrote the set into {out}, with the photos that stay. Train from there."
    if merged := ", ".join(before[number] for number in into):
        said += f" So that no class changes its number, these stay without boxes: {merged}."
    return said + unmade_edits(edits, found.pairs)


def _complete_copy(
    found: YoloSet, dropped: Collection[str], top: Path, folder: Path, out: Path
) -> None:
    """Add the photos and their lists. Nothing may lead back to the set in `top`, with its leaks."""
    photos, labels = set(found.photos), set(found.labels.values())
    for file in (found.root / photo for photo in photos.difference(dropped)):
        shutil.copy2(file, within(folder, file.relative_to(top)))
    names = {each.path for each in found.lists}
    lists = (file for pattern in _LISTS_OF_PHOTOS for file in top.glob(pattern) if file.is_file())
    for file in names.union(lists) - labels:
        copy = within(folder, file.relative_to(top))
        data = (copy if file in names else file).read_bytes()
        if file.suffix.lower() in YAML_SUFFIXES:
            data = without_path(data.decode(), file.parent).encode()
        elif file not in names:
            data = without_photos(data, photos, dropped)
        copy.write_bytes(data.replace(os.fsencode(f"{top}{os.sep}"), os.fsencode(f"{out}{os.sep}")))


def _new_numbers(
    found: YoloSet, edits: SetEdits, names: dict[int, str]
) -> dict[str, dict[int, int | None]]:
    """By photo and line, for the boxes that a person changed. None deletes one."""
    numbers = {normalize(name): number for number, name in reversed(names.items())}
    by_line: dict[str, dict[int, int | None]] = defaultdict(dict)
    for photo, line, *_ in found.boxes:
        if (name := new_class(edits, photo, line)) is None:
            continue
        number = int(name) if name.isdecimal() and not found.lists else numbers.get(normalize(name))
        if name and number is None:
            where = found.lists[0].path.name if found.lists else "a classes.txt"
            raise InputError(
                f"Box {line} of {photo} is to become {name!r}, but the set has no such class. "
                f"Add it at the end of the names in {where}, or mark the box again."
            )
        by_line[photo][int(line)] = number
    return by_line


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
