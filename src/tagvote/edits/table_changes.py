"""A user's table with some rows dropped or repeated and some cells changed, and its writing."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from tagvote.edits.table_files import WRITERS, json_line
from tagvote.errors import InputError
from tagvote.formats.files import write_text
from tagvote.formats.tabular.reading import JSON_SUFFIXES, cell_values, read_text

Row = tuple[int, int]  # a line of the source, and 0, or n for the nth new row after it


@dataclass
class Changes:
    """rows: those to write. cells: by row, the new values by header.
    columns: each header to write, with the source's column that it starts from.
    """

    rows: list[Row]
    columns: dict[str, str]
    cells: dict[Row, dict[str, Any]] = field(default_factory=lambda: defaultdict(dict))


def write_changed(out: Path, original: Path, whole: pd.DataFrame, changes: Changes) -> None:
    if out.suffix.lower() == ".jsonl" and original.suffix.lower() in JSON_SUFFIXES:
        write_text(out, "".join(f"{line}\n" for line in _json_lines(original, whole, changes)))
        return
    lines = [line for line, _ in changes.rows]
    table = whole.loc[lines, list(changes.columns.values())].reset_index(drop=True)
    table = table.set_axis(list(changes.columns), axis="columns")
    values: dict[str, list[Any]] = {}
    for position, row in enumerate(changes.rows):
        for header, value in changes.cells.get(row, {}).items():
            if header not in values:
                values[header] = cell_values(table[header])
            values[header][position] = value
    for header, column in values.items():
        kind = table[header].dtype
        if isinstance(kind, pd.ArrowDtype) and out.suffix.lower() == ".parquet":
            table[header] = pd.Series(_as_arrow(header, column, kind.pyarrow_dtype), dtype=kind)
        else:
            table[header] = pd.Series(column, dtype=object)
    WRITERS[out.suffix.lower()](out, table)


def _json_lines(original: Path, whole: pd.DataFrame, changes: Changes) -> list[str]:
    """A line that does not change is copied, and a key that a line lacks is not added."""
    texts, lines = read_text(original).split("\n"), []
    same_keys = list(changes.columns.items()) == [(header, header) for header in whole]
    for row in changes.rows:
        text, cells = texts[row[0] - 1], changes.cells.get(row, {})
        if cells or not same_keys:
            record = json.loads(text)
            if not same_keys:
                record = {new: record[old] for new, old in changes.columns.items() if old in record}
            text = json_line(record | cells)
        lines.append(text)
    return lines


def _as_arrow(header: str, values: list[Any], kind: pa.DataType) -> pa.Array:
    try:
        return pa.array(values, kind)
    except (pa.ArrowException, OverflowError) as error:
        raise InputError(
            f"The edited tags do not fit the type of the column {header!r}, {kind}. "
            "Give --out a .csv name."
        ) from error
