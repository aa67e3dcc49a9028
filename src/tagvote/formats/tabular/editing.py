"""Which rows and cells of a table change, when its photos' tags are edited."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from tagvote.collection.edits import Action, Edit, SetEdits, edited, edited_in_place
from tagvote.collection.tags import normalize, normalize_all
from tagvote.errors import InputError
from tagvote.formats.tabular.columns import TagTable
from tagvote.formats.tabular.one_hot import as_numbers
from tagvote.formats.tabular.reading import ITEM, YES, cell_values, cells_as_text, header_key
from tagvote.formats.tabular.tag_cells import TagCells
from tagvote.formats.tabular.writing import Changes, Row
from tagvote.progress import listener

Items = dict[Row, list[str]]
NewClasses = Mapping[tuple[int, int], str]  # by a box's line and its place there; "" deletes it


def changes_to_lists(
    table: TagTable,
    edits: SetEdits,
    boxes: NewClasses,
    keep_order: bool,
    typed: bool,
    needs_label: bool,
) -> Changes:
    """Where each row `needs_label`, as a loader of training sets has it, one without goes."""
    whole, renamed = table.whole, edits.renames
    # JSON Lines may spell one header in several ways.
    headers = [header for header in whole if header_key(header) == table.header("tags")]
    values = {h: dict(zip(whole.index, cell_values(whole[h]), strict=True)) for h in headers}
    cells = TagCells(table, [value for h in headers for value in values[h].values()], typed)
    before, after = _items(table, edits, boxes, cells.hold_one_tag)
    rows = sorted({*((line, 0) for line in whole.index), *after})
    needed = _needed_rows(table, rows, after, keep_order)
    if needs_label and cells.hold_one_tag:
        needed = [row for row in rows if after.get(row) != []]
    changes = Changes(needed, {header: header for header in whole})
    _fill_new_rows(table, whole, changes)

    def fill(marks_show: bool) -> None:
        for row, items in after.items():
            header = next((h for h in headers if values[h][row[0]] is not None), headers[0])
            if items != (old := before.get(row, [])):
                value = None if row[1] else values[header][row[0]]
                changes.cells[row][header] = cells.cell(value, old, items, marks_show)

    fill(marks_show=True)
    if _would_be_misread(table, after, changes):
        fill(marks_show=False)
        changes.rows = rows  # a photo that repeats shows that a row holds one tag
    if cells.hold_one_tag:
        _follow_in_numbers(table, whole, before, after, renamed, changes)
    if cells.made_lists:
        listener().notice("Cells in which a tag would have been split are written as JSON lists.")
    if left_out := needs_label and len(rows) - len(changes.rows):
        listener().notice(
            f"Photos that lose their only label leave {table.path.name}: {left_out:,}."
        )
    return changes


def _would_be_misread(table: TagTable, after: Items, changes: Changes) -> bool:
    """As when `a|b;c` loses its `a`, and no other cell still shows that `|` separates."""
    rows = table.rows.loc[[line for line, _ in changes.rows]].reset_index(drop=True)
    texts = rows["tags"].tolist()
    for position, row in enumerate(changes.rows):
        for header, value in changes.cells.get(row, {}).items():
            if header_key(header) == table.header("tags"):
                texts[position] = value if isinstance(value, str) else ITEM + ITEM.join(after[row])
    written = replace(table, rows=rows.assign(tags=pd.Series(texts, dtype=rows["tags"].dtype)))
    try:
        return table.separator != "" and written.separator not in (table.separator, "", ITEM)
    except InputError:  # whoever reads it is asked for the separator
        return False


def _needed(images: pd.Series, emptied: pd.Series, keep_order: bool) -> pd.Series:
    """A row that lost its tags goes, unless its photo would go with it or lose its place."""
    first = ~images.duplicated()
    stays = ~emptied | (first & ~images.isin(images[~emptied]))
    moved = keep_order and images[stays].unique().tolist() != images[first].tolist()
    return stays | first if moved else stays


def _items(
    table: TagTable,
    edits: SetEdits,
    boxes: NewClasses,
    hold_one_tag: bool,
) -> tuple[Items, Items]:
    """What the rows of the edited photos list, before and after."""
    images, items, by_image, renamed = (
        table.rows["image"],
        table.items,
        edits.by_image,
        edits.renames,
    )
    absent = items[table.absent[items.index].to_numpy()]
    denying = images[absent.index[normalize_all(absent).isin(list(renamed))]]
    chosen = images[images.isin([*by_image, *denying, *images[[line for line, _ in boxes]]])]
    before: Items = {(line, 0): [] for line in chosen.index}
    listed = items[items.index.isin(chosen.index)]
    for line, item in zip(listed.index, listed.tolist(), strict=True):
        before[line, 0].append(item)
    rows_of, denials, after = defaultdict(list), set(absent.index), Items()
    for row, image in zip(before, chosen.tolist(), strict=True):
        rows_of[image].append(row)
    for image, rows in rows_of.items():
        said = {row: before[row] for row in rows if row[0] not in denials}
        own, added = _edited_photo(table, said, by_image.get(image, []), boxes)
        if added and (hold_one_tag or not own):
            own |= {(rows[-1][0], number): [tag] for number, tag in enumerate(added, 1)}
        elif added:
            own[max(own)] += added
        else:  # a row that was blank has not been emptied
            own = {row: now for row, now in own.items() if before[row]}
        gained = {normalize(t) for row, now in own.items() for t in now if now != before.get(row)}
        carried = {normalize(tag) for now in own.values() for tag in now}
        for row in (row for row in rows if row not in said):
            tags = [(tag, _renamed(tag, renamed)) for tag in before[row]]
            own[row] = [
                new
                for old, new in tags
                if normalize(new) not in (gained if new == old else carried)
            ]
        after |= own
    return before, after


def _edited_photo(
    table: TagTable, said: Items, edits: Sequence[Edit], boxes: NewClasses
) -> tuple[Items, list[str]]:
    parts = [(row, item, *table.parents_and_leaf(item)) for row in said for item in said[row]]
    leaves = [leaf for *_, leaf in parts]
    renamed = {normalize(edit.old): edit.new for edit in edits if edit.action == Action.RENAME}
    if table.has_boxes:
        places = [(row[0], place) for row in said for place in range(len(said[row]))]
        names = [
            boxes.get(p, _renamed(leaf, renamed)) for p, leaf in zip(places, leaves, strict=True)
        ]
        added = list[str]()
    else:
        names, added = edited_in_place(leaves, edits)
    after: Items = {row: [] for row in said}
    for (row, item, parents, leaf), name in zip(parts, names, strict=True):
        if name == leaf:
            after[row].append(item)
        elif not name and table.has_boxes and table.header("tags") == "objects":
            after[row].append("")  # the place of the box that goes
        elif name:  # another class does not belong below the old one's parents
            after[row].append(parents * (normalize(leaf) in renamed) + name)
    return after, added


def _renamed(spelling: str, renamed: Mapping[str, str]) -> str:
    return renamed.get(normalize(spelling), spelling)


def _needed_rows(table: TagTable, rows: list[Row], after: Items, keep_order: bool) -> list[Row]:
    said = table.rows.loc[[line for line, _ in rows]].reset_index(drop=True)
    emptied = pd.Series([after.get(row) == [] for row in rows])
    stays = _needed(said["image"], emptied, keep_order)
    for role in said.filter(
        ["owner", "day", "credit", "split"]
    ):  # which may stand on one row of a photo
        stated = said[role] != ""
        if not _is_per_photo(said[role], said["image"]):
            stated &= pd.Series([not number for _, number in rows])
        stays |= stated & ~said["image"].isin(said["image"][stays & stated])
    return [row for row, stay in zip(rows, stays.tolist(), strict=True) if stay]


def _is_per_photo(column: pd.Series, images: pd.Series) -> bool:
    return bool(cells_as_text(column).groupby(images).nunique().max() == 1)


def _fill_new_rows(table: TagTable, whole: pd.DataFrame, changes: Changes) -> None:
    """A new row repeats what the table says of its photo, but not what it says of another tag."""
    new = [row for row in changes.rows if row[1]]
    for header in whole if new else ():
        value: Any = None
        if header_key(header) == table.header("present"):
            certain = whole[header][table.rows["present"].str.lower().isin(YES)]
            value = next(iter(cell_values(certain[:1])), None)
        elif header_key(header) in (table.header("image"), table.header("tags")) or _is_per_photo(
            whole[header], table.rows["image"]
        ):
            continue
        for row in new:
            changes.cells[row][header] = value


def _follow_in_numbers(
    table: TagTable,
    whole: pd.DataFrame,
    before: Items,
    after: Items,
    renamed: Mapping[str, str],
    changes: Changes,
) -> None:
    """A column like `label_id`, which spells each label in a second way, keeps in step with it."""
    tags = normalize_all(table.rows["tags"])
    for header in whole:
        key = header_key(header)
        if key == table.header("tags") or not re.match("label|class|categor|tag|target", key):
            continue
        pairs = pd.DataFrame({"tag": tags, "code": cells_as_text(whole[header])})[tags != ""]
        pairs = pairs.drop_duplicates()
        if len(pairs) < 2 or not (pairs["tag"].is_unique and pairs["code"].is_unique):
            continue
        codes = dict(zip(pairs["tag"], cell_values(whole[header][pairs.index]), strict=True))
        for old, new in renamed.items():
            codes.setdefault(normalize(new), codes.get(old))
        for row, items in after.items():
            if items != before.get(row, []):
                changes.cells[row][header] = codes.get(normalize("".join(items)))


def changes_to_columns(
    table: TagTable,
    by_image: Mapping[str, Sequence[Edit]],
    renamed: Mapping[str, str],
) -> Changes:
    """A renamed word keeps its column, a merged one loses it, and a new one gets one."""
    whole = table.whole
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
    renamed: Mapping[str, str],
) -> tuple[dict[str, str], list[str]]:
    """Each header to write with the column that it starts from, and those that are classes."""

    def is_given_up(header: str) -> bool:
        new = renamed.get(tag := normalize(header))
        return new is not None and (tag not in carried or normalize(new) == tag)

    placed = {normalize(header) for header in classes if not is_given_up(header)}
    columns = []
    for header in headers:
        if header not in classes or not is_given_up(header):
            columns.append((header, header))
        elif normalize(new := renamed[normalize(header)]) not in placed:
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
