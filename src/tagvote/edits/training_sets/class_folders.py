"""A copy of a set of class folders, in which each photo lies in the folder of its edited class."""

import shutil
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain, count
from pathlib import Path

from tqdm import tqdm

from tagvote.collection.source import Source
from tagvote.collection.tags import normalize
from tagvote.edits.edit_list import Action, Edit, Edits, edited
from tagvote.edits.new_folder import new_folder, require_outside, within
from tagvote.edits.still_valid import still_valid
from tagvote.errors import InputError
from tagvote.formats.photo_files import LONGEST_NAME, split_suffix
from tagvote.readers.class_folders import ClassFolders, scan


def fits_in_a_file(source: Source, suffix: str) -> bool:
    return False


def write(out: Path, edits: Edits) -> str:
    root, found = Path(str(edits.source.path)), scan(edits.source)
    by_image = still_valid(edits, found.photos, found.pairs())
    classes = _classes(found, by_image, edits.renames)
    copies = _copies(found, classes)
    require_outside(out, edits.source)
    with new_folder(out) as folder:
        for target, name in tqdm(copies.items(), "Copying", leave=False, disable=None):
            if (root / name).is_file():  # not a link that leads nowhere
                shutil.copy2(root / name, within(folder, target))
    personal = [
        classes[image]
        for image, own in by_image.items()
        if any(edit.action != Action.RENAME for edit in own)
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
    found: ClassFolders, by_image: Mapping[str, Sequence[Edit]], renamed: Mapping[str, Edit]
) -> dict[str, list[str]]:
    """The folders that each file goes into. "" is its place outside the classes."""
    labels = sorted({label for _, label in found.pairs()}, reverse=True)
    folders = {normalize(label): label for label in labels}
    folders |= {normalize(e.new): e.new for tag, e in renamed.items() if tag == normalize(e.new)}
    classes = {}
    for name in found.names:
        label = found.parts(name)[1]
        own = by_image.get(name) or [e for e in [renamed.get(normalize(label))] if e]
        after = edited([label] * bool(label), own) if own else [label]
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
