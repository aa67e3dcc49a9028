"""A training set's CSV file again, for the loader that reads it: unedited lines are copied."""

import csv
import io
import re
from pathlib import Path

import pandas as pd

from tagvote.edits.table_changes import Changes
from tagvote.formats.files import FORMULA, write_text
from tagvote.formats.tabular.reading import Layout

_BOM = "\ufeff"


def write_same_csv(
    out: Path, original: Path, layout: Layout, whole: pd.DataFrame, changes: Changes
) -> None:
    text = original.read_bytes().decode().rstrip("\x1a")
    lines = io.StringIO(text.removeprefix(_BOM), newline="").readlines()
    ending = "\r\n" if lines[0].endswith("\r\n") else "\n"
    places = {header: place for place, header in enumerate(whole)}
    origins = [places[origin] for origin in changes.columns.values()]
    same_columns = list(changes.columns.items()) == [(header, header) for header in whole]
    written = io.StringIO(newline="")
    written.write("".join(lines[: layout.header_line - 1]))
    writer = csv.writer(written, delimiter=layout.separator, lineterminator=ending)

    def write(line: int, new: dict[str, object]) -> None:
        rest = (lines[number] for number in range(line - 1, len(lines)))
        reader = csv.reader(rest, delimiter=layout.separator, skipinitialspace=True)
        old = dict(enumerate(next(reader)))
        if same_columns and not new:
            record = "".join(lines[line - 1 : line - 1 + reader.line_num])
            written.write(record.rstrip("\r\n") + ending)
        else:
            writer.writerow(
                _inert(new[header]) if header in new else old.get(origin, "")
                for header, origin in zip(changes.columns, origins, strict=True)
            )

    write(layout.header_line, {new: new for new, old in changes.columns.items() if new != old})
    for row in changes.rows:
        write(row[0], changes.cells.get(row, {}))
    write_text(out, (_BOM if text.startswith(_BOM) else "") + written.getvalue())


def _inert(value: object) -> str:
    return "" if value is None else re.sub(FORMULA, "'", str(value))
