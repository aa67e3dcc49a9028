"""The `folder` reader: photos with XMP or IPTC keywords, embedded or in sidecars."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from tagvote.collection.listing import Listing
from tagvote.collection.owners import Basis, choose_owners, days, folder_basis, one_spelling
from tagvote.collection.source import Source, Survey, Watched
from tagvote.errors import InputError
from tagvote.io import photo_files
from tagvote.io.embeddings import check_row_count
from tagvote.io.images import UnreadablePhoto
from tagvote.io.keywords import read_metadata, sidecar_names
from tagvote.io.photo_files import PHOTO_SUFFIXES, list_files, printable, split_suffix
from tagvote.progress import with_progress


def watched(source: Source) -> Watched:
    return Watched(tuple(Path(path) for path in (source.path, source.embeddings) if path))


def survey(source: Source) -> Survey:
    images, _ = _sort_files(source, list_files(source.path, source.ignore))
    return Survey(len(images), has_pixels=True, has_owners=source.owner != "none")


def read(source: Source) -> Listing:
    root, names = Path(str(source.path)), list_files(source.path, source.ignore)
    images, skipped = _sort_files(source, names)
    exists, found = set(names).__contains__, {}
    for image in with_progress(images, len(images)):
        try:
            sidecars = [root / name for name in sidecar_names(image, exists)]
            found[image] = read_metadata(root / image, sidecars)
        except UnreadablePhoto as reason:
            if source.embeddings:  # leaving it out would shift the rows
                raise InputError(f"{image}: {reason}. Mend the sidecar or remove it.") from reason
            skipped.append((image, str(reason)))
    tags = pd.DataFrame(
        [(image, keyword) for image, data in found.items() for keyword in data.keywords or ()],
        columns=["image", "spelling"],
        dtype="str",
    )
    if tags.empty:
        raise InputError(
            f"None of the {len(images):,} photos in {root} has XMP or IPTC keywords that can be "
            "read. Have your photo program write its metadata to the files or to sidecars, or "
            "give the tags as a table (--tags)."
        )
    table = pd.DataFrame(
        [(image, str(root / image), data.creator, data.taken) for image, data in found.items()],
        columns=["image", "path", "credit", "taken"],
        dtype="str",
    )
    owners = choose_owners(
        source.owner,
        {
            "creator": Basis("the creator", lambda: one_spelling(table["credit"]), real=True),
            "day": Basis("the day taken", lambda: days(table["taken"])),
            "folder": folder_basis(table["image"], tags),
        },
    )
    notes = [owners.note]
    if damaged := [image for image, data in found.items() if data.damaged]:
        notes.append(
            "Keywords may be missing where the embedded XMP or IPTC is damaged: "
            f"in {len(damaged):,} of the photos, first {damaged[0]}."
        )
    photos = table.assign(archive="", owner=owners.values)
    return Listing(
        photos[["image", "archive", "path", "owner", "credit"]],
        tags,
        pd.DataFrame(sorted(skipped), columns=["image", "reason"], dtype="str"),
        owners.basis,
        tuple(notes),
        sorted({branch for data in found.values() for branch in data.branches}),
    )


def _sort_files(source: Source, names: Sequence[str]) -> tuple[list[str], list[tuple[str, str]]]:
    """The photos, and the other pictures and videos with the reason for leaving each out."""
    parts = [split_suffix(name) for name in names]
    developed = {stem.casefold() for stem, suffix in parts if suffix in PHOTO_SUFFIXES}
    images, skipped = [], []
    for name, (stem, suffix) in zip(names, parts, strict=True):
        if suffix in photo_files.RAW_SUFFIXES and stem.casefold() in developed:
            continue  # one photo with its twin
        if reason := photo_files.skip_reason(name):
            skipped.append((printable(name), reason))
        elif suffix in PHOTO_SUFFIXES:
            images.append(name)
    if not images:
        example = " {}, for one, is skipped: {}.".format(*skipped[0]) if skipped else ""
        raise InputError(
            f"There are no photos in {source.path}.{example} "
            "Give a folder of JPEG, PNG, HEIC, WebP or TIFF files."
        )
    if source.embeddings:
        check_row_count(source.embeddings, len(images))
    return images, skipped
