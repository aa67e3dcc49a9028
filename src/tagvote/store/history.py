"""What an output folder remembers between runs: `run.json`."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from tagvote.collection.source import Source
from tagvote.errors import InputError, require_known_format
from tagvote.formats.files import read_json, write_json
from tagvote.store.layout import HISTORY, JUDGEMENTS
from tagvote.store.migrations import history_from_version_1, history_from_version_2
from tagvote.store.relocation import Move

FORMAT = 3
KeptFiles = dict[str, str]  # a user's judgements file -> our copy, relative to the work folder


@dataclass(frozen=True)
class RunSettings:
    """All that decides the verdicts, apart from judgements and what any file holds."""

    source: Source
    feature: str
    method: str
    k: int | None = None
    loss: float | None = None
    precision: float | None = None
    model: str | None = None  # a folder with the pretrained networks
    second_look: int | None = None  # photos
    predictions: str | None = None  # a file


@dataclass(frozen=True)
class FinishedRun:
    settings: RunSettings
    judgements: KeptFiles
    summary: str = ""
    elsewhere: list[str] = field(default_factory=list)  # photos outside the source's folder
    fingerprints: list[str] = field(default_factory=list)  # of its inputs, those, and its outputs


@dataclass(frozen=True)
class History:
    """The first four are of the last run that began, whether or not it ended."""

    feature: str = ""
    had_embeddings: bool = False
    photos: int = 0  # that have been described with that feature
    judgements: KeptFiles = field(default_factory=dict)
    finished: FinishedRun | None = None  # the run whose results the folder holds
    unfinished: RunSettings | None = None  # a later one

    @property
    def last_settings(self) -> RunSettings | None:
        return self.unfinished or (self.finished.settings if self.finished else None)


def write_history(folder: Path, history: History) -> None:
    write_json(folder / HISTORY, {"format": FORMAT, "folder": str(folder), **asdict(history)})


def read_history(folder: Path, photo_files: Callable[[], list[str]]) -> History:
    """With the paths that hold now. The last run's `photo_files` tell if its source came along."""
    if not (path := folder / HISTORY).exists():
        return History()
    try:
        stored = read_json(path)
        require_known_format(version := int(stored.pop("format")), FORMAT, folder)
        stored = history_from_version_1(path.parent, stored) if version == 1 else stored
        stored = history_from_version_2(stored) if version <= 2 else stored
        was, done = stored.pop("folder", None) or str(folder), stored.pop("finished")
        move = Move(was, str(folder), photo_files() if was != str(folder) else ())

        def settings(own: dict[str, Any]) -> RunSettings:
            found = RunSettings(move.source(Source(**own.pop("source"))), **own)
            return replace(found, model=move(found.model), predictions=move(found.predictions))

        for holder in filter(None, [stored, done]):
            holder["judgements"] = {move(file): copy for file, copy in holder["judgements"].items()}
        finished = done and FinishedRun(settings(done.pop("settings")), **done)
        unfinished = (later := stored.pop("unfinished")) and settings(later)
        return History(**stored, finished=finished, unfinished=unfinished)
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"{path} is damaged. Delete it, and run again with all options and judgements. "
            f"Copies of those are in {folder / JUDGEMENTS}."
        ) from error
