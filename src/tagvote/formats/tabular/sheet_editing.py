"""New values in the XML of one sheet. A library would drop all that it does not know."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape
from zipfile import ZipFile

from openpyxl import load_workbook
from openpyxl.utils import column_index_from_string, get_column_letter

from tagvote.errors import InputError
from tagvote.formats.files import atomic
from tagvote.formats.tabular.workbooks import INSTEAD, Layout, require_fit

NewValues = Mapping[int, Any]  # by column
_ELEMENT = r"(?s)<(?P<prefix>(?:\w+:)?){0}\b(?P<head>[^>]*?)(?:/>|>(?P<body>.*?)</(?P=prefix){0}>)"
_DATA, _ROW, _CELL, _FORMULA, _DIMENSION = (
    re.compile(_ELEMENT.format(name)) for name in ("sheetData", "row", "c", "f", "dimension")
)
_PLACE = re.compile(r""" r=["']([A-Z]*)(\d+)["']""")
_NAMES_CELLS = re.compile(
    rb"<(\w+:)?(f|definedName|mergeCell|hyperlink|conditionalFormatting|dataValidation|tablePart"
    rb"|drawing|legacyDrawing|worksheetSource)\b"
)


def write_edited(
    out: Path,
    original: Path,
    layout: Layout,
    lines: Mapping[int, Sequence[NewValues]],
    origins: Sequence[int] | None,
) -> None:
    """`lines` has what takes a row's place, and `origins` where each column comes from."""
    with original.open("rb") as file, ZipFile(file) as old:
        name = load_workbook(file, read_only=True)[layout.sheet]._worksheet_path
        parts = {part.filename: old.read(part) for part in old.infolist()}
        stays = any(_NAMES_CELLS.search(parts[n]) for n in parts if n.endswith(".xml"))
        if origins and stays:
            raise InputError(
                f"The edits change the columns of {original.name}, which has formulas or other "
                f"things that refer to cells. {INSTEAD}"
            )
        xml = _DIMENSION.sub("", parts[name].decode(), 1)
        start, end = next(_DATA.finditer(xml)).span("body")
        rows = _edited_rows(xml[start:end], layout.header_line, lines, origins, stays)
        parts[name] = (xml[:start] + rows + xml[end:]).encode()
        # A formula's stored result may rest on an edited cell.
        parts["xl/workbook.xml"] = re.sub(
            rb"<calcPr(?![^>]*fullCalcOnLoad)",
            rb'\g<0> fullCalcOnLoad="1"',
            parts["xl/workbook.xml"],
        )
        with atomic(out) as partial, ZipFile(partial, "w") as new:
            for part in old.infolist():
                new.writestr(part, parts[part.filename])


def _edited_rows(
    xml: str,
    first: int,
    lines: Mapping[int, Sequence[NewValues]],
    origins: Sequence[int] | None,
    stays: bool,
) -> str:
    """Where each row `stays` in its place, one that goes is blanked, and new ones come last."""
    rows, later, shift, last = [], [], 0, 0
    for line, row in _numbered(_ROW, xml).items():
        own, last = lines.get(line + 1, [{}]), line + 1
        order = origins if last >= first else None
        if stays:
            rows.append(_row(row, last, own[0] if own else None, None))
            later += [(row, values) for values in own[1:]]
        else:
            rows += [_row(row, last + shift + n, values, order) for n, values in enumerate(own)]
            shift += len(own) - 1
    added = (_row(row, n, values, None) for n, (row, values) in enumerate(later, last + 1))
    return "".join([*rows, *(_FORMULA.sub("", row) for row in added)])


def _numbered(pattern: re.Pattern[str], xml: str | None) -> dict[int, re.Match[str]]:
    """Rows or cells, from 0. One that does not state its place follows the one before."""
    found, number = {}, 0
    for element in pattern.finditer(xml or ""):
        place, number = _PLACE.search(element["head"]), number + 1
        if place:
            number = column_index_from_string(place[1]) if place[1] else int(place[2])
        found[number - 1] = element
    return found


def _row(
    row: re.Match[str], line: int, values: NewValues | None, origins: Sequence[int] | None
) -> str:
    """Without `values` it keeps only its formulas, which others may share."""
    cells, prefix, texts = _numbered(_CELL, row["body"]), row["prefix"], []
    if origins:
        cells = {new: cells[old] for new, old in enumerate(origins) if old in cells}
    if values is None:
        values = {n: None for n, cell in cells.items() if not _FORMULA.search(cell["body"] or "")}
    for column in sorted({*cells, *values}):
        cell, letter = cells.get(column), get_column_letter(column + 1)
        head, body = (_PLACE.sub("", cell["head"]), cell["body"] or "") if cell else ("", "")
        if column in values:
            text = "" if values[column] is None else str(values[column])
            require_fit(text, line, letter)
            head, body = _filled(head, prefix, text)
        texts.append(f'<{prefix}c r="{letter}{line}"{head}>{body}</{prefix}c>')
    head = re.sub(r""" (r|spans)=["'].*?["']""", "", row["head"])
    return f'<{prefix}row r="{line}"{head}>{"".join(texts)}</{prefix}row>'


def _filled(head: str, prefix: str, text: str) -> tuple[str, str]:
    """A cell keeps its style, and a number stays one. Text is never taken for a formula."""
    style = "".join(re.findall(r""" s=["']\d+["']""", head))
    if not text:
        return style, ""
    if not re.search(r""" t=["'](s|str|inlineStr)\b""", head) and re.fullmatch(
        r"0|-?[1-9]\d{0,14}", text
    ):
        return style, f"<{prefix}v>{text}</{prefix}v>"
    inside = f'<{prefix}t xml:space="preserve">{escape(text)}</{prefix}t>'
    return f'{style} t="inlineStr"', f"<{prefix}is>{inside}</{prefix}is>"
