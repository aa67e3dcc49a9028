"""Writing tags into a table's cell, in the form in which its column lists them."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Any

from tagvote.errors import InputError
from tagvote.formats.tabular.cells import PATTERN, SEPARATORS, is_printed, reprinted
from tagvote.formats.tabular.columns import TagTable
from tagvote.formats.tabular.reading import BOX_LABELS, ITEM, form_of

_DELETED = object()


class TagCells:
    """`values` are the column's. Unless the output is `typed`, any tag may stand among numbers."""

    def __init__(self, table: TagTable, values: Sequence[Any], typed: bool) -> None:
        self._table, self._typed = table, typed
        cells = table.rows["tags"]
        printed = cells[cells.str.fullmatch(PATTERN)]
        self._model = printed[printed.str.len().idxmax()] if len(printed) else "[]"
        self._all_printed = len(printed) > 0 and len(printed) == (cells != "").sum()
        self._all_lists = any(isinstance(value, list | dict) for value in values)
        self._numeric = {isinstance(label, str) for label in _labels(list(values))} == {False}
        if typed and form_of(table.path) == ".csv" and table.source.reader == "huggingface":
            self._numeric = bool(cells.str.fullmatch(r"0|-?[1-9]\d*").all())  # to its loader
        self._joint = self._usual_joint()
        self.made_lists = 0  # cells that became JSON, as a new tag would have been split

    @property
    def hold_one_tag(self) -> bool:
        return self._table.separator == ITEM and not self._all_lists and not self._all_printed

    def cell(self, value: Any, old: Sequence[str], new: Sequence[str], marks_show: bool) -> Any:
        """In place of `value`, which lists the `old` items. None is a cell with nothing in it.

        Unless the other cells' `marks_show` what separates tags, none may hold any such mark.
        """
        if any(isinstance(part, dict) for part in (value if isinstance(value, list) else [value])):
            return None if (after := self._relabelled(value, iter(new))) is _DELETED else after
        if isinstance(value, list) or (not old and self._all_lists):
            own = {_spelled(label): label for label in _labels(value)}
            return [own[item] if item in own else self._label(item) for item in new]
        text = value.strip() if isinstance(value, str) else ""
        if is_printed(text) or (not old and self._all_printed):
            return reprinted(text or self._model, new, self._model)
        if not new:
            return None
        joined = self._joint_in(text, old).join(new)
        is_unclear = not marks_show and not self.hold_one_tag and set("".join(new)) & {*SEPARATORS}
        if is_printed(joined) or is_unclear or any(map(self._would_split, set(new) - set(old))):
            self.made_lists += 1
            return json.dumps(list(new), ensure_ascii=False)
        return self._label(joined)

    def _relabelled(self, value: Any, names: Iterator[str]) -> Any:
        """Boxes take the `names` in turn. One that gets "" goes, with all that is said of it."""
        if isinstance(value, list):
            parts = (self._relabelled(part, names) for part in value)
            return [part for part in parts if part is not _DELETED]
        if not isinstance(value, dict):
            if value is None or (name := _spelled(value)) == "" or (new := next(names)) == name:
                return value
            return self._label(new) if new else _DELETED
        key = next(key for key in BOX_LABELS if key in value)
        if not isinstance(value[key], list):
            label = self._relabelled(value[key], names)
            return label if label is _DELETED else value | {key: label}
        labels = [self._relabelled(label, names) for label in value[key]]
        stay = [label is not _DELETED for label in labels]
        return {
            name: list(compress(of, stay)) if isinstance(of, list) and len(of) == len(stay) else of
            for name, of in (value | {key: labels}).items()
        }

    def _label(self, text: str) -> Any:
        if self._numeric and re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?|true|false", text):
            return json.loads(text)
        if self._numeric and self._typed:
            raise InputError(
                f"The table's tags are numbers, and {text!r} is not one. Use a class's number."
            )
        return text

    def _would_split(self, item: str) -> bool:
        """At the separator, or at a mark that would be taken for it when the table is read."""
        separator = self._table.separator
        if self._table.source.tag_separator or separator == ITEM:
            return separator in item
        return any(mark in item for mark in SEPARATORS[: SEPARATORS.find(separator or ",") + 1])

    def _usual_joint(self) -> str:
        separator, cells = self._table.separator or SEPARATORS[0], self._table.rows["tags"]
        spaced = cells.str.contains(f"{separator} ", regex=False).sum()
        if 2 * spaced > cells.str.contains(separator, regex=False).sum():
            return f"{separator} "
        by_lines = not self._table.separator and cells.str.contains("\n", regex=False).any()
        return "\n" if by_lines else separator

    def _joint_in(self, text: str, old: Sequence[str]) -> str:
        between = len(old) > 1 and re.search(
            rf"{re.escape(old[0])}(\s*(?:{re.escape(self._table.separator or '|')}|\n)\s*)", text
        )
        return between[1] if between else self._joint


def _labels(value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        yield from _labels(next((value[key] for key in BOX_LABELS if key in value), None))
    elif isinstance(value, list):
        for part in value:
            yield from _labels(part)
    elif value is not None and value != "":
        yield value


def _spelled(label: Any) -> str:
    return label.strip() if isinstance(label, str) else json.dumps(label, default=str)
