"""The `coco` reader: a photo's tags are the categories of its annotations."""

import os
from collections.abc import Sequence
from pathlib import Path

from tagvote.collection.listing import Listing
from tagvote.collection.source import Source, Survey, Watched
from tagvote.formats.coco import Coco, is_box
from tagvote.formats.photo_files import locate
from tagvote.readers.training_sets import listing_of, survey_of

_SAMPLE = 50


def watched(source: Source) -> Watched:
    return Watched(tuple(Path(p) for p in (source.path, source.images, source.embeddings) if p))


def photos_beside(path: Path) -> Path:
    return path.parent.parent if path.parent.name.lower() == "annotations" else path.parent


def survey(source: Source) -> Survey:
    images = set(Coco.read(Path(str(source.path))).images.values())
    return survey_of(source, len(images), bool(source.images))


def read(source: Source) -> Listing:
    coco = Coco.read(Path(str(source.path)))
    images, labels = list(dict.fromkeys(coco.images.values())), list(coco.labels())
    paths = None
    if source.images and images:
        paths = locate(images, _folder_of(images, source), source.ignore)
    note = "A photo's tags are the categories of its annotations."
    if any(is_box(label) for *_, label in labels):
        note += " Whole photos are judged, not boxes, so a small object may look wrong."
    return listing_of(source, images, paths, ((image, name) for image, name, _ in labels), note)


def _folder_of(images: Sequence[str], source: Source) -> Path:
    """Of the usual places, the one with most of the photos: val2017/ for instances_val2017.json."""
    root, file = Path(str(source.images)), Path(str(source.path))
    starts = [root, *[file.parent] * file.parent.is_relative_to(root)]
    split = file.stem.rpartition("_")[2]
    below = ("", split, f"images/{split}", f"{split}/images", "images", "data")
    sample = images[:: len(images) // _SAMPLE + 1]
    places = [start / name for start in reversed(starts) for name in below]
    counts = [sum(os.path.isfile(place / image) for image in sample) for place in places]  # noqa: PTH113
    return places[counts.index(max(counts))] if any(counts) else root
