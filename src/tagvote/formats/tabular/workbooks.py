"""The cells of an xlsx workbook, read as the text that a spreadsheet shows, and written."""

import re
import warnings
import zlib
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple
from xml.etree.ElementTree import ParseError
from xml.sax.saxutils import escape
from zipfile import BadZipFile, ZipFile

from tagvote.errors import InputError
from tagvote.formats.files import atomic

ROWS_IN_A_SHEET, COLUMNS_IN_A_SHEET, CHARACTERS_IN_A_CELL = 2**20, 2**14, 2**15 - 1
_MOST_BYTES = 400_000_000
_SMALL_PART, _MOST_EXPANSION = 10_000_000, 100  # real sheets expand 5 to 30 times
_MOST_CELLS = 20_000_000
_MOST_CHARACTERS = 200_000_000  # a text that is stored once may stand in any number of cells
_INSTEAD = "Give --out a .csv name."
_FORMULA = re.compile(  # as openpyxl writes one
    r'(?P<start><c r="(?P<place>\w+)"[^>]*)>(?P<formula><f[^<]*(?:</f>)?)(?:<v ?/>|<v></v>)'
)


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
        raise InputError(f"{len(rows):,} rows of {len(rows[0]):,} do not fit a sheet. {_INSTEAD}")
    for number, row in enumerate(rows, 1):
        for header, text in zip(rows[0], row, strict=True):
            _require_fit(text, number, header)
    book = Workbook(write_only=True)
    sheet = book.create_sheet("tags")
    for row in rows:
        sheet.append([_as_text(WriteOnlyCell(sheet), text) for text in row])
    with atomic(out) as partial:
        book.save(partial)


def write_edited(
    out: Path,
    original: Path,
    layout: Layout,
    lines: Mapping[int, Sequence[Mapping[int, Any]]],
    origins: Sequence[int] | None,
) -> None:
    """`lines` has what takes a row's place: for each row, the new values by their column."""
    import openpyxl
    from openpyxl.workbook.properties import CalcProperties

    with original.open("rb") as file, warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(file, rich_text=True)
        results = [_results(file, each) for each in book.worksheets]
    sheet, first = book[layout.sheet], layout.header_line
    # Formulas name cells by their place. So among them a row that goes is blanked, and new ones
    # come last.
    stays, own_results = any(results), results[book.worksheets.index(sheet)]
    before = dict(own_results)
    old = [list(map(copy, row)) for row in sheet.iter_rows(min_row=first)]
    rows: list[tuple[list[Any], Mapping[int, Any]]] = []
    later = []
    for line, cells in enumerate(old, first):
        cells = [cells[place] for place in origins] if origins else cells
        own = [(cells, new) for new in lines.get(line, [{}])]
        rows += (own or [([], {})])[:1] if stays else own
        later += own[1:] * stays
    sheet.delete_rows(first, len(old))
    for line, (cells, new) in enumerate(rows + later, first):
        for place, cell in enumerate(cells):
            moved = sheet._cells[line, place + 1] = copy(cell)  # it has no public way to place one
            moved.row, moved.column = line, place + 1
            own_results[moved.coordinate] = before.get(cell.coordinate)
            if place in new:
                text = "" if new[place] is None else str(new[place])
                _require_fit(text, line, moved.column_letter)
                is_number = cell.data_type in "nb" and re.fullmatch(r"0|-?[1-9]\d{0,14}", text)
                moved.value = int(text) if is_number else None
                if text and not is_number:
                    _as_text(moved, text)
    book.calculation = CalcProperties(fullCalcOnLoad=True)  # a result may rest on an edited cell
    book.save(saved := BytesIO())
    by_part = {each.path[1:]: own for each, own in zip(book.worksheets, results, strict=True)}
    with atomic(out) as partial, ZipFile(saved) as parts, ZipFile(partial, "w") as archive:
        for part in parts.infolist():
            archive.writestr(part, _with_results(parts.read(part), by_part.get(part.filename)))


def _results(file: BinaryIO, sheet: Any) -> dict[str, Any]:
    """What is stored for each formula of the sheet, which openpyxl would not write again."""
    from openpyxl import load_workbook

    formulas = {cell.coordinate for row in sheet.rows for cell in row if cell.data_type == "f"}
    rows = load_workbook(file, read_only=True, data_only=True)[sheet.title] if formulas else ()
    stored = {cell.coordinate: cell.value for row in rows for cell in row if cell.value is not None}
    return {place: stored.get(place) for place in formulas}


def _with_results(xml: bytes, results: Mapping[str, Any] | None) -> bytes:
    """Programs other than spreadsheets read only those."""
    from openpyxl.utils.datetime import to_excel

    def filled(cell: re.Match[str]) -> str:
        if (value := results and results.get(cell["place"])) is None:
            return cell[0]
        kind = {str: "str", bool: "b"}.get(type(value), "n")
        number = value if isinstance(value, str | int | float) else to_excel(value)
        text = escape(number) if isinstance(number, str) else number + 0
        return f'{cell["start"]} t="{kind}">{cell["formula"]}<v>{text}</v>'

    return _FORMULA.sub(filled, xml.decode()).encode() if results else xml


def _as_text(cell: Any, text: str) -> Any:
    cell.value, cell.data_type = text, "s"  # or =1+1 would be a formula
    return cell


def _require_fit(text: str, row: int, column: str) -> None:
    is_long = len(text) > CHARACTERS_IN_A_CELL
    if is_long or re.search(r"[\0-\x08\x0b\x0c\x0e-\x1f]", text):
        fault = f"over {CHARACTERS_IN_A_CELL:,} characters" if is_long else "a control code"
        raise InputError(
            f"Row {row} would have {fault} in the column {column[:40]!r}, which xlsx cannot hold. "
            f"{_INSTEAD}"
        )
