"""The `coco` reader: a photo's tags are the categories of its annotations.

The source's `path` is one file, or a folder with a file for each split.
"""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from tagvote.collection.boxes import Box
from tagvote.collection.edits import SetEdits
from tagvote.collection.listing import Listing
from tagvote.collection.source import Outline, Source, Watched
from tagvote.errors import InputError
from tagvote.formats.coco import Coco
from tagvote.formats.files import new_folder, within, write_text
from tagvote.formats.photo_files import locate
from tagvote.readers.training_sets import as_pairs, listing_of, survey_of, unmade_edits

_SAMPLE = 50
# As Label Studio, Roboflow and CVAT name them.
_USUAL_FILES = (
    "result.json",
    "_annotations.coco.json",
    "*/_annotations.coco.json",
    "annotations/instances_*.json",
)


def recognizes(folder: Path) -> bool:
    for file in _files_in(folder)[:1]:
        with file.open("rb") as opened:
            return re.search(rb'"(images|categories)"\s*:', opened.read(100_000)) is not None
    return False


def watched(source: Source) -> Watched:
    return Watched(tuple(Path(p) for p in (source.path, source.images, source.embeddings) if p))


def photos_beside(path: Path) -> Path:
    return path.parent.parent if path.parent.name.lower() == "annotations" else path.parent


def survey(source: Source) -> Outline:
    images = sum(len(set(coco.images.values())) for _, coco in read_files(source).values())
    return survey_of(source, images, _root(source) is not None)


def read(source: Source) -> Listing:
    root, files, images, paths = _root(source), read_files(source), [], []
    for prefix, (file, coco) in files.items():
        names = list(dict.fromkeys(coco.images.values()))
        images += [prefix + name for name in names]
        paths += (
            locate(names, _folder_of(names, root, file), source.ignore) if root and names else []
        )
    note = "A photo's tags are the categories of its annotations."
    listing = listing_of(source, images, paths, _pairs(files), note, boxes=_boxes(files))
    classes = (name for _, coco in files.values() for name in coco.categories.values())
    return replace(listing, classes=list(dict.fromkeys(classes)))


def forms(source: Source) -> tuple[str, ...]:
    return (".json", "") if len(_files_of(source)) == 1 else ("",)


def current_tags(source: Source) -> pd.DataFrame:
    files = read_files(source)
    images = (prefix + name for prefix, (_, coco) in files.items() for name in coco.images.values())
    return as_pairs(images, _pairs(files), _boxes(files))


def write(source: Source, out: Path, edits: SetEdits) -> str:
    files, given = read_files(source), Path(str(source.path))
    set_ = [(coco, edits.below(prefix)) for prefix, (_, coco) in files.items()]
    texts = {
        file.relative_to(given) if given.is_dir() else Path(file.name): coco.edited(own, set_)
        for (file, _), (coco, own) in zip(files.values(), set_, strict=True)
    }
    if out.suffix.lower() == ".json":
        write_text(out, *texts.values())
    else:
        with new_folder(out) as folder:
            for name, text in texts.items():
                write_text(within(folder, name), text)
    boxed = ((image, name) for image, _, name, _ in _boxes(files))
    return f"Wrote {out}. Your originals are unchanged.{unmade_edits(edits, boxed)}"


def _pairs(files: dict[str, tuple[Path, Coco]]) -> list[tuple[str, str]]:
    return [(p + image, name) for p, (_, coco) in files.items() for image, name, _ in coco.labels()]


def _boxes(files: dict[str, tuple[Path, Coco]]) -> list[Box]:
    return [
        (prefix + image, box, name, coco.crop(image, entry))
        for prefix, (_, coco) in files.items()
        for image, box, name, entry in coco.boxes
    ]


def _files_of(source: Source) -> list[Path]:
    given = Path(str(source.path))
    if not (files := _files_in(given) if given.is_dir() else [given]):
        raise InputError(f"{given} holds no {', '.join(_USUAL_FILES)}. Name the file with --tags.")
    return files


def read_files(source: Source) -> dict[str, tuple[Path, Coco]]:
    """By what goes before the names of their images: the split, if there are several."""
    files = _files_of(source)
    splits = (
        f.stem.partition("_")[2] if f.stem.startswith("instances_") else f.parent.name
        for f in files
    )
    prefixes = [f"{split}/" for split in splits] if len(files) > 1 else [""]
    return {prefix: (file, Coco.read(file)) for prefix, file in zip(prefixes, files, strict=True)}


def _files_in(folder: Path) -> list[Path]:
    return next(filter(None, (sorted(folder.glob(pattern)) for pattern in _USUAL_FILES)), [])


def _root(source: Source) -> Path | None:
    root = Path(source.images or str(source.path))
    return root if root.is_dir() else None


def _folder_of(images: Sequence[str], root: Path, file: Path) -> Path:
    """Of the usual places, the one with most of the photos: val2017/ for instances_val2017.json."""
    starts = [root, *[file.parent] * file.parent.is_relative_to(root)]
    split = file.stem.rpartition("_")[2]
    below = ("", split, f"images/{split}", f"{split}/images", "images", "data")
    sample = images[:: len(images) // _SAMPLE + 1]
    places = [start / name for start in reversed(starts) for name in below]
    counts = [sum(os.path.isfile(place / image) for image in sample) for place in places]  # noqa: PTH113
    return places[counts.index(max(counts))] if any(counts) else root
