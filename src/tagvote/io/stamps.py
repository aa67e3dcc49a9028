"""Telling whether files have changed, without reading them."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from tagvote.io.files import StrPath
from tagvote.io.photo_files import READ_SUFFIXES, list_files, split_suffix


def stamp(path: StrPath) -> tuple[int, ...]:
    """Empty for a missing file. The change time catches editors that keep size and date."""
    try:
        status = os.stat(path)  # noqa: PTH116 (speed)
    except OSError:
        return ()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def files_fingerprint(paths: Iterable[StrPath], ignore: Iterable[StrPath] = ()) -> str:
    """Covers the name and stamp of each file, and of all that is in each folder."""
    digest = hashlib.sha256()
    for file in files_within(paths, ignore):
        digest.update(ascii((file, stamp(file))).encode())
    return digest.hexdigest()[:16]


def files_within(paths: Iterable[StrPath], ignore: Iterable[StrPath] = ()) -> Iterator[str]:
    """Without the hidden files that file managers keep rewriting."""
    skipped = [str(Path(path).resolve()) for path in ignore]
    for path in map(Path, paths):
        if not path.is_dir():
            yield str(path)
            continue
        for name in list_files(path, *skipped):
            hidden = name.rpartition("/")[2].startswith(".")
            if not hidden or split_suffix(name)[1] in (*READ_SUFFIXES, ".xmp"):
                yield str(path / name)
