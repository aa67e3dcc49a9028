"""Splitting a table's cells into the tags that they list."""

# pyarrow.compute makes its functions when it is imported.
# mypy: disable-error-code="attr-defined"

import ast
import json
import re
from contextlib import suppress

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tagvote.collection.tags import as_text
from tagvote.errors import InputError
from tagvote.io.tables import ITEM, place

SEPARATORS = "|;,"  # the least likely to be part of a tag comes first
_QUOTED = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""
_FIX = "Name the separator with `tag_separator` (--tag-separator)"


def split_tags(path: str, cells: pd.Series, separator: str | None) -> pd.Series:
    """One tag per entry, under its cell's index. Without a separator, the cells must show one."""
    printed = cells.str.fullmatch(rf"\[(?:\s*{_QUOTED}\s*,?)*\s*\]")
    if printed.any():
        cells = cells.mask(printed, cells[printed].map(_from_printed_list))
    listed = cells.str.startswith(ITEM)
    if not listed.all():
        separator = separator or _find_separator(path, cells[~listed & (cells != "")])
        plain = cells.str.replace(separator.replace(r"\t", "\t"), ITEM).str.replace("\n", ITEM)
        cells = cells.where(listed, plain)
    lists = pc.split_pattern(pa.array(cells, pa.large_string()), ITEM)
    tags = as_text(pc.utf8_trim_whitespace(pc.list_flatten(lists)))
    tags.index = cells.index.take(pc.list_parent_indices(lists).to_numpy())
    return tags[tags != ""]


def one_or_several(path: str, cells: pd.Series, marks: str) -> InputError:
    return InputError(
        f"{place(path, cells.index[0])}: {cells.iloc[0][:80]!r} may be one tag or several. "
        f"{_FIX}: {marks} to split there, or '|' to keep such cells whole."
    )


def _from_printed_list(cell: str) -> str:
    """A list that was saved as text: JSON, or as Python and NumPy print it."""
    with suppress(ValueError):
        return ITEM + ITEM.join(json.loads(cell)).encode(errors="replace").decode()
    with suppress(SyntaxError):
        return ITEM + ITEM.join(map(ast.literal_eval, re.findall(_QUOTED, cell)))
    return cell


def _find_separator(path: str, cells: pd.Series) -> str:
    holding = {mark: cells.str.contains(mark, regex=False) for mark in SEPARATORS}
    present = [mark for mark in SEPARATORS if holding[mark].any()]
    if not present:
        spaced = cells[cells.str.contains(" ") & ~cells.str.contains("\n")]
        if cells.name == "tags" and len(spaced) > len(cells) / 2:
            raise one_or_several(path, spaced, "' '")
        return SEPARATORS[0]
    chosen, *rivals = present
    for rival in rivals:
        # A few lone tags like "Paris, France" are to be expected; many are lists of another kind.
        doubtful = holding[rival] & ~holding[chosen]
        if doubtful.sum() <= holding[chosen].sum() / 100:
            if chosen == "|" or cells.str.count(rival).sum() < cells.str.count(chosen).sum():
                continue
            doubtful = holding[rival]
        line = doubtful.idxmax()
        raise InputError(
            f"{place(path, line)}: tags may be separated by {chosen!r} or by {rival!r}, as in "
            f"{cells[line][:80]!r}. {_FIX}."
        )
    return chosen
