"""Tables with a column of 0 and 1 for each class."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd

from tagvote.errors import InputError
from tagvote.io.tables import ITEM, NO, YES, cells_as_text, header_key, place

OFF = (*NO, "-1", "-1.0", "")
ON = (*YES, "x")
# These say where a photo is used, not what it shows.
_BOOKKEEPING = {
    *("fold", "kfold", "split", "istrain", "isvalid", "isval", "istest", "istrainingimg"),
    *("id", "index", "unnamed0", ""),
}
_NEARLY_ALL = 0.8


def class_flags(path: str, table: pd.DataFrame, others: Collection[str]) -> pd.DataFrame:
    """Whether each row has each class. `others` are the keys of headers that have a role."""
    flags, faults = {}, []
    for header in table:
        if header_key(header) in _BOOKKEEPING or header_key(header) in others:
            continue
        codes, values = pd.factorize(cells_as_text(table[header]))
        words = values.str.strip().str.lower()
        on, known = words.isin(ON)[codes], words.isin(ON + OFF)[codes]
        filled = np.asarray(words != "")[codes]
        if known.all() and (filled.any() or not header.startswith(" (")):
            flags[header] = on
        elif filled.any() and known[filled].mean() >= _NEARLY_ALL:
            faults.append((header, table.index[known.argmin()], values[codes[known.argmin()]]))
    if flags and faults:
        header, line, value = faults[0]
        raise InputError(
            f"{place(path, line)}: the column {header!r} holds {value[:40]!r}, but nearly all its "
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
