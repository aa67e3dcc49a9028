"""The `class_folders` reader: a folder per class, as torchvision, Keras and fastai read them."""

import shutil
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path

import pandas as pd
from tqdm import tqdm

from tagvote.collection.edits import Action, Edit, SetEdits, edited
from tagvote.collection.listing import Listing
from tagvote.collection.source import Outline, Source, Watched
from tagvote.collection.tags import normalize
from tagvote.errors import InputError
from tagvote.formats.files import new_folder, within
from tagvote.formats.photo_files import LONGEST_NAME, list_files, split_suffix
from tagvote.readers.training_sets import (
    SPLIT,
    Skipped,
    as_pairs,
    listing_of,
    photos_among,
    require_outside,
    survey_of,
)

_UNLABELLED = "no_label/"  # CVAT's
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
            inside = name[len(parent) :]
            if name.startswith(parent) and "/" in inside and not inside.startswith(_UNLABELLED):
                label, _, rest = inside.partition("/")
                return parent, label, rest
        folder, slash, rest = name.rpartition("/")
        return folder + slash, "", rest

    def pairs(self) -> list[tuple[str, str]]:
        return [(photo, label) for photo in self.photos if (label := self.parts(photo)[1])]


def watched(source: Source) -> Watched:
    return Watched(tuple(Path(path) for path in (source.path, source.embeddings) if path))


def survey(source: Source) -> Outline:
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
    splits = [] if in_split else [folder for folder in inside if SPLIT.fullmatch(folder)]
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


def forms(source: Source) -> tuple[str, ...]:
    return ("",)


def current_tags(source: Source) -> pd.DataFrame:
    found = scan(source)
    return as_pairs(found.photos, found.pairs())


def write(source: Source, out: Path, edits: SetEdits) -> str:
    root, found = Path(str(source.path)), scan(source)
    by_image = edits.by_image
    classes = _classes(found, by_image, edits.renames)
    classes.update((image, []) for image in edits.dropped)
    copies = _copies(found, classes)
    require_outside(out, source)
    with new_folder(out) as folder:
        for target, name in tqdm(copies.items(), "Copying", leave=False, disable=None):
            if (root / name).is_file():  # not a link that leads nowhere
                shutil.copy2(root / name, within(folder, target))
    personal = [
        classes[image]
        for image in {*by_image, *edits.dropped}
        if image in edits.dropped or any(edit.action != Action.RENAME for edit in by_image[image])
    ]
    moved, left_out = (sum(len(labels) == n for labels in personal) for n in (1, 0))
    said = [f"Wrote a copy of the set into {out}: {moved:,} moved to another class"]
    said.append(f"{left_out:,} left out")
    if several := len(personal) - moved - left_out:
        said.append(f"{several:,} in more than one class")
    # Loaders number the classes of each split on their own.
    before = {found.parts(photo)[:2] for photo, _ in found.pairs()}
    after = {(found.parts(p)[0], label) for p in found.photos for label in classes[p] if label}
    differing = sorted(split + label for split, label in before ^ after)
    note = (
        f" Class folders came or went ({', '.join(differing[:10])}), so class numbers may change."
    )
    note = note if differing else ""
    return f"{', '.join(said)}.{note} Your originals are unchanged."


def _classes(
    found: ClassFolders, by_image: Mapping[str, Sequence[Edit]], renamed: Mapping[str, str]
) -> dict[str, list[str]]:
    """The folders that each file goes into. "" is its place outside the classes."""
    labels = sorted({label for _, label in found.pairs()}, reverse=True)
    folders = {normalize(label): label for label in labels}
    folders |= {tag: new for tag, new in renamed.items() if tag == normalize(new)}
    classes = {}
    for name in found.names:
        label = found.parts(name)[1]
        after = [renamed.get(normalize(label), label)]
        if name in by_image:
            after = edited([label] * bool(label), by_image[name])
        classes[name] = [
            new if new == label else folders.setdefault(normalize(new), _as_folder(new))
            for new in after
        ]
    return classes


def _as_folder(label: str) -> str:
    if label[0] == "." or set(label) & set("/\\\0") or len(label.encode()) > LONGEST_NAME:
        raise InputError(f"The class {label!r} cannot be a folder's name. Give it another.")
    return label


def _copies(found: ClassFolders, classes: Mapping[str, list[str]]) -> dict[str, str]:
    """Each new file's name, with its old one. A file that stays has first call on its name."""
    copies, taken = dict[str, str](), set[str]()
    groups = _with_companions(found)
    moves = [(name, label) for name in groups for label in classes[name]]
    for name, label in sorted(moves, key=lambda move: move[1] != found.parts(move[0])[1]):
        parent, old, rest = found.parts(name)
        stem, length = split_suffix(rest)[0], len(split_suffix(name)[0])
        marks = chain([""], (f"_{old or 'new'}{n if n > 1 else ''}" for n in count(1)))
        for mark in marks:
            start = f"{parent}{label}{'/' * bool(label)}{stem}{mark}"
            targets = {start + file[length:]: file for file in groups[name]}
            if label == old or taken.isdisjoint(map(str.casefold, targets)):
                break
        copies |= targets
        taken.update(map(str.casefold, targets))
    return copies


def _with_companions(found: ClassFolders) -> dict[str, list[str]]:
    """Each file with those that go where it goes: a.jpg with a.txt, a.xmp and a.jpg.xmp."""
    photos, owners, groups = set(found.photos), defaultdict(list), defaultdict(list)
    for photo in found.photos:
        owners[split_suffix(photo)[0]].append(photo)
    for name in found.names:
        stem = split_suffix(name)[0]
        if name in photos:
            groups[name].append(name)
        else:
            for owner in [stem] if stem in photos else owners.get(stem, [name]):
                groups[owner].append(name)
    return groups
