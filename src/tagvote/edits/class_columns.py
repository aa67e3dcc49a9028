"""The changes to a table that has a column of 0 and 1 for each class."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from tagvote.collection.tags import normalize
from tagvote.edits.edit_list import Edit, edited
from tagvote.edits.table_changes import Changes
from tagvote.errors import InputError
from tagvote.formats.tabular.columns import TagTable
from tagvote.formats.tabular.one_hot import as_numbers
from tagvote.formats.tabular.reading import ITEM, cell_values, cells_as_text


def changes_to_columns(
    table: TagTable,
    whole: pd.DataFrame,
    by_image: Mapping[str, Sequence[Edit]],
    renamed: Mapping[str, Edit],
) -> Changes:
    """A renamed word keeps its column, a merged one loses it, and a new one gets one."""
    flags = {h: as_numbers(whole[h]) == 1 for h in table.classes}
    rows = table.rows[table.rows["image"].isin(list(by_image))]
    wanted = {
        line: {
            normalize(tag): tag for tag in edited(listed.split(ITEM)[1:], by_image[image]) if tag
        }
        for line, image, listed in zip(rows.index, rows["image"], rows["tags"], strict=True)
    }
    carried = {tag: spelling for tags in wanted.values() for tag, spelling in tags.items()}
    for header, on in flags.items():
        if on.drop(rows.index).any():
            carried.setdefault(normalize(header), header)
    columns, classes = _columns(list(whole), table.classes, carried, renamed)
    changes = Changes([(line, 0) for line in whole.index], columns)
    usual = _marks(whole, flags)
    for header in classes:
        tag, origin = normalize(header), columns[header]
        now = flags[origin] & (normalize(origin) == tag)
        if wanted:
            now = now.mask(
                now.index.isin(rows.index), pd.Series({n: tag in wanted[n] for n in wanted})
            )
        if len(lines := now.index[now != flags[origin]]):
            marks = usual | _marks(whole, {origin: flags[origin]})
            for line, on in now[lines].items():
                changes.cells[line, 0][header] = marks.get(on, int(on))  # type: ignore[index]
    return changes


def _columns(
    headers: Sequence[str],
    classes: Sequence[str],
    carried: Mapping[str, str],
    renamed: Mapping[str, Edit],
) -> tuple[dict[str, str], list[str]]:
    """Each header to write with the column that it starts from, and those that are classes."""

    def is_given_up(header: str) -> bool:
        edit = renamed.get(tag := normalize(header))
        return edit is not None and (tag not in carried or normalize(edit.new) == tag)

    placed = {normalize(header) for header in classes if not is_given_up(header)}
    columns = []
    for header in headers:
        if header not in classes or not is_given_up(header):
            columns.append((header, header))
        elif normalize(new := renamed[normalize(header)].new) not in placed:
            placed.add(normalize(new))
            columns.append((new, header))
    columns += [(spelling, classes[0]) for tag, spelling in carried.items() if tag not in placed]
    names = pd.Index([name for name, _ in columns])
    if not names.is_unique:
        raise InputError(f"The new tag {names[names.duplicated()][0]!r} heads another column.")
    return dict(columns), [name for name, origin in columns if origin in classes]


def _marks(whole: pd.DataFrame, flags: Mapping[str, pd.Series]) -> dict[bool, Any]:
    """How the first of these columns that has each writes a yes and a no."""
    marks: dict[bool, Any] = {}
    for header, flag in flags.items():
        for on in {True, False} - marks.keys():
            if len(cells := whole[header][flag == on]):
                texts = cells_as_text(cells)
                marks[on] = cell_values(cells[texts == texts.mode()[0]][:1])[0]
    return marks
