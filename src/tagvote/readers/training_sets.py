"""What tables and training sets share, in being read and in being written again."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from tagvote.collection.edits import Action, Asker, SetEdits
from tagvote.collection.listing import Listing
from tagvote.collection.owners import Basis, choose_owners, days, folder_basis
from tagvote.collection.source import Outline, Source
from tagvote.collection.tags import normalize
from tagvote.errors import InputError
from tagvote.formats.embeddings import check_row_count
from tagvote.formats.files import write_csv
from tagvote.formats.photo_files import PHOTO_SUFFIXES, printable, skip_reason, split_suffix

BOXES_TO_REVIEW = "boxes-to-review.csv"
Skipped = list[tuple[str, str]]


def photos_among(names: Sequence[str], root: Path) -> tuple[list[str], Skipped]:
    """The photos, and the other pictures and videos with the reason for leaving each out."""
    skipped = {name: reason for name in names if (reason := skip_reason(name))}
    photos = [n for n in names if split_suffix(n)[1] in PHOTO_SUFFIXES and n not in skipped]
    if not photos:
        raise InputError(f"There are no photos in {root}. Give the folder that holds them.")
    return photos, [(printable(name), reason) for name, reason in skipped.items()]


def survey_of(source: Source, photos: int, has_pixels: bool = True) -> Outline:
    if source.embeddings:
        check_row_count(source.embeddings, photos)
    return Outline(
        photos, has_pixels, (has_pixels or bool(source.owner)) and source.owner != "none"
    )


def listing_of(
    source: Source,
    images: Sequence[str],
    paths: Sequence[str] | None,
    pairs: Iterable[tuple[str, str]],
    note: str,
    skipped: Skipped | None = None,
    folders_are_classes: bool = False,
) -> Listing:
    photos = pd.DataFrame({"image": images, "archive": "", "path": paths or ""}, dtype="str")
    tags = pd.DataFrame(list(dict.fromkeys(pairs)), columns=["image", "spelling"], dtype="str")
    if tags.empty:
        raise InputError(f"None of the {len(photos):,} photos has a label in {source.path}.")
    folder = folder_basis(photos["image"], tags)
    bases = {
        "day": Basis("the day taken", lambda: days_in_photos(photos["path"])),
        "folder": replace(folder, automatic=folder.automatic and not folders_are_classes),
    }
    if not paths:
        bases = {"folder": replace(folder, automatic=False)}
    owners = choose_owners(source.owner, bases)
    return Listing(
        photos.assign(owner=owners.values, credit=""),
        tags,
        pd.DataFrame(sorted(skipped or []), columns=["image", "reason"], dtype="str"),
        owners.basis,
        (note, owners.note),
    )


def days_in_photos(paths: pd.Series) -> pd.Series:
    from tagvote.formats.metadata.keywords import time_taken  # here, as only this needs Pillow

    return days(pd.Series([time_taken(Path(path)) for path in paths], dtype="str"))


def as_pairs(images: Iterable[str], pairs: Iterable[tuple[str, str]]) -> pd.DataFrame:
    rows = [*((image, "") for image in images), *pairs]
    return pd.DataFrame(rows, columns=["image", "spelling"], dtype="str")


def require_outside(out: Path, source: Source) -> None:
    """For a set that is all that its folder holds."""
    in_set, ignored = (p and out.resolve().is_relative_to(p) for p in (source.path, source.ignore))
    if in_set and not ignored:
        raise InputError(f"{out} would become part of the set in {source.path}. Choose another.")


def list_boxes(out: Path, edits: SetEdits, boxes: Iterable[tuple[str, str, object]]) -> str:
    """What is said of a whole photo changes no box, so a person gets a list. Returns a sentence."""
    found, rows = defaultdict(list), []
    for image, name, box in boxes:
        found[image, normalize(name)].append(str(box))
    for image, own in edits.by_image.items() if found else ():
        for edit in own:
            which = found[image, normalize(edit.old or edit.new)]
            if edit.action != Action.RENAME and bool(which) == bool(edit.old):
                who = "verdict" if edit.by == Asker.VERDICT else "person"
                rows.append((image, edit.action.value, edit.old, edit.new, who, " ".join(which)))
    if not rows:
        return ""
    path = out / BOXES_TO_REVIEW if out.is_dir() else out.with_name(f"{out.stem}.{BOXES_TO_REVIEW}")
    if path.exists():
        raise InputError(f"{path} exists, and export overwrites nothing. Give --out a new name.")
    write_csv(
        path,
        pd.DataFrame(rows, columns=["image", "action", "tag", "new_tag", "decided_by", "boxes"]),
    )
    return f" No box was deleted, added or moved: {path} lists those edits ({len(rows):,})."
