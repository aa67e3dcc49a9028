"""Making sure that a name still stands for the photo that was judged."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from tagvote.edits.edit_list import Edits
from tagvote.errors import InputError
from tagvote.formats.images import ROTATIONS, rotation_mark

Origins = Callable[[str], set[str]]  # a file's digest -> those it had before `apply` changed it


def never_applied(digest: str) -> set[str]:
    return set()


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def as_the_run_saw(path: Path, seen: str, origins: Origins) -> tuple[bytes, str]:
    """The file's bytes and digest."""
    if not path.is_file():
        raise InputError(f"{path} has moved since the run. Run `tagvote update` first.")
    now = digest_of(data := path.read_bytes())
    turned = (digest_of(data + rotation_mark(rotation)) for rotation in ROTATIONS)
    if seen and seen != now and seen not in origins(now) and seen not in turned:
        raise InputError(
            f"{path} has changed since the run, and may be another photo. Nothing was written. "
            "Run `tagvote update` first: marks follow their photos."
        )
    return data, now


def check_edited_photos(edits: Edits, origins: Origins) -> None:
    """For an export that only names the photos, and so can do without those that are gone."""
    photos = edits.record.drop_duplicates("image")
    photos = photos[photos["image"].isin(edits.by_image) & (photos["archive"] == "")]
    for name, digest in photos[["path", "digest"]].to_numpy():
        if digest and Path(name).is_file():
            as_the_run_saw(Path(name), digest, origins)
