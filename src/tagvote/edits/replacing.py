"""Putting new bytes in the place of a user's file, so that it is always whole: old or new."""

import ctypes
import errno
import hashlib
import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

_ACL_AND_ATTRIBUTES = 0b101  # flags of copyfile(3)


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
