"""The marks made in `tagvote review`. None is ever deleted: a later one replaces it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from tagvote.collection.marks import ON_WORDS, Answers
from tagvote.collection.tags import normalize
from tagvote.formats.judgements import FORMAT, parse_answers
from tagvote.store.databases import open_database

_VERSIONS = (
    """CREATE TABLE marks (
        number INTEGER PRIMARY KEY, topic, image, digest, picture, tag, relevant, "to", sample, time
    );
    CREATE TABLE judge AS SELECT 'owner' || lower(hex(randomblob(8))) AS id""",
    """ALTER TABLE marks ADD judge DEFAULT ''; ALTER TABLE marks ADD judge_id DEFAULT ''""",
)


class Mark(NamedTuple):
    """A row of a judgements file. The owner's have no judge."""

    topic: str
    image: str
    digest: str
    picture: str
    tag: str
    relevant: str
    to: str
    sample: str
    time: str
    judge: str = ""
    judge_id: str = ""

    @property
    def subject(self) -> tuple[str, ...]:
        about = (
            (self.topic, self.tag) if self.topic in ON_WORDS else (self.image, normalize(self.tag))
        )
        return self.judge_id, *about


class Overtaken(Exception):
    """Another tab has marked the same thing, and this one had not seen that."""


_COLUMNS = ", ".join(f'"{name}"' for name in Mark._fields)


class MarkFile:
    def __init__(self, path: Path) -> None:
        self._path = path

    def __len__(self) -> int:
        return self._read("SELECT max(number) FROM marks")[0][0] or 0

    def owner(self) -> str:
        """Their id as a judge. This makes the file, if it is missing."""
        with open_database(self._path, _VERSIONS, writing=True) as database:
            return database.execute("SELECT id FROM judge").fetchone()[0]

    def add(self, marks: Sequence[Mark], seen: int) -> None:
        """All or none, and on disk when this returns. The tab has `seen` up to that number."""
        with open_database(self._path, _VERSIONS, writing=True) as database, database:
            database.execute("BEGIN IMMEDIATE")
            unseen = database.execute(f"SELECT {_COLUMNS} FROM marks WHERE number > ?", [seen])
            taken = {Mark(*row).subject for row in unseen}
            if taken and any(mark.subject in taken for mark in marks):
                raise Overtaken
            values = ", ".join("?" * len(Mark._fields))
            database.executemany(f"INSERT INTO marks ({_COLUMNS}) VALUES ({values})", marks)

    def since(self, seen: int) -> dict[int, Mark]:
        """The marks after that number, by their numbers."""
        rows = self._read(f"SELECT number, {_COLUMNS} FROM marks WHERE number > ?", seen)
        return {number: Mark(*values) for number, *values in rows}

    def before(self, files: Answers | None) -> Answers | None:
        """These marks and then the files', which thus win where one was changed after saving."""
        if not (marks := self._read(f"SELECT {_COLUMNS}, id FROM marks, judge ORDER BY number")):
            return files
        rows = pd.DataFrame(marks, columns=[*Mark._fields, "owner"], dtype="str")
        imported, owner = rows["judge_id"] != "", rows.pop("owner")
        rows = rows.assign(format=str(FORMAT), judge_id=rows["judge_id"].where(imported, owner))
        own = parse_answers(rows, lambda row: f"{self._path}, mark {row}", "")
        parts = [own.assign(from_file=imported), *([files.rows] if files else [])]
        return Answers(pd.concat(parts, ignore_index=True), "")

    def _read(self, query: str, *values: object) -> list[tuple[Any, ...]]:
        with open_database(self._path, _VERSIONS, writing=False) as database:
            return database.execute(query, values).fetchall()
