"""Tables as people and spreadsheets save them, read into columns of text."""

# pyarrow.compute makes its functions when it is imported.
# mypy: disable-error-code="attr-defined"

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tagvote.collection.tags import as_text
from tagvote.errors import InputError
from tagvote.formats.files import StrPath
from tagvote.formats.json_text import Number, TooDeep, parse_json
from tagvote.formats.tabular.workbooks import Layout, read_sheets

ITEM = "\x1f"  # starts each item of a JSON or Parquet list, so that a list too is text
PARQUET_SUFFIXES = (".parquet", ".pq")
JSON_SUFFIXES = (".jsonl", ".ndjson")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
SUFFIXES = (".csv", ".tsv", ".tab", ".txt", *WORKBOOK_SUFFIXES, *JSON_SUFFIXES, *PARQUET_SUFFIXES)
_FORMS = (PARQUET_SUFFIXES, JSON_SUFFIXES, WORKBOOK_SUFFIXES)
_UNREAD = (".xls", ".ods", ".numbers", ".json", ".xml", ".gz", ".zip")
HEADER_WITHIN = 50  # rows
YES, NO = ("1", "1.0", "yes", "y", "true", "right"), ("0", "0.0", "no", "n", "false", "wrong")
SUM_NAMES = r"(?:(?:grand |sub)?totals?|sum|summe|gesamt|count|average|mean):?"  # of a last row
BOX_LABELS = ("categories", "category", "labels", "label")  # keys beside "bbox" in a JSON object
_BLANKS = " \t\r\n\xa0\u2009\u200b\u202f\u3000\ufeff"  # not ITEM, which counts as white space

Roles = Mapping[str, Sequence[str]]  # role -> the headers that may hold it, the preferred first
Row = tuple[int, list[str]]  # line number, cells
_Sheet = tuple[Iterable[Row], list[str], Layout]  # with its header


@dataclass(frozen=True)
class Columns:
    """rows: a text column per role, by the file's line numbers.
    headers: the header that holds each role, as its `header_key`. names: all, as they are written.
    """

    rows: pd.DataFrame
    headers: dict[str, str]
    names: Sequence[str]
    layout: Layout

    @property
    def keys(self) -> set[str]:
        return set(map(header_key, self.names))


class MissingColumn(InputError):
    def __init__(self, message: str, role: str = "") -> None:
        super().__init__(message)
        self.role = role


def form_of(path: Path) -> str:
    """The usual suffix of its format. What is no other is delimited text."""
    usual = (each[0] for each in _FORMS if path.suffix.lower() in each)
    return next(usual, ".csv")


def read_table(path: StrPath, required: Roles, optional: Roles | None = None) -> Columns:
    """The columns that have a role, without empty rows."""
    path, roles = _existing(path), {**required, **(optional or {})}
    if form_of(path) == ".parquet":
        table = _read_parquet(path, required, roles)
    elif form_of(path) == ".jsonl":
        table = _read_json_lines(path, required, roles)
    else:
        rows, names, layout = _rows_and_header(path, required, roles)
        table = _below_header(path, rows, names, layout, _positions(path, names, required, roles))
    cells = table.rows.assign(**{role: table.rows[role].str.strip(_BLANKS) for role in table.rows})
    return replace(table, rows=cells[(cells != "").any(axis="columns")])


def read_all_columns(path: StrPath, required: Roles, optional: Roles) -> pd.DataFrame:
    """The whole table that `read_table` finds, under its own headers and on the same index.

    Parquet and JSON Lines keep their types. The cells of the other forms are text.
    """
    path = _existing(path)
    if form_of(path) == ".parquet":
        table = pq.read_table(path).to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True)
        return table.set_axis(range(1, len(table) + 1))
    if form_of(path) == ".jsonl":
        records = _json_records(path, json.JSONDecoder(parse_float=Number).decode)
        return pd.DataFrame(list(records.values()), list(records), dtype=object)
    rows, names, layout = _rows_and_header(path, required, {**required, **optional})
    found: dict[str, int] = {}
    for position, name in enumerate(names):
        found[f"{name} ({position + 1})" if name in found else name] = position
    return _below_header(path, rows, names, layout, found).rows


def read_text_columns(
    path: StrPath, required: Sequence[str], optional: Sequence[str] = ()
) -> pd.DataFrame:
    """The named columns, under lower-case names. An absent optional column is left out."""
    needed, wished = ({name.lower(): [name] for name in names} for names in (required, optional))
    return read_table(path, needed, wished).rows


def parquet_outline(path: StrPath, required: Roles, optional: Roles) -> tuple[dict[str, str], int]:
    """Each role's header and the number of rows, from the file's footer alone."""
    path = _existing(path)
    try:
        with pq.ParquetFile(path) as file:
            names, rows = file.schema_arrow.names, file.metadata.num_rows
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path.name} is not a whole Parquet file. Write it again.") from error
    found = _positions(path, names, required, {**required, **optional})
    return {role: names[position] for role, position in found.items()}, rows


def place(path: StrPath, line: object) -> str:
    """Where a row is, in the words of the program that shows such a file."""
    in_rows = Path(path).suffix.lower() in PARQUET_SUFFIXES + WORKBOOK_SUFFIXES
    return f"{Path(path).name}, {'row' if in_rows else 'line'} {line}"


@lru_cache(maxsize=1024)
def header_key(header: str) -> str:
    """`File Name`, `file_name` and `filename` are one header."""
    return re.sub(r"[\W_]+", "", header.casefold()) or header.strip()


def cell_values(column: pd.Series) -> list[Any]:
    """A column of `read_all_columns` as plain Python values, with None for what is missing."""
    if isinstance(column.dtype, pd.ArrowDtype):
        return pa.array(column).to_pylist()
    return column.astype(object).where(column.notna(), None).tolist()


def cells_as_text(column: pd.Series) -> pd.Series:
    def text(value: Any) -> str:
        if isinstance(value, list | dict):
            return json.dumps(value, ensure_ascii=False, default=str)
        return "" if value is None else str(value)

    if isinstance(column.dtype, pd.StringDtype):
        return column.fillna("")
    return pd.Series(list(map(text, cell_values(column))), column.index, "str")


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{place(path, line)} is not UTF-8 text. Save the file as UTF-8 "
            '(in Excel: "CSV UTF-8", or xlsx).'
        ) from error
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error


def _find_layout(path: Path, text: str, required: Roles, roles: Roles) -> Layout:
    top = text[:1_000_000].split("\n")[:HEADER_WITHIN]
    declared = re.match(r'"?sep=(.)', text)
    headers = [
        (separator, line, next(csv.reader([row[:100_000]], delimiter=separator), []))
        for line, row in enumerate(top, 1)
        for separator in (declared[1] if declared else ",;\t|")
        if row.strip()
    ]
    if not headers:
        raise InputError(f"{path.name} is empty. It needs a header and rows below it.")
    separator, line, _ = max(headers, key=lambda header: _fit(header[2], required, roles))
    return Layout(line, separator)


def parse_flags(where: Callable[[object], str], cells: pd.Series) -> pd.Series:
    """True for yes; False for no and for blank. `where` names a row for a message."""
    words = cells.str.lower()
    unknown = cells[~words.isin([*YES, *NO, ""])]
    if len(unknown):
        raise InputError(
            f"{where(unknown.index[0])}: {cells.name} is {unknown.iloc[0]!r}. "
            "Write 1 or 0, yes or no, true or false, right or wrong, or leave it blank."
        )
    return words.isin(YES)


def _existing(path: StrPath) -> Path:
    if not Path(path).is_file():
        raise InputError(f"There is no file {path}. Check the table's path.")
    refuse_catalogue(path := Path(path))
    if path.suffix.lower() in _UNREAD:
        raise InputError(
            f"{path.name}: {path.suffix.lower()} files are not read. Save the table as CSV, TSV, "
            "xlsx, JSON Lines (.jsonl) or Parquet."
        )
    return path


def refuse_catalogue(path: Path) -> None:
    with path.open("rb") as file:
        is_database = file.read(15) == b"SQLite format 3"
    if is_database or path.suffix.lower() == ".lrcat":
        raise InputError(
            f"{path.name} is a database, such as the catalogue of Lightroom, darktable or digiKam, "
            "which tagvote does not read. Have that program write its keywords to the files or to "
            "sidecars, and give the photos' folder with --tags keywords."
        )


def _held(header: Sequence[str], roles: Roles) -> dict[str, str]:
    keys = {header_key(cell) for cell in header}
    matches = {role: [key for key in map(header_key, roles[role]) if key in keys] for role in roles}
    return {role: found[0] for role, found in matches.items() if found}


def _positions(path: Path, header: Sequence[str], required: Roles, roles: Roles) -> dict[str, int]:
    held, keys = _held(header, roles), [header_key(cell) for cell in header]
    for role, names in required.items():
        if role not in held:
            seen = ", ".join(repr(cell[:40]) for cell in header[:20] if cell) or "nothing"
            raise MissingColumn(
                f"{path.name} has no column {names[0]!r}: its header holds {seen}. "
                f"Head the column {' or '.join(map(repr, names[:4]))}.",
                role,
            )
    for key in held.values():
        if keys.count(key) > 1:
            raise InputError(
                f"{path.name} has {keys.count(key)} columns headed {header[keys.index(key)]!r}. "
                "Merge them, or rename all but one."
            )
    return {role: keys.index(key) for role, key in held.items()}


def _frame(
    cells: Mapping[str, Any], lines: Any, headers: Mapping[str, str], names: Sequence[str]
) -> Columns:
    table = pd.DataFrame({role: as_text(column) for role, column in cells.items()})
    table.index = pd.Index(lines, dtype="int64", name="line")
    return Columns(
        table, {role: header_key(name) for role, name in headers.items()}, names, Layout()
    )


def _fit(header: Sequence[str], required: Roles, roles: Roles) -> tuple[int, int, int]:
    """How well a row serves as the header. A title that names one column loses to a full row."""
    held, is_full = _held(header, roles), sum(map(bool, header)) > 1
    return len(held.keys() & required.keys()), len(held), len(header) if held else is_full


def _below_header(
    path: Path, rows: Iterable[Row], names: list[str], layout: Layout, found: dict[str, int]
) -> Columns:
    lines: list[int] = []
    columns: dict[str, list[str]] = {role: [] for role in found}
    for line, cells in rows:
        if line <= layout.header_line or cells == names:  # joined files repeat their header
            continue
        if len(cells) > len(names) and "".join(cells[len(names) :]).strip():
            raise InputError(
                f"{place(path, line)} has {len(cells)} cells, but the header has {len(names)}. "
                "Put quotes around a cell that holds the separator, or head every column."
            )
        lines.append(line)
        for role, position in found.items():
            columns[role].append(cells[position] if position < len(cells) else "")
    table = _frame(columns, lines, {role: names[at] for role, at in found.items()}, names)
    for role, texts in table.rows.items():  # undo the apostrophe that guards against a formula
        table.rows[role] = texts.str.replace(r"^'([=+\-@\t\r])", r"\1", regex=True)
    return replace(table, layout=layout)


def _rows_and_header(path: Path, required: Roles, roles: Roles) -> _Sheet:
    return (_read_workbook if form_of(path) == ".xlsx" else _read_delimited)(path, required, roles)


def _read_delimited(path: Path, required: Roles, roles: Roles) -> _Sheet:
    text = read_text(path).rstrip("\x1a")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(
            f"{place(path, line)} holds a NUL character, so it is not UTF-8 text. "
            "Save the table as UTF-8 CSV, or xlsx."
        )
    line, separator, _ = layout = _find_layout(path, text, required, roles)
    rows = _records(path, text.split("\n", line - 1)[-1], separator, line)
    return rows, next(rows)[1], layout


def _records(path: Path, text: str, separator: str, first_line: int) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    line = first_line
    try:
        for cells in reader:
            yield line, cells
            line = first_line + reader.line_num
    except csv.Error as error:
        raise InputError(
            f"{place(path, line)} has a quotation mark that does not enclose a whole cell, or a "
            'cell of over 131,072 characters. Write such a cell as "12"" record".'
        ) from error


def _read_workbook(path: Path, required: Roles, roles: Roles) -> _Sheet:
    sheets = read_sheets(path)
    headers = {
        title: max(
            islice(enumerate(rows, 1), HEADER_WITHIN),
            key=lambda row: _fit(row[1], required, roles),
            default=(1, []),
        )
        for title, rows in sheets.items()
    }
    fits = {title: _fit(header[1], required, roles) for title, header in headers.items()}
    usable = [title for title, fit in fits.items() if fit[0] == len(required)]
    if len(usable) > 1:
        raise InputError(
            f"{path.name} has such a table on several sheets: {', '.join(map(repr, usable))}. "
            "Put all rows on one sheet, or save the right sheet as a file of its own."
        )
    title = max(fits, key=fits.__getitem__)
    return enumerate(sheets[title], 1), headers[title][1], Layout(headers[title][0], sheet=title)


def _json_records(path: Path, decode: Callable[[str], Any]) -> dict[int, dict[str, Any]]:
    records, name = {}, path.name
    for line, text in enumerate(read_text(path).split("\n"), 1):
        if not text.strip():
            continue
        try:
            records[line] = {**parse_json(text, f"{name}, line {line}", decode)}
        except TooDeep:
            raise
        except (ValueError, TypeError) as error:
            raise InputError(
                f"{place(path, line)} is not a JSON object. JSON Lines has one whole "
                '{"name": value, ...} on each line.'
            ) from error
    return records


def _read_json_lines(path: Path, required: Roles, roles: Roles) -> Columns:
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)
    records = _json_records(path, decoder.decode)
    if not records:
        raise InputError(f"{path.name} is empty. It needs one JSON object on each line.")
    names = list(dict.fromkeys(name for record in records.values() for name in record))
    distinct = list({header_key(name): name for name in names}.values())
    found = _positions(path, distinct, required, roles)
    headers = {role: distinct[position] for role, position in found.items()}
    columns = {}
    for role, header in headers.items():
        spellings = [name for name in names if header_key(name) == header_key(header)]
        columns[role] = [
            _json_text(path, line, next((record[n] for n in spellings if n in record), None))
            for line, record in records.items()
        ]
    return _frame(columns, list(records), headers, names)


def _json_text(path: Path, line: int, value: Any) -> str:
    if isinstance(value, str):
        return value.encode(errors="replace").decode()  # JSON can spell half a character
    if isinstance(value, list):
        return ITEM + ITEM.join(_json_text(path, line, item) for item in value)
    if isinstance(value, dict):
        if "bbox" in value and (key := next((key for key in BOX_LABELS if key in value), None)):
            return _json_text(path, line, value[key])
        raise InputError(f"{place(path, line)} has an object where text or a list of text belongs.")
    return "" if value is None else json.dumps(value)


def _read_parquet(path: Path, required: Roles, roles: Roles) -> Columns:
    headers, rows = parquet_outline(path, required, roles)
    columns = {}
    for role, header in headers.items():
        try:
            columns[role] = _arrow_text(pq.read_table(path, columns=[header])[0])
        except (pa.ArrowException, OSError) as error:
            raise InputError(
                f"{path.name}: the column {header!r} is damaged, or holds something other than "
                "text, numbers or lists of them. Write it again as text."
            ) from error
    return _frame(columns, range(1, rows + 1), headers, pq.read_schema(path).names)


def _arrow_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    text = pa.large_string()
    if not pa.types.is_nested(column.type):
        return column.cast(text).fill_null("")
    item, nothing = pa.scalar(ITEM, text), pa.scalar("", text)
    chunks = []
    for lists in column.cast(pa.large_list(text)).chunks:
        # One null item would make its whole list null.
        filled = pa.LargeListArray.from_arrays(lists.offsets, lists.values.fill_null(""))
        joined = pc.binary_join_element_wise(nothing, pc.binary_join(filled, item), item)
        chunks.append(pc.if_else(lists.is_null(), nothing, joined))
    return pa.chunked_array(chunks, text)
