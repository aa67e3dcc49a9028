"""The `huggingface` reader: an image folder with a table of metadata, or one for each split."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd

from tagvote.collection.edits import SetEdits
from tagvote.collection.listing import Listing
from tagvote.collection.source import Outline, Source, Watched
from tagvote.errors import InputError
from tagvote.formats.files import new_folder, within
from tagvote.formats.photo_files import list_files
from tagvote.formats.tabular.columns import TagTable, read_tag_table
from tagvote.formats.tabular.reading import MissingColumn
from tagvote.formats.tabular.writing import SUFFIXES
from tagvote.readers.table import listing_of_tables, pairs_of, rewrite, unmade_in
from tagvote.readers.training_sets import require_outside, survey_of

_METADATA = (
    "metadata.jsonl",
    "metadata.csv",
    "metadata.parquet",
    "_classes.csv",
    "_annotations.csv",
)
_LABEL_KEY = re.compile(rb'"(labels?|tags|objects)"|\A(.*[,;\t])? ?(labels?|tags)[,;\t\r\n]')
_HEAD = 100_000  # bytes


def recognizes(folder: Path) -> bool:
    """Not one with only captions, whose photos may have keywords of their own."""
    for path in (
        p for name in _METADATA[:2] for top in ("", "*/") for p in folder.glob(top + name)
    ):
        with path.open("rb") as file:
            head = file.read(_HEAD)
        if b"file_name" in head and _LABEL_KEY.search(head):
            return True
    return any(any(folder.glob(f"*/{name}")) for name in _METADATA[-2:])  # Roboflow's


def watched(source: Source) -> Watched:
    return Watched(tuple(Path(path) for path in (source.path, source.embeddings) if path))


def survey(source: Source) -> Outline:
    tables = read_tables(source).values()
    return survey_of(source, sum(table.rows["image"].nunique() for table in tables))


def read(source: Source) -> Listing:
    tables = read_tables(source)
    listing = listing_of_tables(replace(source, images=source.path), tables)
    if unread := [name for name in metadata_files(source) if prefix_of(name) not in tables]:
        note = f"The photos of {', '.join(unread)} are left out, as no column holds labels."
        return replace(listing, notes=(*listing.notes, note))
    return listing


def forms(source: Source) -> tuple[str, ...]:
    return "", *(SUFFIXES if len(metadata_files(source)) == 1 else ())


def current_tags(source: Source) -> pd.DataFrame:
    return pairs_of(read_tables(source))


def write(source: Source, out: Path, edits: SetEdits) -> str:
    tables = read_tables(source)
    if out.suffix.lower() in SUFFIXES:
        ((prefix, table),) = tables.items()
        rewrite(out, table, edits.below(prefix), is_a_set=True)
        said = f"Wrote {out}. Your originals are unchanged."
    else:
        require_outside(out, source)
        with new_folder(out) as folder:
            for name in metadata_files(source):
                if (prefix := prefix_of(name)) in tables:
                    rewrite(
                        within(folder, name), tables[prefix], edits.below(prefix), is_a_set=True
                    )
                else:
                    shutil.copyfile(Path(str(source.path), name), within(folder, name))
        said = f"Wrote the metadata into {out}. To use it, copy it over that in {source.path}."
    return said + unmade_in(tables, edits)


def metadata_files(source: Source) -> list[str]:
    names = list_files(source.path, source.ignore)
    found = [name for name in names if name.rpartition("/")[2] in _METADATA]
    if not found:
        raise InputError(f"{source.path} holds no {', '.join(_METADATA[:-1])} or {_METADATA[-1]}.")
    firsts: dict[str, str] = {}
    for name in found:
        if (first := firsts.setdefault(prefix_of(name), name)) != name:
            raise InputError(f"There are both {first} and {name}. Give one of them with --tags.")
    return found


def prefix_of(name: str) -> str:
    return name[: name.rfind("/") + 1]


def read_tables(source: Source) -> dict[str, TagTable]:
    """Those with labels, by their folder, which goes before the names of their images."""
    tables, missing = {}, []
    for name in metadata_files(source):
        path = Path(str(source.path), name)
        part = replace(source, path=str(path), images=str(path.parent), embeddings=None)
        try:
            tables[prefix_of(name)] = read_tag_table(part)
        except InputError as error:
            named = InputError(f"In {prefix_of(name)}: {error}") if prefix_of(name) else error
            if not isinstance(error, MissingColumn) or error.role != "tags":
                raise named from None
            missing.append(named)
    if not tables:
        raise missing[0]
    return tables
