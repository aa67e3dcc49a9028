"""Where an export may go: somewhere new."""

from pathlib import Path

from tagvote.edits.table_files import WRITERS
from tagvote.errors import InputError
from tagvote.formats.tabular.reading import SUFFIXES
from tagvote.pipeline.output_folder import OutputFolder, is_empty_folder


def names_a_table(out: Path) -> bool:
    return out.suffix.lower() in (*SUFFIXES, ".json", ".xls", ".ods")


def check_destination(
    folder: OutputFolder, out: Path, program: str | None = None, is_a_set: bool = False
) -> None:
    if program and names_a_table(out):
        raise InputError("--for writes keywords for photos. Give --out a folder, not a table.")
    if folder.overwrites(out):
        raise InputError(f"{out} belongs to the run, which would overwrite it. Choose another.")
    if out.suffix.lower() in (".yaml", ".yml"):
        raise InputError(f"This would make a folder named {out.name}. Give --out a folder's name.")
    if out.exists() and (names_a_table(out) or not is_empty_folder(out)):
        raise InputError(f"{out} exists, and export overwrites nothing. Give --out a new name.")
    if names_a_table(out) and out.suffix.lower() not in WRITERS and not is_a_set:
        raise InputError(f"A table is written as one of {', '.join(WRITERS)}.")
