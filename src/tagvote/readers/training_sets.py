"""What tables and training sets share, in being read and in being written again."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from tagvote.collection.boxes import WHOLE_PHOTOS, Box, box_name, box_table
from tagvote.collection.edits import Action, SetEdits
from tagvote.collection.listing import Listing
from tagvote.collection.owners import Basis, choose_owners, days, folder_basis
from tagvote.collection.source import Outline, Source
from tagvote.collection.tags import normalize
from tagvote.errors import InputError
from tagvote.formats.embeddings import check_row_count
from tagvote.formats.photo_files import PHOTO_SUFFIXES, printable, skip_reason, split_suffix

SPLIT = re.compile(
    r"(.+[_-])?(train(ing)?|val(id(ation)?)?|test(ing)?|dev|eval|pred)([_ -]?(set|data|\d+))?", re.I
)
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
    boxes: Sequence[Box] = (),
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
        with_splits(photos.assign(owner=owners.values, credit="")),
        tags,
        pd.DataFrame(sorted(skipped or []), columns=["image", "reason"], dtype="str"),
        owners.basis,
        (note, *[WHOLE_PHOTOS] * bool(boxes), owners.note),
        boxes=box_table(boxes),
    )


def with_splits(photos: pd.DataFrame, stated: pd.Series | None = None) -> pd.DataFrame:
    """As `stated`, or by the first folder that is named like one. A single split is none."""
    if stated is None:
        folders = (image.split("/")[:-1] for image in photos["image"])
        named = (next(filter(SPLIT.fullmatch, own), "") for own in folders)
        stated = pd.Series(named, photos.index, "str")
    return photos.assign(split=stated) if stated[stated != ""].nunique() > 1 else photos


def days_in_photos(paths: pd.Series) -> pd.Series:
    from tagvote.formats.metadata.keywords import time_taken  # here, as only this needs Pillow

    return days(pd.Series([time_taken(Path(path)) for path in paths], dtype="str"))


def as_pairs(
    images: Iterable[str], pairs: Iterable[tuple[str, str]], boxes: Iterable[Box] = ()
) -> pd.DataFrame:
    rows = [*((image, "", "") for image in images), *((*pair, "") for pair in pairs)]
    rows += [
        (box_name(image, box), name, crop) for image, box, name, crop in box_table(boxes).to_numpy()
    ]
    return pd.DataFrame(rows, columns=["image", "spelling", "crop"], dtype="str")


def require_outside(out: Path, source: Source) -> None:
    """For a set that is all that its folder holds."""
    in_set, ignored = (p and out.resolve().is_relative_to(p) for p in (source.path, source.ignore))
    if in_set and not ignored:
        raise InputError(f"{out} would become part of the set in {source.path}. Choose another.")


def unmade_edits(edits: SetEdits, boxed: Iterable[tuple[str, str]]) -> str:
    """A sentence, since what is said of a whole photo changes none of the `boxed` classes on it."""
    pairs = {(image, normalize(name)) for image, name in boxed}
    photos = {image for image, _ in pairs}
    count = sum(
        (image, normalize(edit.old)) in pairs if edit.old else image in photos
        for image, own in edits.by_image.items()
        for edit in own
        if edit.action != Action.RENAME
    )
    advice = "To change a box, mark that box, after a run on the photos without --embeddings."
    return f" Edits of whole photos that change no box: {count:,}. {advice}" * bool(count)
