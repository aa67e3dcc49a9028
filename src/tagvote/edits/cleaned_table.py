"""Writing the cleaned tags as a table: the source's own, if it was one, less the removed tags."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

from tagvote.collection.source import Source
from tagvote.collection.tags import normalize, normalize_all
from tagvote.edits.edit_list import Edits
from tagvote.errors import InputError
from tagvote.io.files import atomic, write_csv, write_text
from tagvote.io.tables import ITEM, header_key
from tagvote.readers.table import read_lines

_ROWS_IN_A_SHEET = 2**20 - 1


def write(out: Path, edits: Edits) -> None:
    keep_order = edits.record.attrs["has_embeddings"]  # whose rows follow the photos
    gone = {(image, normalize(e.old)) for image, own in edits.by_image.items() for e in own}
    pairs = zip(edits.record["image"], edits.record["tag"], strict=True)
    source, tags = edits.source, edits.record.assign(removed=[pair in gone for pair in pairs])
    if source.reader == "table":
        table = _pruned(source, tags[tags["removed"]], keep_order)
    else:
        table = pd.DataFrame({"image": tags["image"], "tag": tags["spelling"]})
        table.loc[tags["removed"], "tag"] = ""
        table = table[_needed(tags["image"], tags["removed"], keep_order)]
    WRITERS[out.suffix.lower()](out, table)


def _pruned(source: Source, removed: pd.DataFrame, keep_order: bool) -> pd.DataFrame:
    whole, rows, spellings = read_lines(source)
    pairs = pd.MultiIndex.from_arrays([rows["image"][spellings.index], normalize_all(spellings)])
    goes = pairs.isin(pd.MultiIndex.from_frame(removed[["image", "tag"]]))
    changed = spellings.index.isin(spellings.index[goes])
    before: dict[Any, list[str]] = defaultdict(list)
    after: dict[Any, list[str]] = defaultdict(list)
    for (line, spelling), gone in zip(spellings[changed].items(), goes[changed], strict=True):
        before[line].append(spelling)
        after[line] += [] if gone else [spelling]
    cells = {line: _cell(rows["tags"][line], before[line], after[line]) for line in before}
    for header in whole:  # JSON Lines may spell one header in several ways
        if header_key(header) == rows.attrs["headers"]["tags"]:
            whole[header] = _replaced(whole[header], cells)
    emptied = pd.Series(rows.index.isin([line for line in after if not after[line]]), rows.index)
    needed = _needed(rows["image"], emptied, keep_order)
    for role in rows.filter(["owner", "day", "credit"]):  # which may stand on one row of a photo
        stated = rows[role] != ""
        needed |= stated & ~rows["image"].isin(rows["image"][needed & stated])
    return whole[needed]


def _needed(images: pd.Series, emptied: pd.Series, keep_order: bool) -> pd.Series:
    """A row that lost its tags goes, unless its photo would go with it or lose its place."""
    first = ~images.duplicated()
    needed = ~emptied | (first & ~images.isin(images[~emptied]))
    moved = keep_order and images[needed].unique().tolist() != images[first].tolist()
    return needed | first if moved else needed


def _cell(text: str, tags: list[str], kept: list[str]) -> str | list[str]:
    """The kept tags, in the form in which the cell listed its tags."""
    if text.startswith(ITEM):
        return kept
    if text.startswith("[") and not tags[0].startswith("["):
        return json.dumps(kept, ensure_ascii=False)
    if len(kept) < 2:
        return "".join(kept)
    start = text.index(tags[0]) + len(tags[0])
    return text[start : text.index(tags[1], start + 1)].join(kept)


def _replaced(column: pd.Series, cells: dict[Any, Any]) -> pd.Series:
    old = zip(column.index, _values(column), strict=True)
    new = [None if value is None else cells.get(line, value) for line, value in old]
    if not isinstance(column.dtype, pd.ArrowDtype):
        return pd.Series(new, column.index, column.dtype)
    kind = column.dtype.pyarrow_dtype
    if pa.types.is_nested(kind):  # the kept tags are text, even where the items are numbers
        typed = pa.array([v and [i if i is None else str(i) for i in v] for v in new]).cast(kind)
    else:
        typed = pa.array([None if value == "" else value for value in new], kind)
    return pd.Series(typed, column.index, column.dtype)


def _values(column: pd.Series) -> list[Any]:
    """Plain Python values, with None for what is missing."""
    if isinstance(column.dtype, pd.ArrowDtype):
        return pa.array(column).to_pylist()
    return column.astype(object).where(column.notna(), None).tolist()


def _as_text(column: pd.Series) -> pd.Series:
    def text(value: Any) -> str:
        if isinstance(value, list | dict):
            return json.dumps(value, ensure_ascii=False, default=str)
        return "" if value is None else str(value)

    return pd.Series(list(map(text, _values(column))), column.index, "str")


def _write_csv(out: Path, table: pd.DataFrame) -> None:
    write_csv(out, table.apply(_as_text))


def _write_workbook(out: Path, table: pd.DataFrame) -> None:
    if len(table) > _ROWS_IN_A_SHEET:
        raise InputError(f"{len(table):,} rows do not fit on a sheet. Give --out a .csv name.")
    book = Workbook(write_only=True)
    sheet = book.create_sheet("tags")
    for row in [list(table), *table.apply(_as_text).to_numpy().tolist()]:
        cells = [WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("", text)) for text in row]
        for cell in cells:
            cell.data_type = "s"  # or =1+1 would be a formula
        sheet.append(cells)
    with atomic(out) as partial:
        book.save(partial)


def _write_json_lines(out: Path, table: pd.DataFrame) -> None:
    rows = zip(*(_values(table[header]) for header in table), strict=True)
    records = (dict(zip(table, row, strict=True)) for row in rows)
    write_text(out, "".join(f"{json.dumps(r, ensure_ascii=False, default=str)}\n" for r in records))


def _write_parquet(out: Path, table: pd.DataFrame) -> None:
    def typed(column: pd.Series) -> pa.Array:
        try:
            return pa.array(column, from_pandas=True)
        except (pa.ArrowException, OverflowError):  # JSON Lines can mix types in a column
            return pa.array(_as_text(column))

    with atomic(out) as partial:
        pq.write_table(pa.table({header: typed(table[header]) for header in table}), partial)


WRITERS = {
    ".csv": _write_csv,
    ".xlsx": _write_workbook,
    ".jsonl": _write_json_lines,
    ".parquet": _write_parquet,
}
