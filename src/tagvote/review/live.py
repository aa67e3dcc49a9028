"""An output folder as its marks make it, kept up to date while it is being reviewed."""

import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import pandas as pd

from tagvote.errors import InputError
from tagvote.formats.photo_files import stamp
from tagvote.review.grounds import Grounds, read_grounds
from tagvote.review.layout import GROUNDS, RECORD
from tagvote.review.ledger import Ledger
from tagvote.review.page import render_outcome
from tagvote.review.page_data import changing_columns


class Folder(Protocol):
    path: Path
    shown: Path

    def record(self) -> pd.DataFrame: ...

    def protected(self) -> list[str]: ...


@dataclass(frozen=True)
class Run:
    grounds: Grounds
    files: pd.DataFrame  # `archive` and `path`, by digest


@dataclass(frozen=True)
class Outcome:
    columns: bytes
    summary: str


def grounds_of(folder: Folder, record: pd.DataFrame) -> Grounds | None:
    """None for a folder of release 0.1."""
    if "id" not in record.attrs:
        return None
    path = folder.path / GROUNDS
    if not path.exists() or (grounds := read_grounds(path)).about["id"] != record.attrs["id"]:
        raise InputError(
            f"The last run in {folder.shown} has not ended. Wait for it, or run `tagvote update`."
        )
    return grounds


class Live:
    """Thread-safe. A run may replace the folder's results meanwhile."""

    def __init__(self, folder: Folder) -> None:
        self._folder, self.ledger = folder, Ledger(folder.path)
        self._loading, self._deciding = threading.Lock(), threading.Lock()
        self._runs: dict[object, Run] = {}
        self._outcomes: dict[object, Outcome] = {}
        self.run()
        self.judge = self.ledger.begin()

    def run(self) -> Run:
        with self._loading:
            version = stamp(self._folder.path / RECORD)
            if version not in self._runs:
                self._runs = {version: self._load()}
            return self._runs[version]

    def outcome(self) -> Outcome:
        with self._deciding:
            grounds, listed = self.run().grounds, self._folder.protected()
            state = (grounds.about["id"], len(self.ledger), *listed)
            if state not in self._outcomes:
                verdicts, thresholds = grounds.verdicts(grounds.decisions(self.ledger), listed)
                columns = changing_columns(verdicts, grounds.evidence.tags.words).values()
                summary = render_outcome(grounds.about, verdicts, thresholds)
                self._outcomes = {state: Outcome(b"".join(c.tobytes() for c in columns), summary)}
            return self._outcomes[state]

    def _load(self) -> Run:
        record = self._folder.record()
        if not (grounds := grounds_of(self._folder, record)):
            raise InputError(
                f"{self._folder.shown} is from an earlier tagvote. First run `tagvote update`."
            )
        photos = record[record["digest"] != ""].drop_duplicates("digest")
        return Run(grounds, photos.set_index("digest")[["archive", "path"]])
