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
    """Yield a folder that becomes `out` on success. `out` is new, or holds nothing of a user's."""
    out = out.resolve()
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=out.parent) as scratch:
        (whole := Path(scratch, "set")).mkdir()
        yield whole
        if not out.exists():
            whole.rename(out)
        else:  # it may be somebody's working directory
            for part in list(whole.iterdir()):
                shutil.move(part, out)


def require_outside(out: Path, source: Source) -> None:
    """For a set that is all that its folder holds."""
    inside = [out.resolve().is_relative_to(p or "") for p in (source.path, source.ignore)]
    if inside == [True, False]:
        raise InputError(f"{out} would become part of the set in {source.path}. Choose another.")


def within(folder: Path, name: str | Path) -> Path:
    """The place for a file, with its folders made."""
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    return folder / name
