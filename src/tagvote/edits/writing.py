"""Making each changed file in memory, and putting it in place so that it is always whole."""

import ctypes
import errno
import hashlib
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Self

from tqdm import tqdm

from tagvote.edits.file_changes import Change, FileChanges
from tagvote.errors import InputError
from tagvote.formats.images import UnreadablePhoto, digest_of
from tagvote.formats.photo_files import stamp
from tagvote.parallel import available_cores, thread_map

_BATCH_PHOTOS = 200  # which share one write to the journal
_BATCH_BYTES = 50_000_000  # held in memory twice
_MOST_THREADS = 6  # the disk is the limit by then
_NOTICED = 2 * 10**9  # nanoseconds; the finest step of time on a memory card
_ACL_AND_ATTRIBUTES = 0b101  # flags of copyfile(3)


@dataclass
class Tally:
    skipped: dict[str, str] = field(default_factory=dict)  # a name -> the reason
    photos: int = 0
    sidecars: int = 0

    @classmethod
    def of(cls, changes: FileChanges) -> Self:
        tally = cls(changes.skipped)
        for change in chain(*changes.by_image.values()):
            tally.count(change.path)
        return tally

    def count(self, path: Path) -> None:
        if path.suffix.lower() == ".xmp":
            self.sidecars += 1
        else:
            self.photos += 1

    def add(self, other: "Tally") -> None:
        self.skipped |= other.skipped
        self.photos += other.photos
        self.sidecars += other.sidecars

    def __bool__(self) -> bool:
        return bool(self.photos or self.sidecars)

    def __str__(self) -> str:
        counts = {"photo": self.photos, "sidecar": self.sidecars}
        parts = [f"{n:,} {kind}{'s' * (n > 1)}" for kind, n in counts.items() if n]
        return " and ".join(parts) or "no file"

    def skipped_lines(self) -> str:
        return "\n".join(f"  {name}: {why}" for name, why in sorted(self.skipped.items()))

    def raise_if_incomplete(self) -> None:
        """So that a script learns of it from the exit status."""
        if self.skipped:
            raise InputError(
                f"These could not be changed, and are as before:\n{self.skipped_lines()}"
            )


@dataclass(frozen=True)
class Staged:
    change: Change
    stamp: tuple[int, ...]  # of the user's file, when it was found to be the one planned for
    old: bytes
    new: bytes

    @property
    def modified(self) -> int | None:
        """Programs date a photo without a date inside by its file. Backups must see the change."""
        return self.stamp[1] + _NOTICED if self.change.keeps_time else None


Ready = dict[str, list[Staged]]  # by photo, each with all its files


def stage(changes: FileChanges, place: Callable[[Ready, Tally], None]) -> Tally:
    """`place` gets each batch, on a thread of its own, and notes what it wrote or left."""

    def work(images: list[str]) -> tuple[int, Tally]:
        ready, tally = {}, Tally()
        for image in images:
            try:
                ready[image] = list(map(_staged, changes.by_image[image]))
            except UnreadablePhoto as reason:
                tally.skipped[image] = str(reason)
        place(ready, tally)
        return len(images), tally

    total = Tally(dict(changes.skipped))
    with tqdm(desc="Writing", total=len(changes.by_image), leave=False, disable=None) as bar:
        for photos, tally in thread_map(
            work, _batches(changes), min(available_cores(), _MOST_THREADS)
        ):
            total.add(tally)
            bar.update(photos)
    return total


def _batches(changes: FileChanges) -> Iterator[list[str]]:
    images: list[str] = []
    size = 0
    for image, own in changes.by_image.items():
        images.append(image)
        size += sum(found[0] for change in own if (found := stamp(change.path)))
        if len(images) == _BATCH_PHOTOS or size > _BATCH_BYTES:
            yield images
            images, size = [], 0
    if images:
        yield images


def _staged(change: Change) -> Staged:
    seen, content = stamp(change.path), change.content
    old = change.path.read_bytes() if seen else b""
    if (digest_of(old) if seen else None) != change.digest:
        raise UnreadablePhoto(f"{change.path.name} has just been changed by another program")
    return Staged(
        change, seen, old, content if isinstance(content, bytes) else content.written_into(old)
    )


def real(path: Path) -> Path:
    return path.resolve() if path.is_symlink() else path


def obstacle(path: Path) -> str:
    """Why it must not be replaced, or "". Renaming over a read-only file would succeed."""
    file = real(path)
    if not _is_writable(file) and file.exists():
        return f"{path.name} is read-only"
    return "" if _is_writable(file.parent) else f"the folder of {path.name} is read-only or gone"


def replace(path: Path, data: bytes, modified: int | None = None) -> None:
    """A link stays a link, and a file keeps its permissions, owner and extended attributes."""
    target = real(path)
    partial = _partial(target)
    try:
        with partial.open("wb") as file:
            with suppress(FileNotFoundError):
                _take_over(target, partial)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if modified:
            os.utime(partial, ns=(modified, modified))
        partial.replace(target)
    except BaseException:
        remove_partial(target)
        raise


def remove_partial(path: Path) -> None:
    """What a kill left beside this file."""
    with suppress(OSError):
        _partial(real(path)).unlink()


def is_about_one_file(error: OSError) -> bool:
    return error.errno not in (errno.ENOSPC, errno.EDQUOT)


def _is_writable(path: Path) -> bool:
    return os.access(path, os.W_OK) and bool(path.stat().st_mode & 0o222)  # root may write to any


def _take_over(old: Path, new: Path) -> None:
    status = old.stat()
    for owner in (status.st_uid, -1) if hasattr(os, "chown") else ():
        with suppress(OSError):  # only root may give a file away, but its group can stay
            os.chown(new, owner, status.st_gid)
            break
    with suppress(OSError):  # memory cards and some shares have no permissions
        shutil.copystat(old, new)
    if sys.platform == "darwin":  # where copystat leaves extended attributes, such as Finder's tags
        ctypes.CDLL(None).copyfile(os.fsencode(old), os.fsencode(new), None, _ACL_AND_ATTRIBUTES)


def _partial(path: Path) -> Path:
    """Hidden, and without a photo's suffix, so that no catalogue imports it."""
    return path.with_name(f".tagvote-{hashlib.sha256(os.fsencode(path.name)).hexdigest()[:16]}")
