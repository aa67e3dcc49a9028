"""The marks made in `tagvote review`. None is ever deleted: a later one replaces it."""

import secrets
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from tagvote.collection.marks import ON_WORDS, Answers
from tagvote.collection.tags import normalize
from tagvote.errors import InputError
from tagvote.formats.judgements import FORMAT as FILE_FORMAT
from tagvote.formats.judgements import parse_answers
from tagvote.review.layout import LEDGER

FORMAT = 1


class Mark(NamedTuple):
    """A row of a judgements file."""

    topic: str
    image: str
    digest: str
    picture: str
    tag: str
    relevant: str
    to: str
    sample: str
    time: str

    @property
    def subject(self) -> tuple[str, ...]:
        if self.topic in ON_WORDS:
            return self.topic, self.tag
        return self.image, self.digest, normalize(self.tag)


class Overtaken(Exception):
    """Another tab has marked the same thing, and this one had not seen that."""


_FIELDS = Mark._fields
_COLUMNS = ", ".join(f'"{name}"' for name in _FIELDS)


class Ledger:
    def __init__(self, out: Path) -> None:
        self._path = out / LEDGER

    def begin(self) -> str:
        """Make the file if it is missing. Returns the id of its judge."""
        with self._writing() as database:
            if not database.execute("PRAGMA user_version").fetchone()[0]:
                database.execute(f"CREATE TABLE marks (number INTEGER PRIMARY KEY, {_COLUMNS})")
                database.execute(
                    "CREATE TABLE judge AS SELECT ? AS id", [f"owner{secrets.token_hex(8)}"]
                )
                database.execute(f"PRAGMA user_version = {FORMAT}")
            return database.execute("SELECT id FROM judge").fetchone()[0]

    def add(self, marks: Sequence[Mark], seen: int) -> None:
        """All or none, and on disk when this returns. The tab has `seen` up to that number."""
        with self._writing() as database:
            unseen = database.execute(f"SELECT {_COLUMNS} FROM marks WHERE number > ?", [seen])
            taken = {Mark(*row).subject for row in unseen}
            if taken and any(mark.subject in taken for mark in marks):
                raise Overtaken
            database.executemany(
                f"INSERT INTO marks ({_COLUMNS}) VALUES ({', '.join('?' * len(_FIELDS))})",
                marks,
            )

    def since(self, seen: int) -> list[dict[str, Any]]:
        """The marks after that number, each with its `number`."""
        rows = self._read(f"SELECT number, {_COLUMNS} FROM marks WHERE number > ?", seen)
        return [dict(zip(["number", *_FIELDS], row, strict=True)) for row in rows]

    def __len__(self) -> int:
        return sum(last or 0 for (last,) in self._read("SELECT max(number) FROM marks"))

    def before(self, files: Answers | None) -> Answers | None:
        """These marks and then the files', which thus win where one was changed after saving."""
        marks = self._read(f"SELECT {_COLUMNS}, id FROM marks, judge ORDER BY number")
        if not marks:
            return files
        rows = pd.DataFrame(marks, columns=[*_FIELDS, "judge_id"], dtype="str")
        rows = rows.assign(judge="", format=str(FILE_FORMAT))
        own = parse_answers(rows, lambda row: f"{self._path}, mark {row}", "")
        parts = [own.assign(from_file=False), *([files.rows] if files else [])]
        return Answers(pd.concat(parts, ignore_index=True), files.origin if files else "")

    def _read(self, query: str, *values: object) -> list[tuple[Any, ...]]:
        if not self._path.exists():
            return []
        with self._opened() as database:
            begun = database.execute("PRAGMA user_version").fetchone()[0]
            return database.execute(query, values).fetchall() if begun else []

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._opened() as database, database:
            database.execute("PRAGMA synchronous = EXTRA")  # so that a power cut too loses nothing
            database.execute("BEGIN IMMEDIATE")
            yield database

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._path, 30, isolation_level=None)) as database:
                if database.execute("PRAGMA user_version").fetchone()[0] > FORMAT:
                    raise InputError(f"{self._path} was written by a newer tagvote. Upgrade.")
                yield database
        except sqlite3.Error as error:
            raise InputError(f"The marks in {self._path} cannot be used: {error}.") from error
