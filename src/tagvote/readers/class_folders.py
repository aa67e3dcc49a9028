"""The `class_folders` reader: a folder per class, as torchvision, Keras and fastai read them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tagvote.collection.listing import Listing
from tagvote.collection.source import Source, Survey, Watched
from tagvote.errors import InputError
from tagvote.formats.photo_files import list_files
from tagvote.readers.training_sets import Skipped, listing_of, photos_among, survey_of

_SPLIT = re.compile(
    r"(.+[_-])?(train(ing)?|val(id(ation)?)?|test(ing)?|dev|eval|pred)([_ -]?(set|data|\d+))?", re.I
)
_NO_CLASS = ("images", "unlabeled", "unlabelled", "unknown")  # if it is all that a split holds


@dataclass(frozen=True)
class ClassFolders:
    """`parents` are the folders that hold classes, each as a prefix of names: "" or `train/`."""

    names: list[str]
    photos: list[str]
    skipped: Skipped
    parents: list[str]

    def parts(self, name: str) -> tuple[str, str, str]:
        """A file's parent, its class or "", and the rest of its name."""
        for parent in self.parents:
            if name.startswith(parent) and "/" in name[len(parent) :]:
                label, _, rest = name[len(parent) :].partition("/")
                return parent, label, rest
        folder, slash, rest = name.rpartition("/")
        return folder + slash, "", rest

    def pairs(self) -> list[tuple[str, str]]:
        return [(photo, label) for photo in self.photos if (label := self.parts(photo)[1])]


def watched(source: Source) -> Watched:
    return Watched(tuple(Path(path) for path in (source.path, source.embeddings) if path))


def survey(source: Source) -> Survey:
    return survey_of(source, len(scan(source).photos))


def read(source: Source) -> Listing:
    root, found = Path(str(source.path)), scan(source)
    pairs = found.pairs()
    places = ", ".join(parent for parent in found.parents if parent)
    note = f"The tags are the names of {len({label for _, label in pairs}):,} class folders"
    note += f", in {places}." if places else "."
    if outside := len(found.photos) - len(pairs):
        note += f" Photos outside them ({outside:,}) have no tag."
    paths = [f"{root / photo}" for photo in found.photos]
    return listing_of(source, found.photos, paths, pairs, note, found.skipped, True)


def scan(source: Source) -> ClassFolders:
    root = Path(str(source.path))
    names = [n for n in list_files(root, source.ignore) if not n.startswith("__MACOSX/")]
    photos, skipped = photos_among(names, root)
    if not (parents := _parents("", photos)):
        raise InputError(
            f"{root} has no folder per class. Give the folder that holds such folders, like cat/ "
            "and dog/, or train/cat/ and val/cat/."
        )
    return ClassFolders(names, photos, skipped, parents)


def _parents(prefix: str, photos: Sequence[str], in_split: bool = False) -> list[str]:
    """Below folders that only wrap others, and below splits. `train` can be a class, too."""
    inside = defaultdict(list)
    for photo in photos:
        folder, slash, rest = photo.partition("/")
        if slash:
            inside[folder].append(rest)
    nested = [folder for folder in inside if all("/" in rest for rest in inside[folder])]
    splits = [] if in_split else [folder for folder in inside if _SPLIT.fullmatch(folder)]
    if splits and (len(splits) == len(inside) or (len(splits) > 1 and set(splits) & set(nested))):
        return [p for name in inside for p in _parents(f"{prefix}{name}/", inside[name], True)]
    if len(inside) == 1:
        ((only, below),) = inside.items()
        if nested and len({rest.partition("/")[0] for rest in below}) > 1:
            return _parents(f"{prefix}{only}/", below, in_split)
        if not in_split:
            return _parents(f"{prefix}{only}/", below) if nested else []
        if only.lower() in _NO_CLASS or only == prefix.split("/")[-2]:
            return []
    return [prefix] if inside else []
