"""The `nuswide` reader. NUS-WIDE's files join by row, in the order of its image list."""

from pathlib import Path

import pandas as pd

from tagvote.collection.listing import Listing, Truth
from tagvote.collection.owners import choose_owners
from tagvote.collection.source import Outline, Source, Watched
from tagvote.collection.tags import normalize
from tagvote.errors import InputError
from tagvote.formats.embeddings import check_row_count
from tagvote.formats.photo_files import existing_folder
from tagvote.formats.tabular.reading import place, read_text

IMAGE_LIST, TAGS, WORDS = "Imagelist.txt", "All_Tags.txt", "BoW_int.dat"
TRUTH_NAME = "labelled"


def recognizes(folder: Path) -> bool:
    return bool(find(folder, IMAGE_LIST) and find(folder, TAGS))


def watched(source: Source) -> Watched:
    vectors = [source.embeddings] if source.embeddings else bundled_embeddings(source).values()
    others = [Path(path) for path in (_image_folder(source), *vectors) if path]
    lists = [_needed(source, name) for name in (IMAGE_LIST, TAGS)]
    return Watched((*lists, *others), tuple(_label_files(source)))


def survey(source: Source) -> Outline:
    has_pixels = _image_folder(source) is not None
    if not (has_pixels or source.embeddings or bundled_embeddings(source)):
        raise InputError(
            f"{source.path} has neither NUS-WIDE's photos nor {WORDS}. Unpack its low-level "
            "features there, or name the photos' folder as `images`."
        )
    truths = (TRUTH_NAME,) if _label_files(source) else ()
    return Outline(len(_images(source)), has_pixels, has_owners=False, truths=truths)


def read(source: Source) -> Listing:
    images, tag_file = _images(source), _needed(source, TAGS)
    if source.embeddings:
        check_row_count(source.embeddings, len(images))
    pairs = []
    for line, (image, text) in enumerate(zip(images, _rows(tag_file, len(images)), strict=True), 1):
        photo_id, *spellings = text.split() or [""]
        if photo_id not in image:
            raise InputError(
                f"{place(tag_file, line)} is for photo {photo_id}, but that line of {IMAGE_LIST} "
                f"is {image}. Take both files, unsorted, from the same release."
            )
        pairs += [(image, spelling) for spelling in spellings]
    photos = pd.DataFrame({"image": images}, dtype="str")
    return Listing(
        photos.assign(archive="", path=_paths(source, images), owner="", credit=""),
        pd.DataFrame(pairs, columns=["image", "spelling"], dtype="str"),
        notes=(choose_owners(source.owner, {}).note,),
    )


def read_truth(source: Source) -> Truth:
    images, shown = _images(source), []
    for path in _label_files(source):
        concept = normalize(path.stem.removeprefix("Labels_"))
        for row, label in enumerate(map(str.strip, _rows(path, len(images)))):
            if label == "1":
                shown.append((TRUTH_NAME, images[row], concept))
            elif label != "0":
                raise InputError(
                    f"{place(path, row + 1)} is {label!r}, not 0 or 1. Unpack it again."
                )
    return Truth(concepts=pd.DataFrame(shown, columns=["truth", "image", "tag"], dtype="str"))


def bundled_embeddings(source: Source) -> dict[str, Path]:
    """The data set's own bag of SIFT words, if there are no photos to compute features from."""
    words = None if _image_folder(source) else find(existing_folder(source.path), WORDS)
    return {"sift_words": words} if words else {}


def find(root: Path, name: str) -> Path | None:
    """A file or folder of the data set. Archives unpack it at various depths."""
    for depth in range(3):
        if found := sorted(root.glob("*/" * depth + name)):
            return found[0]
    return None


def _needed(source: Source, name: str) -> Path:
    if path := find(existing_folder(source.path), name):
        return path
    raise InputError(f"There is no {name} in {source.path}. Unpack NUS-WIDE's archives there.")


def _label_files(source: Source) -> list[Path]:
    folder = find(existing_folder(source.path), "AllLabels")
    return sorted(folder.glob("Labels_*.txt")) if folder else []


def _image_folder(source: Source) -> Path | None:
    if source.images:
        return existing_folder(source.images)
    usual = (existing_folder(source.path) / name for name in ("Flickr", "images"))
    return next((folder for folder in usual if folder.is_dir()), None)


def _images(source: Source) -> list[str]:
    """Folder and file name, since Flickr ids repeat."""
    path = _needed(source, IMAGE_LIST)
    lines = read_text(path).rstrip().replace("\\", "/").split("\n")
    images = ["/".join(line.strip().split("/")[-2:]) for line in lines]
    if (faulty := pd.Index(images).duplicated() | (pd.Index(images) == "")).any():
        raise InputError(
            f"{place(path, faulty.argmax() + 1)} is blank or a repeat. Unpack it again."
        )
    return images


def _paths(source: Source, images: list[str]) -> list[str]:
    if (folder := _image_folder(source)) is None:
        return [""] * len(images)
    if any(entry.is_dir() for entry in folder.iterdir()):
        return [f"{folder}/{image}" for image in images]
    return [f"{folder}/{image.rpartition('/')[2]}" for image in images]  # a flattened copy


def _rows(path: Path, photos: int) -> list[str]:
    lines = read_text(path).rstrip().split("\n")
    if len(lines) != photos:
        raise InputError(
            f"{path.name} has {len(lines):,} lines, but {IMAGE_LIST} has {photos:,}. "
            "They join by row: take both from the same release."
        )
    return lines
