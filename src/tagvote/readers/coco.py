"""The `coco` reader: a photo's tags are the categories of its annotations.

The source's `path` is one file, or a folder with a file for each split.
"""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from tagvote.collection.edits import SetEdits
from tagvote.collection.listing import Listing
from tagvote.collection.source import Outline, Source, Watched
from tagvote.errors import InputError
from tagvote.formats.coco import Coco, is_box
from tagvote.formats.files import new_folder, within, write_text
from tagvote.formats.photo_files import locate
from tagvote.readers.training_sets import as_pairs, list_boxes, listing_of, survey_of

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
    root, images, paths, pairs, has_boxes = _root(source), [], [], [], False
    for prefix, (file, coco) in read_files(source).items():
        names = list(dict.fromkeys(coco.images.values()))
        images += [prefix + name for name in names]
        paths += (
            locate(names, _folder_of(names, root, file), source.ignore) if root and names else []
        )
        for image, name, label in coco.labels():
            pairs.append((prefix + image, name))
            has_boxes |= is_box(label)
    note = "A photo's tags are the categories of its annotations."
    note += " Whole photos are judged, not boxes, so a small object may look wrong." * has_boxes
    return listing_of(source, images, paths, pairs, note)


def forms(source: Source) -> tuple[str, ...]:
    return (".json", "") if len(_files_of(source)) == 1 else ("",)


def current_tags(source: Source) -> pd.DataFrame:
    files = read_files(source).items()
    images = (prefix + name for prefix, (_, coco) in files for name in coco.images.values())
    return as_pairs(
        images, ((p + i, name) for p, (_, coco) in files for i, name, _ in coco.labels())
    )


def write(source: Source, out: Path, edits: SetEdits) -> str:
    files, given, texts, boxes = read_files(source), Path(str(source.path)), {}, []
    for prefix, (file, coco) in files.items():
        name = file.relative_to(given) if given.is_dir() else Path(file.name)
        texts[name] = coco.edited(
            edits.below(prefix).by_image, edits.renames, [c for _, c in files.values()]
        )
        boxes += [
            (prefix + i, n, label.get("id", "?")) for i, n, label in coco.labels() if is_box(label)
        ]
    if out.suffix.lower() == ".json":
        write_text(out, *texts.values())
    else:
        with new_folder(out) as folder:
            for name, text in texts.items():
                write_text(within(folder, name), text)
    return f"Wrote {out}. Your originals are unchanged.{list_boxes(out, edits, boxes)}"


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
