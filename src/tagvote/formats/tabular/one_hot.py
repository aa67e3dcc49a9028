"""Tables with a column of 0 and 1 for each class."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd

from tagvote.collection.tags import normalize
from tagvote.errors import InputError
from tagvote.formats.tabular.reading import ITEM, NO, YES, cells_as_text, header_key, place

NOTHING = ("", "na", "n/a", "nan", "none", "null")
_WORDS = dict.fromkeys((*YES, "x"), 1.0) | dict.fromkeys((*NO, *NOTHING), 0.0)
# These say where a photo is used, not what it shows.
_BOOKKEEPING = {
    *("fold", "kfold", "split", "istrain", "isvalid", "isval", "istest", "istrainingimg"),
    *("id", "index", "unnamed0", ""),
}
_NEARLY_ALL = 0.8


def as_numbers(cells: pd.Series) -> pd.Series:
    """1 for a yes, 0 for a no or nothing, any other number as it is, and NaN for the rest."""

    def number(text: str) -> float:
        try:
            return _WORDS[text] if text in _WORDS else float(text.replace(",", "."))
        except ValueError:
            return np.nan

    codes, texts = pd.factorize(cells_as_text(cells))
    numbers = np.array([number(normalize(text)) for text in texts.tolist()], float)
    return pd.Series(numbers[codes], cells.index)


def class_flags(path: str, table: pd.DataFrame, others: Collection[str]) -> pd.DataFrame:
    """Whether each row has each class. `others` are the keys of headers that have a role."""
    flags, faults = {}, []
    for header in table:
        if header_key(header) in _BOOKKEEPING or header_key(header) in others:
            continue
        texts = cells_as_text(table[header])
        numbers, filled = as_numbers(texts), texts != ""
        known = numbers.isin([1, 0, -1])
        # Among counts, 0 and 1 are common. A word among them is a slip.
        enough = _NEARLY_ALL if np.isfinite(numbers).all() else 0.5
        if known.all() and (filled.any() or not header.startswith(" (")):
            flags[header] = numbers == 1
        elif filled.any() and known[filled].mean() >= enough:
            faults.append((header, known.idxmin(), texts[known.idxmin()]))
    if flags and faults:
        header, line, value = faults[0]
        raise InputError(
            f"{place(path, line)}: the column {header!r} holds {value[:40]!r}, but most of its "
            "other cells hold 0 or 1. Mend the cell, or remove the column if it is not a class."
        )
    for header in flags:
        if (first := header.rpartition(" (")[0]) in flags and header.endswith(
            f" ({table.columns.get_loc(header) + 1})"  # type: ignore[operator]
        ):
            raise InputError(
                f"{Path(path).name} has two columns headed {first!r}. Merge them, or rename one."
            )
    return pd.DataFrame(flags, table.index)


def as_lists(flags: pd.DataFrame) -> pd.Series:
    """Each row's classes, as the text of a list."""
    names = np.array([header.strip() for header in flags], object)
    return pd.Series([ITEM + ITEM.join(names[row]) for row in flags.to_numpy()], flags.index, "str")
