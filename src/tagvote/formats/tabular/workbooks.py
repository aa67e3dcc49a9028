"""The cells of an xlsx workbook, read as the text that a spreadsheet shows, and written."""

import re
import warnings
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

from tagvote.errors import InputError
from tagvote.formats.files import atomic

ROWS_IN_A_SHEET, COLUMNS_IN_A_SHEET, CHARACTERS_IN_A_CELL = 2**20, 2**14, 2**15 - 1
_MOST_BYTES = 400_000_000
_SMALL_PART, _MOST_EXPANSION = 10_000_000, 100  # real sheets expand 5 to 30 times
_MOST_CELLS = 20_000_000
_MOST_CHARACTERS = 200_000_000  # a text that is stored once may stand in any number of cells
INSTEAD = "Give --out a .csv name."


class Layout(NamedTuple):
    """Where a table starts in a workbook or a text file."""

    header_line: int = 0
    separator: str = ""
    sheet: str = ""


def read_sheets(path: Path) -> dict[str, list[list[str]]]:
    """The rows of each sheet, by its title."""
    sheets = _sheets(path, results=False)
    if any(cell[:1] == "=" for rows in sheets.values() for row in rows for cell in row):
        # Formulas give way to their stored results. One without a result was meant as text.
        for title, rows in _sheets(path, results=True).items():
            for row, written in zip(rows, sheets[title], strict=True):
                written[:] = [a if b is None else b for a, b in zip(written, row, strict=True)]
    return sheets


def _sheets(path: Path, results: bool) -> dict[str, list[list[Any]]]:
    """With `results`, a formula that has none stored is None."""
    sheets: dict[str, list[list[Any]]] = {}
    cells = characters = 0
    try:
        _refuse_expansion(path)
        for title, row in _rows(path, results):
            rows = sheets.setdefault(title, [])
            rows.append([_shown(cell, results) for cell in row])
            cells += len(row)
            characters += sum(map(len, filter(None, rows[-1])))
            if len(rows) > ROWS_IN_A_SHEET:
                raise _too_large(path, f"has more than {ROWS_IN_A_SHEET:,} rows on a sheet")
            if cells > _MOST_CELLS:
                raise _too_large(path, f"has more than {_MOST_CELLS:,} cells, with the empty ones")
            if characters > _MOST_CHARACTERS:
                raise _too_large(path, f"has more than {_MOST_CHARACTERS:,} characters")
    except InputError:
        raise
    except (BadZipFile, zlib.error, KeyError, OSError, ParseError, ValueError) as error:
        raise InputError(
            f"{path.name} is not a whole xlsx workbook, or has a password. Save it again."
        ) from error
    return sheets or {"": []}


def _rows(path: Path, results: bool) -> Iterator[tuple[str, tuple[Any, ...]]]:
    import openpyxl  # here, as it is slow to load

    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        for sheet in openpyxl.load_workbook(file, read_only=True, data_only=results).worksheets:
            sheet.reset_dimensions()  # some programs state the size wrongly
            yield from ((sheet.title, row) for row in sheet)


def _refuse_expansion(path: Path) -> None:
    """By the sizes that the archive states, beyond which zipfile unpacks nothing."""
    with ZipFile(path) as archive:
        parts = [part for part in archive.infolist() if not part.filename.startswith("xl/media/")]
    if (size := sum(part.file_size for part in parts)) > _MOST_BYTES:
        raise _too_large(path, f"unpacks to {size // 10**6:,} MB, over {_MOST_BYTES // 10**6} MB")
    if size > max(_SMALL_PART, _MOST_EXPANSION * sum(part.compress_size for part in parts)):
        raise _too_large(path, f"unpacks to more than {_MOST_EXPANSION} times its size")


def _too_large(path: Path, fault: str) -> InputError:
    return InputError(f"{path.name} {fault}, which is the limit for xlsx. Save the table as CSV.")


def _shown(cell: Any, results: bool) -> str | None:
    value = cell.value
    if value is None:
        return None if results and cell.data_type != "str" else ""
    if cell.data_type == "n" and value == int(value):
        digits = len(cell.number_format) if set(cell.number_format) == {"0"} else 0
        return str(int(value)).zfill(digits)  # 7 in the format 000 shows as 007
    return str(value).removesuffix(" 00:00:00") if cell.is_date else str(value)


def write_new(out: Path, rows: list[list[str]]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    if len(rows) > ROWS_IN_A_SHEET or len(rows[0]) > COLUMNS_IN_A_SHEET:
        raise InputError(f"{len(rows):,} rows of {len(rows[0]):,} do not fit a sheet. {INSTEAD}")
    for number, row in enumerate(rows, 1):
        for header, text in zip(rows[0], row, strict=True):
            require_fit(text, number, header)
    book = Workbook(write_only=True)
    sheet = book.create_sheet("tags")
    for row in rows:
        sheet.append([_as_text(WriteOnlyCell(sheet), text) for text in row])
    with atomic(out) as partial:
        book.save(partial)


def _as_text(cell: Any, text: str) -> Any:
    cell.value, cell.data_type = text, "s"  # or =1+1 would be a formula
    return cell


def require_fit(text: str, row: int, column: str) -> None:
    is_long = len(text) > CHARACTERS_IN_A_CELL
    if is_long or re.search(r"[\0-\x08\x0b\x0c\x0e-\x1f]", text):
        fault = f"over {CHARACTERS_IN_A_CELL:,} characters" if is_long else "a control code"
        raise InputError(
            f"Row {row} would have {fault} in the column {column[:40]!r}, which xlsx cannot hold. "
            f"{INSTEAD}"
        )
