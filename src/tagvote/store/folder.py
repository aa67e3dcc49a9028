"""The output folder of a run: whose it is, its lock, and the way to all that it holds."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock, Timeout

from tagvote.collection.edits import Action, Written
from tagvote.collection.marks import Marks, PhotoFinder, PutBack, majority
from tagvote.collection.source import Source
from tagvote.collection.tags import normalize
from tagvote.errors import InputError
from tagvote.formats.files import read_json, write_text
from tagvote.formats.photo_files import WORK_FOLDER, stamp
from tagvote.store import layout, migrations
from tagvote.store.history import History, read_history
from tagvote.store.journal import open_journal
from tagvote.store.judgements import read_bound
from tagvote.store.layout import PROTECTED
from tagvote.store.marks import MarkFile
from tagvote.store.results import PhotoVectors, Results, read_results, read_vectors
from tagvote.words.protection import TEMPLATE, read_protected

_LEFT_BY_FILE_MANAGERS = {".DS_Store", "Thumbs.db", "desktop.ini"}


class OutputFolder:
    def __init__(self, path: Path) -> None:
        self.shown = path
        self.path = path.resolve()
        self.work = self.path / WORK_FOLDER
        self.cache, self.neighbors = self.work / "cache", self.work / "neighbors"
        self.downloads = self.work / "downloads"
        self.mark_file = MarkFile(self.path / layout.MARKS)
        names = (*layout.TABLES_AND_PAGE, layout.PAGE_FILES, layout.RESULTS, layout.VECTORS)
        self.outputs = [self.path / name for name in (*names, layout.PRIVATE_PAGE_FILES)]

    def overwrites(self, path: Path) -> bool:
        """Whether a run may replace this file."""
        ours = any(path.resolve().is_relative_to(place) for place in (*self.outputs, self.work))
        return ours and not (
            path.is_file() and path.resolve().is_relative_to(self.path / layout.JUDGEMENTS)
        )

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Hold the folder for one run. One that was refused before any work leaves no trace."""
        existed, was_ours = self.path.exists(), self.work.is_dir()
        if existed and not was_ours and not is_empty_folder(self.path, PROTECTED):
            raise InputError(
                f"{self.shown} exists, and is not the output of an earlier run. So that nothing "
                "of yours is overwritten, give --out a new or empty folder."
            )
        self.work.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.work / "lock").acquire(timeout=0)
        except Timeout:
            raise InputError(
                f"Another tagvote run is at work in {self.shown}. Wait for it, or stop it."
            ) from None
        with lock:
            self._remove_partial_files()
            try:
                yield
            finally:
                if not was_ours and not (self.path / layout.HISTORY).exists():
                    shutil.rmtree(self.work, ignore_errors=True)
                    if not existed and is_empty_folder(self.path):
                        self.path.rmdir()

    def history(self) -> History:
        return read_history(self.path, lambda: found.files if (found := self._stored()) else [])

    def last_results(self) -> Results | None:
        return found.moved_to(self.path) if (found := self._stored()) else None

    def results(self) -> Results:
        self.history()  # refuses a newer folder
        if not (found := self.last_results()):
            raise InputError(
                f"{self.shown} holds no finished run. Give the folder that `tagvote run` had as "
                "--out, once that has ended."
            )
        return found

    def summary(self) -> dict[str, Any]:
        if not (path := self.path / layout.SUMMARY).exists():
            self.results()  # refuses a folder without a run
            raise InputError(f"{self.shown} has no {path.name}. First run `tagvote update`.")
        return read_json(path)

    def vectors(self) -> PhotoVectors | None:
        return read_vectors(path) if (path := self.path / layout.VECTORS).exists() else None

    def marks(self, results: Results, files: Sequence[Path] = ()) -> Marks:
        """The run's judgements and the page's marks, and over both those in these `files`."""
        marks = majority(self.mark_file.before(results.judgements), results.finder)
        marks = marks.without(results.put_back)
        given = read_bound(self.path, {str(file.resolve()): file for file in files}, results.finder)
        return marks.overruled_by(majority(given, results.finder)) if given else marks

    def put_back(self, source: Source, finder: PhotoFinder, tags: pd.DataFrame) -> PutBack:
        """Among the `tags` that a run has just read."""
        if not source.tags_are_in_photos:
            return []
        latest: dict[int | None, Written] = {}
        with open_journal(self.path) as journal:
            for identity, written, is_sure in journal.written():
                if written:
                    latest.setdefault(finder.row(*identity), written if is_sure else Written())
        found = []
        for row, tag in tags.loc[tags["row"].isin(list(latest)), ["row", "tag"]].to_numpy():
            last = latest[row]
            if any(normalize(e.old) == tag and e.action != Action.RENAME for e in last.edits):
                found.append((row, tag, last.time))
            elif tag in last.overruled:
                found.append((row, tag, last.overruled[tag]))
        return found

    def stamps(self) -> tuple[object, object]:
        """One that changes with each run, and one with each apply and undo."""
        return stamp(self.path / layout.RESULTS), stamp(self.path / layout.JOURNAL)

    def collection_id(self, first: str) -> str:
        """Under which a browser keeps marks. It is the first run's, so that it outlives changes."""
        if not (path := self.path / layout.COLLECTION_ID).exists():
            write_text(path, first)
        return path.read_text()

    def protected(self) -> list[str]:
        path = self.path / PROTECTED
        return read_protected(path) if path.exists() else []

    def offer_protection(self) -> None:
        """The list is the owner's from then on, and no run writes to it."""
        if not (self.path / PROTECTED).exists():
            write_text(self.path / PROTECTED, TEMPLATE)

    def _stored(self) -> Results | None:
        if (self.path / layout.RESULTS).exists():
            return read_results(self.path / layout.RESULTS)
        is_older = (self.path / migrations.RECORD).exists()
        return migrations.results_from_record(self.path) if is_older else None

    def _remove_partial_files(self) -> None:
        """What a killed run was writing."""
        for place in ("", "review/**/", f"{WORK_FOLDER}/**/"):
            for partial in filter(Path.is_file, self.path.glob(f"{place}.partial-*")):
                partial.unlink()


def is_empty_folder(path: Path, *apart_from: str) -> bool:
    return path.is_dir() and {file.name for file in path.iterdir()} <= {
        *_LEFT_BY_FILE_MANAGERS,
        *apart_from,
    }
