"""What the readers of training sets share."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from tagvote.collection.listing import Listing
from tagvote.collection.owners import Basis, choose_owners, folder_basis
from tagvote.collection.source import Source, Survey
from tagvote.errors import InputError
from tagvote.formats.embeddings import check_row_count
from tagvote.formats.photo_files import PHOTO_SUFFIXES, printable, skip_reason, split_suffix
from tagvote.readers.table import days_in_photos

Skipped = list[tuple[str, str]]


def photos_among(names: Sequence[str], root: Path) -> tuple[list[str], Skipped]:
    """The photos, and the other pictures and videos with the reason for leaving each out."""
    skipped = {name: reason for name in names if (reason := skip_reason(name))}
    photos = [n for n in names if split_suffix(n)[1] in PHOTO_SUFFIXES and n not in skipped]
    if not photos:
        raise InputError(f"There are no photos in {root}. Give the folder that holds them.")
    return photos, [(printable(name), reason) for name, reason in skipped.items()]


def survey_of(source: Source, photos: int, has_pixels: bool = True) -> Survey:
    if source.embeddings:
        check_row_count(source.embeddings, photos)
    return Survey(photos, has_pixels, (has_pixels or bool(source.owner)) and source.owner != "none")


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
