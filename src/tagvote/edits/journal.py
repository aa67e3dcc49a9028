"""What `apply` has changed, or was about to, with all that `undo` needs."""

import errno
import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from tagvote.errors import InputError
from tagvote.pipeline.output_folder import OutputFolder
from tagvote.pipeline.relocation import Move

FORMAT = 1
NAME = "journal.sqlite"

_SCHEMA = f"""
BEGIN;
CREATE TABLE rounds (
    id INTEGER PRIMARY KEY AUTOINCREMENT, began TEXT, folder TEXT, root TEXT, ended INTEGER
);
CREATE TABLE entries (
    id INTEGER PRIMARY KEY, round INTEGER, name TEXT, old TEXT, new TEXT, modified INTEGER,
    delta BLOB, passed_over INTEGER DEFAULT 0
);
CREATE INDEX by_new ON entries (new);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


@dataclass(frozen=True)
class Entry:
    name: str  # relative to its round's root
    old: str | None  # the digest; None for a file that `apply` made
    new: str
    modified: int  # the old file's time, in nanoseconds
    delta: bytes


@dataclass(frozen=True)
class Round:
    """One apply, together with those that went on with it after a stop."""

    id: int
    began: str
    root: Path
    ended: bool
    is_spent: bool  # an undo has been through it, and left only files that had changed since


class Journal:
    def __init__(self, database: sqlite3.Connection, folder: OutputFolder) -> None:
        self._database, self._folder = database, folder
        self._adding = threading.Lock()

    def origins(self, digest: str) -> set[str]:
        query = """
            WITH RECURSIVE line(digest) AS (
                VALUES (?) UNION SELECT old FROM entries, line WHERE new = digest
            ) SELECT digest FROM line"""
        return {row[0] for row in self._database.execute(query, [digest])}

    def rounds(self) -> list[Round]:
        """Those with anything left to undo, the latest first, and with their photos' place now."""
        query = """
            SELECT rounds.id, began, folder, root, ended, min(passed_over)
            FROM rounds JOIN entries ON round = rounds.id
            GROUP BY rounds.id ORDER BY rounds.id DESC"""
        found = []
        for number, began, was, root, ended, is_spent in self._database.execute(query).fetchall():
            files = [str(Path(root, name)) for name in self.names(number)]
            now = Move(was, str(self._folder.path), files)(root)
            found.append(Round(number, began, Path(now), bool(ended), bool(is_spent)))
        return found

    def names(self, number: int) -> list[str]:
        query = "SELECT DISTINCT name FROM entries WHERE round = ? ORDER BY name"
        return [row[0] for row in self._database.execute(query, [number])]

    def entries(self, number: int) -> dict[str, list[int]]:
        """The numbers of each file's entries, the latest first."""
        found: dict[str, list[int]] = {}
        query = "SELECT name, id FROM entries WHERE round = ? ORDER BY id DESC"
        for name, entry in self._database.execute(query, [number]):
            found.setdefault(name, []).append(entry)
        return found

    def entry(self, number: int) -> Entry:
        query = "SELECT name, old, new, modified, delta FROM entries WHERE id = ?"
        return Entry(*self._database.execute(query, [number]).fetchone())

    def begin(self, root: Path) -> int:
        last = next(iter(self.rounds()), None)
        if last and not last.ended and not last.is_spent and last.root == root:
            return last.id
        values = f"{datetime.now():%Y-%m-%d %H:%M:%S}", str(self._folder.path), str(root)
        with self._database:
            query = "INSERT INTO rounds VALUES (NULL, ?, ?, ?, 0)"
            return self._database.execute(query, values).lastrowid or 0

    def add(self, number: int, entries: Iterable[Entry]) -> None:
        """They are on the disk when this returns. Any thread may call it."""
        query = "INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?, ?, 0)"
        with self._adding, self._database:
            self._database.executemany(query, [(number, *vars(each).values()) for each in entries])

    def end(self) -> None:
        with self._database:
            self._database.execute("UPDATE rounds SET ended = 1 WHERE NOT ended")

    def settle(self, undone: Iterable[int], passed_over: Iterable[int]) -> None:
        with self._database:
            self._database.executemany("DELETE FROM entries WHERE id = ?", zip(undone))
            query = "UPDATE entries SET passed_over = 1 WHERE id = ?"
            self._database.executemany(query, zip(passed_over))


@contextmanager
def open_journal(folder: OutputFolder, create: bool = False) -> Iterator[Journal]:
    """Unless it is to `create` one, a folder without a journal gets an empty one in memory."""
    path = folder.work / NAME
    place = path if create or path.exists() else ":memory:"
    try:
        with closing(sqlite3.connect(place, check_same_thread=False)) as database:
            version = database.execute("PRAGMA user_version").fetchone()[0]
            if version > FORMAT:
                raise InputError(f"{path} was written by a newer tagvote. Upgrade to use it.")
            if not version:
                database.executescript(_SCHEMA)
            yield Journal(database, folder)
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_FULL:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)) from error
        raise InputError(f"The journal {path} cannot be used: {error}.") from error
