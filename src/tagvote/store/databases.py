"""The SQLite files of an output folder, which hold the work that cannot be done again."""

import errno
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from tagvote.errors import InputError, require_known_format
from tagvote.formats.files import atomic


@contextmanager
def open_database(
    path: Path, versions: Sequence[str], writing: bool
) -> Iterator[sqlite3.Connection]:
    """`versions` has the statements that lead to each. Only for `writing` is the file made or
    brought up to date: a reader gets today's form in memory.
    """
    try:
        if writing and not path.exists():  # whole or not at all, so that an empty one is damaged
            with atomic(path, replacing=False) as partial:
                _upgrade(fresh := sqlite3.connect(partial), versions)
                fresh.close()
        is_there = path.exists()
        with closing(
            sqlite3.connect(path if is_there else "", 30, check_same_thread=False)
        ) as file:
            version = file.execute("PRAGMA user_version").fetchone()[0]
            if is_there and not version:
                raise sqlite3.DatabaseError("it has been emptied")
            require_known_format(version, len(versions), path)
            if writing or version == len(versions):
                file.execute("PRAGMA synchronous = EXTRA")  # so that a power cut loses nothing
                yield _upgrade(file, versions)
            else:
                with closing(sqlite3.connect("", check_same_thread=False)) as copy:
                    file.backup(copy)
                    yield _upgrade(copy, versions)
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_FULL:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)) from error
        raise InputError(
            f"{path} cannot be used: {error}. Restore it from a backup, or delete it to go on "
            "without what it held."
        ) from error


def _upgrade(database: sqlite3.Connection, versions: Sequence[str]) -> sqlite3.Connection:
    if steps := versions[database.execute("PRAGMA user_version").fetchone()[0] :]:
        script = ";".join(["BEGIN", *steps, f"PRAGMA user_version = {len(versions)}", "COMMIT"])
        database.executescript(script)
    return database
