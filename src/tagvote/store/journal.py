"""What `apply` has changed, or was about to: all that `undo` needs, and what is written so far."""

import json
import sqlite3
import struct
import threading
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from pathlib import Path

from tagvote.collection.edits import Action, Asker, Edit, Written
from tagvote.store.databases import open_database
from tagvote.store.layout import JOURNAL
from tagvote.store.relocation import Move

_VERSIONS = (
    """CREATE TABLE rounds (
        id INTEGER PRIMARY KEY AUTOINCREMENT, began TEXT, folder TEXT, root TEXT, ended INTEGER
    );
    CREATE TABLE entries (
        id INTEGER PRIMARY KEY, round INTEGER, name TEXT, old TEXT, new TEXT, modified INTEGER,
        delta BLOB, passed_over INTEGER DEFAULT 0
    );
    CREATE INDEX by_new ON entries (new)""",
    """CREATE TABLE photos (
        id INTEGER PRIMARY KEY, image TEXT, digest TEXT, picture TEXT, written TEXT, sure INTEGER
    );
    ALTER TABLE entries ADD size INTEGER; ALTER TABLE entries ADD photo INTEGER;
    CREATE INDEX by_photo ON entries (photo)""",
)
_OF_ROUND = "id IN (SELECT photo FROM entries WHERE round = ?)"
_PIECE = 4096
_REACH = 1 << 22  # how far a piece may have moved
_STEP = struct.Struct("<qQ")  # where in the new bytes, or -1 for what follows here, and how many

Identity = tuple[str, str, str]  # a photo's name, digest and picture


@dataclass(frozen=True)
class FileEntry:
    name: str  # relative to its round's root
    old: str | None  # the digest; None for a file that `apply` made
    new: str
    modified: int  # the old file's time, in nanoseconds
    delta: bytes
    size: int | None  # of the new file


@dataclass(frozen=True)
class Round:
    """One apply, together with those that went on with it after a stop."""

    id: int
    began: str
    root: Path
    ended: bool
    is_spent: bool  # an undo has been through it, and left only files that had changed since


class Journal:
    def __init__(self, database: sqlite3.Connection, folder: Path) -> None:
        self._database, self._folder = database, folder
        self._adding = threading.Lock()

    def origins(self, digest: str) -> set[str]:
        """The digests that a file had before `apply` changed it."""
        query = """
            WITH RECURSIVE line(digest) AS (
                VALUES (?) UNION SELECT old FROM entries, line WHERE new = digest
            ) SELECT digest FROM line"""
        return {row[0] for row in self._database.execute(query, [digest])}

    def written(self) -> Iterator[tuple[Identity, Written | None, bool]]:
        """What was made of each photo, the latest first: None if that has been undone. It is not
        sure if a stop may have come between the journal and the files.
        """
        query = """
            SELECT image, digest, picture, written, sure, id IN (SELECT photo FROM entries)
            FROM photos ORDER BY id DESC"""
        for image, digest, picture, text, is_sure, stands in self._database.execute(query):
            yield (image, digest, picture), _from_json(text) if stands else None, is_sure == 1

    def rounds(self) -> list[Round]:
        """Those with anything left to undo, the latest first, and with their photos' place now."""
        query = """
            SELECT rounds.id, began, folder, root, ended, min(passed_over)
            FROM rounds JOIN entries ON round = rounds.id
            GROUP BY rounds.id ORDER BY rounds.id DESC"""
        found = []
        for number, began, was, root, ended, is_spent in self._database.execute(query).fetchall():
            files = [str(Path(root, name)) for name in self.entries(number)]
            now = Move(was, str(self._folder), files)(root)
            found.append(Round(number, began, Path(now), bool(ended), bool(is_spent)))
        return found

    def entries(self, number: int) -> dict[str, list[int]]:
        """The numbers of each file's entries, the latest first."""
        found: dict[str, list[int]] = {}
        query = "SELECT name, id FROM entries WHERE round = ? ORDER BY id DESC"
        for name, entry in self._database.execute(query, [number]):
            found.setdefault(name, []).append(entry)
        return found

    def entry(self, number: int) -> FileEntry:
        query = "SELECT name, old, new, modified, delta, size FROM entries WHERE id = ?"
        return FileEntry(*self._database.execute(query, [number]).fetchone())

    def begin(self, root: Path) -> int:
        last = next(iter(self.rounds()), None)
        if last and not last.ended and not last.is_spent and last.root == root:
            return last.id
        values = f"{datetime.now():%Y-%m-%d %H:%M:%S}", str(self._folder), str(root)
        with self._database:
            query = "INSERT INTO rounds VALUES (NULL, ?, ?, ?, 0)"
            return self._database.execute(query, values).lastrowid or 0

    def add(
        self, number: int, photos: Iterable[tuple[Identity, Written, Sequence[FileEntry]]]
    ) -> list[int]:
        """They are on the disk when this returns their numbers. Any thread may call it."""
        numbers = []
        with self._adding, self._database:
            for identity, written, files in photos:
                query = "INSERT INTO photos VALUES (NULL, ?, ?, ?, ?, 0)"
                text = json.dumps(vars(written) | {"edits": list(map(vars, written.edits))})
                numbers.append(self._database.execute(query, (*identity, text)).lastrowid or 0)
                rows = [(number, *vars(each).values(), numbers[-1]) for each in files]
                query = "INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?, ?, 0, ?, ?)"
                self._database.executemany(query, rows)
        return numbers

    def confirm(self, photos: Iterable[int]) -> None:
        with self._adding, self._database:
            self._database.executemany("UPDATE photos SET sure = 1 WHERE id = ?", zip(photos))

    def begin_undo(self, number: int) -> None:
        """Until it ends, nothing is sure of the round's photos. -1 marks those that were."""
        with self._database:
            self._database.execute(
                f"UPDATE photos SET sure = -1 WHERE sure AND {_OF_ROUND}", [number]
            )

    def end_undo(self, number: int, undone: Sequence[int], passed_over: Iterable[int]) -> None:
        """A photo of which no file was taken back is as sure as before."""
        with self._database as database:
            query = "UPDATE photos SET sure = 0 WHERE id = (SELECT photo FROM entries WHERE id = ?)"
            database.executemany(query, zip(undone))
            database.execute(f"UPDATE photos SET sure = 1 WHERE sure AND {_OF_ROUND}", [number])
            database.executemany("DELETE FROM entries WHERE id = ?", zip(undone))
            database.executemany(
                "UPDATE entries SET passed_over = 1 WHERE id = ?", zip(passed_over)
            )
        self.end()

    def end(self) -> None:
        with self._database:
            self._database.execute("UPDATE rounds SET ended = 1 WHERE NOT ended")


@contextmanager
def open_journal(folder: Path, writing: bool = False) -> Iterator[Journal]:
    with open_database(folder / JOURNAL, _VERSIONS, writing) as database:
        yield Journal(database, folder)


def _from_json(text: str) -> Written:
    stored = json.loads(text)
    edits = [
        Edit(
            Action(e["action"]),
            e["old"],
            e["new"],
            Asker(e["by"]),
            None if e["parents"] is None else tuple(e["parents"]),
            e["cause"],
        )
        for e in stored.pop("edits")
    ]
    had = {word: tuple(above) for word, above in stored.pop("had").items()}
    return Written(had, edits, former=list(map(tuple, stored.pop("former"))), **stored)


def delta(old: bytes, new: bytes) -> bytes:
    """A file's old bytes, told by its new ones, from which they differ in a few kilobytes."""
    steps: list[list[int]] = []  # where in the new bytes or -1, where in the old, and how many
    shift = len(new) - len(old)
    for start in range(0, len(old), _PIECE):
        piece, place = old[start : start + _PIECE], max(start + shift, 0)
        if not new.startswith(piece, place):
            place = new.find(piece, max(place - _REACH, 0), place + _REACH)
        if place >= 0 and steps and steps[-1][0] >= 0 and steps[-1][0] + steps[-1][2] == place:
            steps[-1][2] += len(piece)
        else:
            steps.append([place, start, len(piece)])
        shift = place - start if place >= 0 else shift
    parts = (
        (_STEP.pack(place, size), old[start : start + size] if place < 0 else b"")
        for place, start, size in steps
    )
    return zlib.compress(b"".join(chain.from_iterable(parts)), 1)


def restored(new: bytes, packed: bytes) -> bytes:
    steps, parts, at = zlib.decompress(packed), [], 0
    while at < len(steps):
        place, size = _STEP.unpack_from(steps, at)
        at += _STEP.size
        parts.append(steps[at : at + size] if place < 0 else new[place : place + size])
        at += size * (place < 0)
    return b"".join(parts)
