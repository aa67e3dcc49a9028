"""A folder that appears whole or not at all."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tagvote.collection.source import Source
from tagvote.errors import InputError


@contextmanager
def new_folder(out: Path) -> Iterator[Path]:
    """Yield a folder that becomes `out` on success, unless it stays empty."""
    out = out.resolve()
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=out.parent) as scratch:
        (whole := Path(scratch, "whole")).mkdir()
        yield whole
        parts = list(whole.iterdir())
        if out.exists():  # it may be somebody's working directory
            for part in parts:
                shutil.move(part, out)
        elif parts:
            whole.rename(out)


def require_outside(out: Path, source: Source) -> None:
    """For a set that is all that its folder holds."""
    in_set, ignored = (p and out.resolve().is_relative_to(p) for p in (source.path, source.ignore))
    if in_set and not ignored:
        raise InputError(f"{out} would become part of the set in {source.path}. Choose another.")


def within(folder: Path, name: str | Path) -> Path:
    """The place for a file, with its folders made."""
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    return folder / name
