"""Knowing, without reading a photo or a table, that a run would change nothing."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from tagvote.collection.source import Source
from tagvote.formats.photo_files import files_fingerprint, files_within
from tagvote.readers.registry import READERS

_PACKAGE = Path(__file__).parents[1]


@dataclass(frozen=True)
class Snapshot:
    """Fingerprints of what a run read, taken before it did, and of what it wrote."""

    inputs: str
    elsewhere: list[str]  # photos that a table names outside its folder of photos
    of_elsewhere: str
    outputs: str

    def holds(self, inputs: str, outputs: Iterable[Path]) -> bool:
        now = inputs, files_fingerprint(self.elsewhere), files_fingerprint(outputs)
        return now == (self.inputs, self.of_elsewhere, self.outputs)


def inputs_fingerprint(source: Source, model: str | None, choices: object) -> str:
    """Of the source, the owner's networks and `choices`, and the code that works on those."""
    code = [path for kind in ("*.py", "*.toml", "templates") for path in _PACKAGE.rglob(kind)]
    read = [*_watched(source), *([Path(model)] if model else []), *sorted(code)]
    files = files_fingerprint(read, filter(None, [source.ignore]))
    return hashlib.sha256(ascii([files, choices]).encode()).hexdigest()[:16]


def unwatched(source: Source, photos: Iterable[str]) -> list[str]:
    watched = set(files_within(_watched(source), filter(None, [source.ignore])))
    return [photo for photo in photos if photo and photo not in watched]


def _watched(source: Source) -> list[Path]:
    own_vectors = [Path(source.embeddings)] if source.embeddings else []
    return list(dict.fromkeys([*READERS[source.reader].watched(source).listing, *own_vectors]))
