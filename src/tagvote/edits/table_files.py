"""Writing a table of any columns in each of the forms that export offers."""

import json
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from tagvote.errors import InputError
from tagvote.formats.files import atomic, write_csv, write_text
from tagvote.formats.tabular.reading import cell_values, cells_as_text
from tagvote.formats.tabular.workbooks import (
    CHARACTERS_IN_A_CELL,
    COLUMNS_IN_A_SHEET,
    ROWS_IN_A_SHEET,
)

_INSTEAD = "Give --out a .csv name."


def _write_csv(out: Path, table: pd.DataFrame) -> None:
    write_csv(out, table.apply(cells_as_text))


def _write_workbook(out: Path, table: pd.DataFrame) -> None:
    from openpyxl import Workbook  # here, as it is slow to load
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    if len(table) >= ROWS_IN_A_SHEET:
        raise InputError(f"{len(table):,} rows do not fit on a sheet. {_INSTEAD}")
    if table.shape[1] > COLUMNS_IN_A_SHEET:
        raise InputError(f"{table.shape[1]:,} columns do not fit on a sheet. {_INSTEAD}")
    rows = [list(table), *table.apply(cells_as_text).to_numpy().tolist()]
    for number, row in enumerate(rows, 1):
        for header, text in zip(table, row, strict=True):
            long = len(text) > CHARACTERS_IN_A_CELL
            if long or ILLEGAL_CHARACTERS_RE.search(text):
                fault = f"over {CHARACTERS_IN_A_CELL:,} characters" if long else "a control code"
                raise InputError(
                    f"Row {number} would have {fault} in the column {header[:40]!r}, which xlsx "
                    f"cannot hold. {_INSTEAD}"
                )
    book = Workbook(write_only=True)
    sheet = book.create_sheet("tags")
    for row in rows:
        cells = [WriteOnlyCell(sheet, text) for text in row]
        for cell in cells:
            cell.data_type = "s"  # or =1+1 would be a formula
        sheet.append(cells)
    with atomic(out) as partial:
        book.save(partial)


def json_line(record: object) -> str:
    text = json.dumps(record, ensure_ascii=False, default=str)
    return text.encode(errors="backslashreplace").decode()  # half a character stays an escape


def _write_json_lines(out: Path, table: pd.DataFrame) -> None:
    rows = zip(*(cell_values(table[header]) for header in table), strict=True)
    write_text(out, "".join(f"{json_line(dict(zip(table, row, strict=True)))}\n" for row in rows))


def _write_parquet(out: Path, table: pd.DataFrame) -> None:
    def typed(column: pd.Series) -> pa.Array:
        try:
            return pa.array(column, from_pandas=True)
        except (pa.ArrowException, OverflowError):  # JSON Lines can mix types in a column
            return pa.array(cells_as_text(column))

    with atomic(out) as partial:
        pq.write_table(pa.table({header: typed(table[header]) for header in table}), partial)


WRITERS = {
    ".csv": _write_csv,
    ".xlsx": _write_workbook,
    ".jsonl": _write_json_lines,
    ".parquet": _write_parquet,
}
