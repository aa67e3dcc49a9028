"""`tagvote undo`."""

from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from tagvote.collection.source import Source
from tagvote.edits.journal import open_journal
from tagvote.edits.undoing import undo
from tagvote.errors import InputError
from tagvote.pipeline.output_folder import OutputFolder


def main(arguments: Namespace) -> None:
    folder = OutputFolder(arguments.folder)
    if not folder.work.is_dir():
        raise InputError(f"{folder.shown} holds no run. Give the folder that `apply` was given.")
    with folder.claimed(), open_journal(folder) as journal:
        undone = undo(journal, _photos_of_last_run(folder))
    if not undone:
        print("There is nothing to undo.")
        return
    print(f"Took back the apply of {undone.round.began}: {undone.tally} in {undone.round.root}.")
    if undone.tally:
        print("Have your program read them again, as after the apply.")
    if undone.earlier:
        print(f"One more undo would take back the apply of {undone.earlier.began}.")
    undone.tally.raise_if_incomplete()


def _photos_of_last_run(folder: OutputFolder) -> Path | None:
    with suppress(InputError):  # the journal alone is enough to undo
        source = Source(**folder.record().attrs["source"])
        return Path(source.images or str(source.path))
    return None
