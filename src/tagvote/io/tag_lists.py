"""Splitting a table's cells into the tags that they list."""

# pyarrow.compute makes its functions when it is imported.
# mypy: disable-error-code="attr-defined"

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tagvote.collection.tags import as_text
from tagvote.errors import InputError
from tagvote.io import printed_lists
from tagvote.io.tables import ITEM, place

SEPARATORS = "|;,"  # the least likely to be part of a tag comes first
_FIX = "Name the separator with `tag_separator` (--tag-separator)"


def split_tags(path: str, cells: pd.Series, separator: str | None) -> pd.Series:
    """One tag per entry, under its cell's index. Without a separator, the cells must show one."""
    cells = unprinted(path, cells)
    listed = cells.str.startswith(ITEM)
    if not listed.all():
        separator = separator or find_separator(path, cells) or SEPARATORS[0]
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


def unprinted(path: str, cells: pd.Series) -> pd.Series:
    """With each list that was saved as text in the form of any other list."""
    if (printed := cells.str.fullmatch(printed_lists.PATTERN)).any():
        codes, distinct = pd.factorize(cells[printed])
        lists = as_text([ITEM + ITEM.join(printed_lists.items_of(cell)) for cell in distinct])
        cells = cells.mask(printed, lists.take(codes).set_axis(cells.index[printed]))
    flags = cells.str.fullmatch(rf"(?:{ITEM}[01](?:\.0?)?){{3,}}")
    if len(cells) and flags.all() and cells.str.count(ITEM).nunique() == 1:
        raise InputError(
            f"{place(path, cells.index[0])}: every cell lists as many 0s and 1s, which name no "
            "class. List the classes themselves, or give each a column of 0 and 1."
        )
    return cells


def find_separator(path: str, cells: pd.Series, may_have_paths: bool = False) -> str:
    """The mark between the tags of a cell, or "" if no cell has one."""
    cells = cells[~cells.str.startswith(ITEM) & (cells != "")]
    holding = {mark: cells.str.contains(mark, regex=False) for mark in SEPARATORS}
    present = [mark for mark in SEPARATORS if holding[mark].any()]
    if not present:
        spaced = cells[cells.str.contains(" ") & ~cells.str.contains("\n")]
        if cells.name == "tags" and len(spaced) > len(cells) / 2:
            raise one_or_several(path, spaced, "' '")
        return ""
    chosen, *rivals = present
    for rival in rivals:
        both = cells[holding[rival] & holding[chosen]]
        if chosen == "|" and len(both) and (may_have_paths or _are_paths(cells, both, rival)):
            raise InputError(
                f"{place(path, both.index[0])}: in {both.iloc[0][:80]!r}, '|' may separate tags, "
                f"or the levels of keywords that {rival!r} separates. {_FIX}."
            )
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


def _are_paths(cells: pd.Series, both: pd.Series, rival: str) -> bool:
    """Whether most cells with "|" are like `things|boat, plants|reed`, with `plants` elsewhere."""
    if len(both) <= cells.str.contains("|", regex=False).sum() / 2:
        return False
    roots = {cell.partition("|")[0].strip() for cell in cells if "|" in cell}
    later = [[part.strip() for part in cell.split(rival)[1:] if "|" in part] for cell in both]
    return any(path.partition("|")[0].strip() in roots for paths in later for path in paths)
