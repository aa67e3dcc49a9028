"""A user's table again, with some rows dropped or repeated and some cells changed.

In the form in which it came, all else keeps its bytes. In another it becomes a table of our own.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from tagvote.errors import InputError
from tagvote.formats.files import FORMULA, atomic, write_csv, write_text
from tagvote.formats.json_text import as_json, patched
from tagvote.formats.tabular import workbooks
from tagvote.formats.tabular.columns import TagTable
from tagvote.formats.tabular.reading import cell_values, cells_as_text, form_of

SUFFIXES = (".csv", ".xlsx", ".jsonl", ".parquet")  # in which any table can be written
Row = tuple[int, int]  # a line of the source, and 0, or n for the nth new row after it
Cells = dict[str, Any]  # new values, by header


@dataclass
class Changes:
    """rows: those of `TagTable.whole` that stay, and new ones. cells: the new values by row.
    columns: each header to write, with the source's column that it starts from.
    """

    rows: list[Row]
    columns: dict[str, str]
    cells: dict[Row, Cells] = field(default_factory=lambda: defaultdict(dict))

    def by_line(self, table: TagTable) -> dict[int, list[Cells]]:
        """What stands in the place of each line that changes."""
        lines: dict[int, list[Cells]] = {line: [] for line in table.whole.index}
        for row in self.rows:
            lines[row[0]].append(self.cells.get(row, {}))
        return {line: rows for line, rows in lines.items() if rows != [{}]}

    def origins(self, table: TagTable) -> list[int] | None:
        """The place in the source of each column to write. None if they all stay."""
        if list(self.columns.items()) == [(header, header) for header in table.whole]:
            return None
        return [list(table.whole).index(origin) for origin in self.columns.values()]

    @property
    def new_headers(self) -> Cells:
        return {new: new for new, old in self.columns.items() if new != old}


def write_changed(out: Path, table: TagTable, changes: Changes) -> None:
    form, original = form_of(table.path), table.path.suffix.lower()
    if form != form_of(out) or (form == ".csv" and original != out.suffix.lower()):
        write_table(out, _changed(table, changes))
    elif form == ".parquet":
        with atomic(out) as partial:
            pq.write_table(_same_parquet(table, changes), partial)
    elif form == ".xlsx":
        from tagvote.formats.tabular.sheet_editing import write_edited  # openpyxl is slow to load

        lines = changes.by_line(table) | {table.layout.header_line: [changes.new_headers]}
        places = {header: place for place, header in enumerate(changes.columns)}
        numbered = {n: [{places[h]: v for h, v in row.items()} for row in lines[n]] for n in lines}
        origins = changes.origins(table)
        write_edited(out, table.path, table.layout, numbered, origins)
    else:
        text = table.path.read_bytes().decode()
        body = text.removeprefix("\ufeff").rstrip("\x1a")
        start, end = text.index(body), text.index(body) + len(body)
        rows = (_same_json_lines if form == ".jsonl" else _same_csv)(body, table, changes)
        write_text(out, "".join([text[:start], *rows, text[end:]]))


def write_table(out: Path, table: pd.DataFrame) -> None:
    """A table of our own, in the form that the suffix names."""
    if (form := form_of(out)) == ".xlsx":
        workbooks.write_new(out, [list(table), *table.apply(cells_as_text).to_numpy().tolist()])
    elif form == ".jsonl":
        rows = zip(*(cell_values(table[header]) for header in table), strict=True)
        write_text(out, "".join(f"{as_json(dict(zip(table, row, strict=True)))}\n" for row in rows))
    elif form == ".parquet":
        with atomic(out) as partial:
            pq.write_table(pa.table({header: _typed(table[header]) for header in table}), partial)
    else:
        write_csv(out, table.apply(cells_as_text))


def _changed(table: TagTable, changes: Changes) -> pd.DataFrame:
    rows = table.whole.loc[[line for line, _ in changes.rows], list(changes.columns.values())]
    rows = rows.reset_index(drop=True).set_axis(list(changes.columns), axis="columns")
    for header in {header for cells in changes.cells.values() for header in cells}:
        values = zip(changes.rows, cell_values(rows[header]), strict=True)
        new = [changes.cells.get(row, {}).get(header, old) for row, old in values]
        rows[header] = pd.Series(new, dtype=object)
    return rows


def _same_csv(text: str, table: TagTable, changes: Changes) -> Iterator[str]:
    (first, mark, _), origins = table.layout, changes.origins(table)
    cell = rf' *+"(?:[^"]++|"")*+"|[^{re.escape(mark)}\r\n]*+'
    record = re.compile(rf"((?:{cell})(?:{re.escape(mark)}(?:{cell}))*+)(\r\n?|\n|\Z)")
    lines = changes.by_line(table) | {first: [changes.new_headers]}
    places = {header: place for place, header in enumerate(changes.columns)}
    titles = re.compile(rf"(?:[^\r\n]*+(?:\r\n?+|\n)){{{first - 1}}}").match(text)
    assert titles
    yield titles[0]

    def edited(old: str, new: Cells) -> str:
        cells = re.findall(rf"{re.escape(mark)}({cell})", mark + old)
        if origins and old.strip():
            cells = [cells[place] if place < len(cells) else "" for place in origins]
        for header, value in new.items():
            cells += [""] * (places[header] + 1 - len(cells))
            cells[places[header]] = _csv_cell(value, cells[places[header]], mark)
        return mark.join(cells)

    line, usual_end = first, ""
    for found in record.finditer(text, titles.end()):
        usual_end = usual_end or found[2] or "\n"
        if line not in lines and not origins:
            yield found[0]
        elif rows := [edited(found[1], new) for new in lines.get(line, [{}])]:
            yield (found[2] or usual_end).join(rows) + found[2]
        line += 1 + len(re.findall(r"\r\n?|\n", found[1])) if '"' in found[1] else 1


def _csv_cell(value: Any, old: str, separator: str) -> str:
    """In quotes if it needs or had them. What the source left unguarded at its start stays so."""
    text, bare = "" if value is None else str(value), old.lstrip(" ")
    if re.split(r'[|;,\n"]', text)[0] != re.split(r'[|;,\n"]', bare.removeprefix('"'))[0]:
        text = re.sub(FORMULA, "'", text)
    if bare.startswith('"') or set(text) & {separator, '"', "\r", "\n"}:
        text = '"{}"'.format(text.replace('"', '""'))
    return old.removesuffix(bare) + text if text else ""


def _same_json_lines(text: str, table: TagTable, changes: Changes) -> Iterator[str]:
    lines, moves_keys = changes.by_line(table), changes.origins(table)
    for line, found in enumerate(re.finditer(r"([^\r\n]*)(\r\n?|\n|\Z)", text), 1):
        if not found[1].strip() or (line not in lines and not moves_keys):
            yield found[0]
            continue
        old = kept = json.loads(found[1])
        if moves_keys:
            kept = {new: old[origin] for new, origin in changes.columns.items() if origin in old}
        if rows := [patched(found[1], old, kept | new) for new in lines.get(line, [{}])]:
            yield (found[2] or "\n").join(rows) + found[2]


def _same_parquet(table: TagTable, changes: Changes) -> pa.Table:
    source, lines = pq.read_table(table.path), changes.by_line(table)
    rows = [(n, new) for n in range(len(source)) for new in lines.get(n + 1, [{}])]
    kept, edited = source.take([n for n, _ in rows]), {h for _, new in rows for h in new}
    columns = []
    for header, origin in changes.columns.items():
        columns.append(column := kept[origin])
        if header in edited:
            pairs = zip(rows, column.to_pylist(), strict=True)
            try:
                columns[-1] = pa.array(
                    [new.get(header, old) for (_, new), old in pairs], column.type
                )
            except (pa.ArrowException, OverflowError) as error:
                raise InputError(
                    f"The edited tags do not fit the type of the column {header!r}, {column.type}. "
                    "Give --out a .csv name."
                ) from error
    fields = [source.field(origin).with_name(new) for new, origin in changes.columns.items()]
    notes = None if changes.origins(table) else source.schema.metadata  # which name the columns
    return pa.table(columns, schema=pa.schema(fields, notes))


def _typed(column: pd.Series) -> pa.Array:
    try:
        return pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # JSON Lines can mix types in a column
        return pa.array(cells_as_text(column))
