"""The tags that a table's cell lists: joined by a mark, or printed by JSON, Python or NumPy."""

import ast
import json
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress

# pyarrow.compute makes its functions when it is imported.
# mypy: disable-error-code="attr-defined"
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tagvote.collection.tags import as_text
from tagvote.errors import InputError
from tagvote.formats.tabular.reading import ITEM, place

_QUOTED = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""
_NUMBER = r"-?\d+(?:\.\d*)?"
_BARE = rf"(?:{_QUOTED}|{_NUMBER})"
_MISSING = ("None", "null", "nan", "NaN")
_ITEM = rf"(?:{_BARE}|np\.\w+\({_BARE}\)|{'|'.join(_MISSING)})"
_BY_COMMAS = rf"\s*{_ITEM}(?:\s*,\s*{_ITEM})*\s*,?\s*"
_LIST = rf"\[(?:\s*{_ITEM}(?:(?:\s*,\s*|\s+){_ITEM})*\s*,?)?\s*\]"
# A tuple needs a comma, so that the tag (2019) stays as it is.
PATTERN = (
    rf"(?:{_LIST}|(?:array|tensor)\({_LIST}(?:,\s*dtype=[^()\[\]]+)?\)"
    rf"|\(\s*{_ITEM}\s*,(?:{_BY_COMMAS}|\s*)\)|\(\)|\{{{_BY_COMMAS}\}}|set\(\))"
)
SEPARATORS = "|\t;；,，、"  # the least likely to be part of a tag comes first
_FIX = "Name the separator with `tag_separator` (--tag-separator)"


def is_printed(text: str) -> bool:
    return re.fullmatch(PATTERN, text) is not None


def items_of(printed: str) -> list[str]:
    if '"' in printed:
        with suppress(ValueError, TypeError):  # much the faster way
            return [_whole_text(item + "") for item in json.loads(printed)]
    return [_value(token) for token in _parts(printed)[1]]


def reprinted(printed: str, items: Sequence[str], model: str) -> str:
    """Other items in the same brackets. `model` is a list that shows how items are written."""
    opening, own, closing = _parts(printed)
    _, usual, _ = _parts(model)
    written = {_value(token).strip(): token for token in [*usual, *own]}
    example = next((token for token in [*own, *usual] if token not in _MISSING), '""')
    spaced = printed if len(own) > 1 else model
    between = re.search(rf"{_ITEM}(\s*,\s*|\s+){_ITEM}", spaced) if len(own + usual) > 1 else None
    separator = between[1].replace("\n", "") or " " if between else ", "
    text = separator.join(written.get(item) or _token(item, example) for item in items)
    if opening == "(" and len(items) == 1:
        text += ","
    return "set()" if opening == "{" and not items else f"{opening}{text}{closing}"


def _parts(printed: str) -> tuple[str, list[str], str]:
    """What opens the list, its items as written, and what closes it."""
    if printed == "set()":
        return "{", [], "}"
    wrapped = printed[0].isalpha()
    start, end = (printed.index("[") + 1, printed.rindex("]")) if wrapped else (1, -1)
    return printed[:start], re.findall(_ITEM, printed[start:end]), printed[end:]


def _value(token: str) -> str:
    if token.startswith("np."):
        token = token[token.index("(") + 1 : -1]
    if token[0] not in "'\"":
        return "" if token in _MISSING else token
    if "\\" in token:
        with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
            return _whole_text(ast.literal_eval(token))
    return token[1:-1]


def _token(item: str, example: str) -> str:
    if example.rstrip(")")[-1] not in "'\"" and re.fullmatch(r"0|-?[1-9]\d*", item):
        return item
    return repr(item) if "'" in example[0] + example[-2:] else json.dumps(item, ensure_ascii=False)


def _whole_text(text: str) -> str:
    return text.encode(errors="replace").decode()  # an escape can spell half a character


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
    if (printed := cells.str.fullmatch(PATTERN)).any():
        codes, distinct = pd.factorize(cells[printed])
        lists = as_text([ITEM + ITEM.join(items_of(cell)) for cell in distinct])
        cells = cells.mask(printed, lists.take(codes).set_axis(cells.index[printed]))
    if (objects := cells.str.match(r'\[?\s*\{\s*"\w+"\s*:')).any():
        raise InputError(
            f"{place(path, objects.idxmax())} has JSON objects where tags belong, as in Label "
            "Studio's CSV of boxes or of several choices. Export COCO or YOLO, or list plain tags."
        )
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
