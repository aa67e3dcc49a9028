"""The output folder of a run: whose it is, its lock, and what it keeps between runs."""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

import pandas as pd

from tagvote.collection.photo_files import WORK_FOLDER
from tagvote.errors import InputError
from tagvote.files import atomic, read_json, write_json
from tagvote.report.owner_tables import RECORD_FORMAT

MEMORY_FORMAT = 1
COLLECTION = "photos"
CACHE = "cache"

_OURS = ("tags.csv", "suggestions.csv", "reliable.csv", "skipped.csv", "index.html", "review")
_LEFT_BY_FILE_MANAGERS = {".DS_Store", "Thumbs.db", "desktop.ini"}


@dataclass(frozen=True)
class Memory:
    feature: str = ""
    had_embeddings: bool = False
    photos: int = 0  # that have been described with that feature
    judgements: dict[str, str] = field(default_factory=dict)  # the user's file -> our copy


class OutputFolder:
    def __init__(self, path: Path) -> None:
        self.shown = path
        self.path = path.resolve()
        self.work = self.path / WORK_FOLDER
        self.results = self.work / "results" / COLLECTION
        self._memory = self.work / "run.json"

    def overwrites(self, path: Path) -> bool:
        """Whether a run may replace this file."""
        return any(path.resolve().is_relative_to(self.path / n) for n in (*_OURS, WORK_FOLDER))

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Hold the folder for one run. One that was refused before any work leaves no trace."""
        existed = self.path.exists()
        if existed and not self.work.is_dir() and not is_empty_folder(self.path):
            raise InputError(
                f"{self.shown} exists, and is not the output of an earlier run. So that nothing "
                "of yours is overwritten, give --out a new or empty folder."
            )
        self.work.mkdir(parents=True, exist_ok=True)
        with (self.work / "lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(
                    f"Another tagvote run is at work in {self.shown}. Wait for it, or stop it."
                ) from None
            self._remove_partial_files()
            try:
                yield
            finally:
                if not self._memory.exists() and not self.results.exists():
                    shutil.rmtree(self.work)
                    if not existed:
                        self.path.rmdir()

    def memory(self) -> Memory:
        if not self._memory.exists():
            return Memory()
        try:
            stored = read_json(self._memory)
            version = int(stored.pop("format"))
            memory = Memory(**stored) if version <= MEMORY_FORMAT else None
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"{self._memory} is damaged. Delete it and run again.") from error
        if memory is None:
            raise self._too_new()
        return memory

    def remember(self, memory: Memory) -> None:
        write_json(self._memory, {"format": MEMORY_FORMAT, **asdict(memory)})

    def keep_copies(self, files: Sequence[Path]) -> dict[str, str]:
        """Copy judgements, which often lie among downloads and are the only work done by hand."""
        copies = {}
        for file in files:
            if not file.is_file():
                raise InputError(f"There is no judgements file {file}. Check the path.")
            original, content = file.resolve(), file.read_bytes()
            key = hashlib.sha256(os.fsencode(original) + content).hexdigest()[:12]
            copies[str(original)] = copy = f"judgements/{key}/{original.name}"
            if not (self.work / copy).exists():
                with atomic(self.work / copy) as partial:
                    partial.write_bytes(content)
        return copies

    def record(self) -> pd.DataFrame:
        """The last finished run's tags, as `owner_tables.record` gives them."""
        self.memory()
        path = self.results / "record.parquet"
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
            raise self._too_new()
        return record

    def _too_new(self) -> InputError:
        return InputError(
            f"{self.shown} was written by a newer tagvote. Upgrade, or run into a new folder."
        )

    def _remove_partial_files(self) -> None:
        """What a killed run was writing."""
        for place in ("", "review/**/", f"{WORK_FOLDER}/**/"):
            for partial in filter(Path.is_file, self.path.glob(f"{place}.partial-*")):
                partial.unlink()


def is_empty_folder(path: Path) -> bool:
    return path.is_dir() and {file.name for file in path.iterdir()} <= _LEFT_BY_FILE_MANAGERS
