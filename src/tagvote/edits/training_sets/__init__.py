"""Writing a training set again in its own form, with only the edited labels changed."""

from importlib import import_module
from pathlib import Path
from typing import Any

from tagvote.collection.source import Source
from tagvote.edits.destination import names_a_table
from tagvote.edits.edit_list import Edits
from tagvote.edits.identity import Origins, check_edited_photos, never_applied
from tagvote.readers.registry import READERS


def writes(source: Source, out: Path, program: str | None) -> bool:
    """Whether the export is the set itself, and not a table of its tags or a program's sidecars."""
    if program or not READERS[source.reader].writer:
        return False
    return not names_a_table(out) or _writer(source).fits_in_a_file(source, out.suffix.lower())


def write(out: Path, edits: Edits, origins: Origins = never_applied) -> str:
    """Returns what to tell the user."""
    check_edited_photos(edits, origins)
    return _writer(edits.source).write(out, edits)


def _writer(source: Source) -> Any:
    return import_module(READERS[source.reader].writer)
