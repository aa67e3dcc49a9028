"""The `flickr` reader: the unpacked parts of an account export."""

import json
import re
from collections.abc import Collection, Sequence
from pathlib import Path

import pandas as pd

from tagvote.collection.listing import Listing
from tagvote.collection.owners import Basis, choose_owners, days
from tagvote.collection.source import Outline, Source, Watched
from tagvote.errors import InputError
from tagvote.formats.embeddings import check_row_count
from tagvote.formats.images import ROTATIONS
from tagvote.formats.photo_files import (
    PHOTO_SUFFIXES,
    READ_SUFFIXES,
    list_files,
    printable,
    skip_reason,
    split_suffix,
)
from tagvote.progress import with_progress

_RECORD = re.compile(r"(?:^|/)photo_(\d+)\.json$")
_UNPACK = "Unpack all parts of the export, the account data and the photos, into this folder."


def recognizes(folder: Path) -> bool:
    records = (file for depth in ("", "*/") for file in folder.glob(f"{depth}photo_*.json"))
    return any(map(_is_record, records))


def watched(source: Source) -> Watched:
    return Watched(tuple(Path(path) for path in (source.path, source.embeddings) if path))


def survey(source: Source) -> Outline:
    return Outline(len(_match(source)[0]), has_pixels=True, has_owners=source.owner != "none")


def read(source: Source) -> Listing:
    root, (records, skipped) = Path(str(source.path)), _match(source)
    rows, pairs = [], []
    for image, record in with_progress(records.items(), len(records)):
        spellings, *facts = _read_record(root, record)
        rows.append((image, str(root / image), *facts))
        pairs += [(image, spelling) for spelling in spellings]
    if not pairs:
        raise InputError(f"None of the {len(rows):,} photos in this Flickr export has tags.")
    table = pd.DataFrame(
        rows, columns=["image", "path", "taken", "album", "rotation", "privacy"], dtype="str"
    )
    owners = choose_owners(
        source.owner,
        {
            "day": Basis("the day taken", lambda: days(table["taken"])),
            "album": Basis("the first album", lambda: table["album"]),
        },
    )
    photos = table.assign(
        archive="", owner=owners.values, credit="", private=table["privacy"] != "public"
    )
    return Listing(
        photos[["image", "archive", "path", "owner", "credit", "rotation", "private"]],
        pd.DataFrame(pairs, columns=["image", "spelling"], dtype="str"),
        pd.DataFrame(skipped, columns=["image", "reason"], dtype="str"),
        owners.basis,
        (owners.note,),
    )


def _is_record(path: Path) -> bool:
    """Other programs also write photo_1.json, but beside a photo_1.jpg."""
    twins = (path.with_suffix(suffix) for suffix in PHOTO_SUFFIXES)
    return bool(_RECORD.search(path.name)) and not any(twin.exists() for twin in twins)


def _match(source: Source) -> tuple[dict[str, str], list[tuple[str, str]]]:
    """Each photo file's record, by order of id, and what is skipped."""
    names = list_files(source.path, source.ignore)
    records = {found[1]: name for name in names if (found := _RECORD.search(name))}
    if not records:
        raise InputError(f"There is no photo_<id>.json in {source.path}. {_UNPACK}")
    reasons = {name: reason for name in names if (reason := skip_reason(name))}
    photos = [n for n in names if split_suffix(n)[1] in READ_SUFFIXES and n not in reasons]
    files, left_out = _files_by_id(photos, records), _files_by_id(list(reasons), records)
    if not files:
        raise InputError(f"There are no photos for the records in {source.path}. {_UNPACK}")
    matched = {files[photo_id]: records[photo_id] for photo_id in sorted(files, key=int)}
    reasons |= {n: "no photo_<id>.json of its own" for n in photos if n not in matched}
    for photo_id in records.keys() - files.keys() - left_out.keys():
        reasons[records[photo_id]] = "its photo is not in the export"
    if source.embeddings:
        check_row_count(source.embeddings, len(matched))
    return matched, sorted((printable(name), reason) for name, reason in reasons.items())


def _files_by_id(names: Sequence[str], ids: Collection[str]) -> dict[str, str]:
    """Names are `<title>_<id>_o` or `<id>_<secret>_o`, and a title may hold another's id."""
    claims = []
    for name in names:
        parts = re.split(r"[\W_]+", Path(name).stem.removesuffix("_o"))[::-1]
        known = [(from_end, part, name) for from_end, part in enumerate(parts) if part in ids]
        claims += known[:1]
    return {photo_id: name for _, photo_id, name in sorted(claims, reverse=True)}


def _read_record(root: Path, name: str) -> tuple[list[str], str, str, str, str]:
    """The tags, the time taken, the first album, how Flickr turns the file, and who may see it."""
    try:
        record = json.loads((root / name).read_bytes())
        tags = [tag["tag"] if isinstance(tag, dict) else tag for tag in record.get("tags") or []]
        album = (record.get("albums") or [""])[0]
        album = album.get("id") or album.get("title", "") if isinstance(album, dict) else album
    except (OSError, ValueError, KeyError, AttributeError, TypeError, RecursionError) as error:
        raise InputError(
            f"{name} is not a whole Flickr photo record. Unpack it again, or remove it."
        ) from error
    taken, rotation = str(record.get("date_taken") or ""), str(record.get("rotation"))
    privacy = str(record.get("privacy") or "public").lower()
    return list(map(str, tags)), taken, str(album), rotation * (rotation in ROTATIONS), privacy
