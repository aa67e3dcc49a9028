"""Where things that can be made again are kept for the user, even if their home is read-only."""

import atexit
import os
import shutil
import tempfile
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    """The user's own if that can be written, or else one that lasts as long as this process."""
    usual = user_cache_path("tagvote")
    return usual if can_write(usual) else _temporary_folder()


def can_write(folder: Path) -> bool:
    """Whether files can be made in the folder, once it has been made itself."""
    existing = next(filter(os.path.exists, [folder, *folder.absolute().parents]))
    return existing.is_dir() and os.access(existing, os.W_OK)


@cache
def _temporary_folder() -> Path:
    folder = tempfile.mkdtemp(prefix="tagvote-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)
