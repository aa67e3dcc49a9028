"""Where a table's boxes lie: in columns of corners, or in Hugging Face's `objects`."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from tagvote.errors import InputError
from tagvote.formats.crops import as_crop
from tagvote.formats.tabular.columns import TagTable
from tagvote.formats.tabular.reading import BOX_LABELS, cell_values, header_key, place

_CORNERS = (("xmin", "ymin", "xmax", "ymax"), ("x1", "y1", "x2", "y2"))
_ENOUGH_TO_TELL = 20  # boxes


class TableBox(NamedTuple):
    """`name` is its line or, among a line's `objects`, its `place` counted from 1."""

    image: str
    line: int
    place: int
    name: str
    label: str
    crop: str


def table_boxes(table: TagTable) -> list[TableBox]:
    """Empty if it is open what the numbers mean: an `x` may be a centre or a corner."""
    if not table.has_boxes:
        return []
    whole, labels = table.whole, table.spellings
    headers = {header_key(header): header for header in whole}
    named = next((keys for keys in _CORNERS if set(keys) <= headers.keys()), None)
    if named and labels.index.is_unique:
        columns = (cell_values(whole.loc[labels.index, headers[key]]) for key in named)
        given: list[Any] = list(zip(*columns, strict=True))
    elif table.header("tags") == "objects":
        given = [box for cell in cell_values(whole[headers["objects"]]) for box in _bboxes(cell)]
    else:
        return []
    if len(given) != len(labels):
        return []
    numbers = np.array([_numbers(table, *each) for each in zip(labels.index, given, strict=True)])
    starts, ends = np.hsplit(numbers.reshape(-1, 4), 2)
    in_shares = bool(numbers.max(initial=0) <= 1.01)
    # `datasets` documents left, top, width and height, but some sets hold corners there.
    if not named and not (len(given) >= _ENOUGH_TO_TELL and (ends >= starts).all()):
        if in_shares:
            return []
        ends = starts + ends
    images, places = table.rows["image"][labels.index], labels.groupby(level=0).cumcount()
    return [
        TableBox(image, line, n, str(line if named else n + 1), label, as_crop(corners, in_shares))
        for image, line, n, label, corners in zip(
            images, labels.index, places, labels, np.hstack([starts, ends]).tolist(), strict=True
        )
    ]


def _bboxes(cell: Any) -> Iterator[Any]:
    """Of the objects that have a label."""
    for part in cell if isinstance(cell, list) else [cell]:
        if isinstance(part, dict):
            labels = next(part[key] for key in BOX_LABELS if key in part)
            pairs = [(labels, part["bbox"])]
            if isinstance(labels, list):
                pairs = list(zip(labels, part["bbox"] or (), strict=False))
            yield from (bbox for label, bbox in pairs if label not in (None, ""))


def _numbers(table: TagTable, line: int, given: Any) -> list[float]:
    try:
        left, top, third, fourth = (float(str(number).replace(",", ".")) for number in given)
    except (TypeError, ValueError):
        raise InputError(f"{place(table.path, line)} has a box that is not four numbers.") from None
    return [left, top, third, fourth]
