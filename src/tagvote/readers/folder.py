"""The `folder` reader: photos with XMP or IPTC keywords, embedded or in sidecars."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd

from tagvote.collection.listing import Listing
from tagvote.collection.owners import Basis, choose_owners, days, folder_basis, one_spelling
from tagvote.collection.source import Outline, Source, Watched
from tagvote.errors import InputError
from tagvote.formats.embeddings import check_row_count
from tagvote.formats.images import UnreadablePhoto
from tagvote.formats.metadata.keywords import Doubt, read_metadata
from tagvote.formats.metadata.sidecars import read_sidecars
from tagvote.formats.photo_files import (
    READ_SUFFIXES,
    is_raw,
    list_files,
    printable,
    skip_reason,
    split_suffix,
    unreachable,
    without_twins,
)
from tagvote.progress import listener, with_progress


def watched(source: Source) -> Watched:
    return Watched(tuple(Path(path) for path in (source.path, source.embeddings) if path))


def survey(source: Source) -> Outline:
    images, _ = _sort_files(source, list_files(source.path, source.ignore))
    return Outline(len(images), has_pixels=True, has_owners=source.owner != "none")


def read(source: Source) -> Listing:
    root, names = Path(str(source.path)), list_files(source.path, source.ignore)
    images, skipped = _sort_files(source, names)
    exists, found = set(names).__contains__, {}
    for image in with_progress(images, len(images)):
        try:
            found[image] = read_metadata(root / image, read_sidecars(image, exists, root))
        except UnreadablePhoto as reason:
            if source.embeddings:  # leaving it out would shift the rows
                raise InputError(f"{image}: {reason}. Mend the sidecar or remove it.") from reason
            skipped.append((image, str(reason)))
    tags = pd.DataFrame(
        [(image, keyword) for image, data in found.items() for keyword in data.keywords or ()],
        columns=["image", "spelling"],
        dtype="str",
    )
    if tags.empty:  # such photos can still be found and given keywords
        listener().caution(
            f"None of the {len(images):,} photos in {root} has XMP or IPTC keywords that can be "
            f"read. With siglip2 you can give them some in `tagvote review`, under Find. If they "
            f"have tags elsewhere: {_advice(root, names)}"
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
    for doubt in Doubt:
        if doubtful := [image for image, data in found.items() if doubt in data.doubts]:
            notes.append(f"{doubt.value}: in {len(doubtful):,} of the photos, first {doubtful[0]}.")
    notes += [f"{name} is left out: it is {why}." for name, why in unreachable(root, names)[:3]]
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
    images, skipped = [], unreachable(Path(str(source.path)), names)
    for name in without_twins(names):
        if reason := skip_reason(name):
            skipped.append((printable(name), reason))
        elif split_suffix(name)[1] in READ_SUFFIXES:
            images.append(name)
    if not images:
        example = " {}, for one, is skipped: {}.".format(*skipped[0]) if skipped else ""
        raise InputError(
            f"There are no photos in {source.path}.{example} "
            "Give a folder of JPEG, PNG, HEIC, WebP, TIFF or RAW files."
        )
    if not source.embeddings:
        return images, skipped
    with suppress(InputError):  # vectors that were made for release 0.1, which read no RAW file
        check_row_count(source.embeddings, len(developed := [n for n in images if not is_raw(n)]))
        return developed, skipped + [
            (n, "a RAW file with no vector") for n in filter(is_raw, images)
        ]
    check_row_count(source.embeddings, len(images))
    return images, skipped


def _advice(root: Path, names: Sequence[str]) -> str:
    if (
        sum(name.lower().endswith(".xml") for name in names) > len(names) / 4
        or "annotations.xml" in names
    ):
        return "Labels in XML, such as Pascal VOC, are not read. Save them as COCO or YOLO."
    tables = [name for name in names if split_suffix(name)[1] in (".csv", ".xlsx", ".json")]
    table = shlex.quote(str(root / tables[0])) if len(tables) == 1 else "TABLE"
    return (
        "Have your photo program write its metadata to the files or to sidecars, or give the tags "
        f"as a table (--tags {table}) or as the folders' names (--tags folders)."
    )
