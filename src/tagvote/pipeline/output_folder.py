"""The output folder of a run: whose it is, its lock, and where things lie in it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
from filelock import FileLock, Timeout

from tagvote.errors import InputError
from tagvote.formats.files import write_text
from tagvote.formats.photo_files import WORK_FOLDER
from tagvote.pipeline import memory
from tagvote.pipeline.relocation import relocated
from tagvote.review.layout import (
    GROUNDS,
    PAGE_FILES,
    PROTECTED,
    RECORD,
    RECORD_FORMAT,
    SEARCHABLE,
    TABLES_AND_PAGE,
)
from tagvote.words.protection import TEMPLATE, read_protected

_LEFT_BY_FILE_MANAGERS = {".DS_Store", "Thumbs.db", "desktop.ini"}
# What Snakemake kept here for the first release, and nothing reads now.
_OBSOLETE = (".snakemake", "logs", "snakemake.log", "config.json", "results/photos/*")


class OutputFolder:
    def __init__(self, path: Path) -> None:
        self.shown = path
        self.path = path.resolve()
        self.work = self.path / WORK_FOLDER
        self.cache = self.work / "cache"
        self.outputs = [
            self.path / name for name in (*TABLES_AND_PAGE, PAGE_FILES, RECORD, GROUNDS, SEARCHABLE)
        ]

    def overwrites(self, path: Path) -> bool:
        """Whether a run may replace this file."""
        ours = any(path.resolve().is_relative_to(place) for place in (*self.outputs, self.work))
        return ours and not (
            path.is_file() and path.resolve().is_relative_to(self.work / "judgements")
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
                if not was_ours and not (self.work / memory.NAME).exists():
                    shutil.rmtree(self.work, ignore_errors=True)
                    if not existed and is_empty_folder(self.path):
                        self.path.rmdir()

    def record(self) -> pd.DataFrame:
        """The last finished run's tags, as `review.tables.record` gives them."""
        memory.read_memory(self.work)  # refuses a newer folder
        path = self.path / RECORD
        if not path.is_file():
            raise InputError(
                f"{self.shown} holds no finished run. Give the folder that `tagvote run` had as "
                "--out, once that has ended."
            )
        try:
            record = pd.read_parquet(path)
        except ValueError as error:
            raise InputError(f"{path} is damaged. Delete it and run again.") from error
        if record.attrs["format"] > RECORD_FORMAT:
            raise InputError(
                f"{self.shown} was written by a newer tagvote. Upgrade, or run into a new folder."
            )
        return relocated(record, self.path, (self.work / memory.NAME).exists())

    def protected(self) -> list[str]:
        path = self.path / PROTECTED
        return read_protected(path) if path.exists() else []

    def offer_protection(self) -> None:
        """The list is the owner's from then on, and no run writes to it."""
        if not (self.path / PROTECTED).exists():
            write_text(self.path / PROTECTED, TEMPLATE)

    def remove_obsolete(self) -> None:
        for path in [path for pattern in _OBSOLETE for path in self.work.glob(pattern)]:
            if path.is_dir():
                shutil.rmtree(path)
            elif path not in self.outputs:
                path.unlink()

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
