"""Taking values out of the containers that people hold them in, and lining those up by photo."""

import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tagvote.errors import InputError
from tagvote.progress import listener


@dataclass(frozen=True)
class Entries:
    """One argument's entry for each photo, and the labels that came with them, if any."""

    name: str
    length: int
    labels: pd.Index | None = None
    by_key: bool = False  # only the labels say which photo is which, as in a dict
    partial: bool = False  # photos may be missing
    columns: list[str] | None = None  # of a frame of vectors


def without_tensor(value: Any) -> Any:
    """A torch tensor as an array, wherever it lies and whether or not it has gradients."""
    torch = sys.modules.get("torch")  # whoever holds a tensor has loaded it
    if torch is None or not torch.is_tensor(value):
        return value
    tensor = value.detach().cpu().to_dense()
    narrow = tensor.is_floating_point() and tensor.element_size() < 4  # NumPy has no bfloat16
    return (tensor.float() if narrow else tensor).numpy()


def unpack(name: str, given: Any) -> tuple[Any, pd.Index | None, bool]:
    """The values, their labels if they have any, and whether those are a dict's keys."""
    if isinstance(given, Mapping):
        return list(given.values()), pd.Index(list(given)), True
    if isinstance(given, pd.Series | pd.DataFrame):
        return given, given.index, False
    is_array = hasattr(given, "__array__") or isinstance(given, Iterable)
    if isinstance(given, set | frozenset) or not is_array or getattr(given, "ndim", 1) == 0:
        raise InputError(f"{name} must have an entry for each photo, in order, not {given!r:.60}.")
    return without_tensor(given), None, False


def line_up(
    vectors: Entries, others: list[Entries], labels_are_shown: bool
) -> tuple[pd.Index, list[np.ndarray]]:
    """The photos' labels, and for each of the `others` the row in `vectors` of each entry."""
    for entries in others:
        if entries.length != vectors.length and not entries.partial:
            raise InputError(
                f"{entries.name} has {entries.length} entries, "
                f"but vectors has {vectors.length} rows."
            )
    leader = vectors
    if vectors.labels is None:
        leader = next((e for e in others if e.labels is not None and not e.by_key), vectors)
    labels = pd.RangeIndex(vectors.length) if leader.labels is None else leader.labels
    if labels_are_shown and not labels.is_unique:
        raise InputError(
            f"The index of {leader.name} has {_example(labels[labels.duplicated()])} more than "
            "once, so it cannot name the photos. Use reset_index(drop=True)."
        )
    borrowed = leader is not vectors and not _numbers_rows(labels)
    if borrowed and labels.dtype.kind in "iu" and _numbers_rows(labels.sort_values()):
        raise InputError(
            f"The index of {leader.name} numbers the rows in another order, and vectors has no "
            "index. Use sort_index() if it refers to the rows of vectors, or "
            "reset_index(drop=True) if both are in this order."
        )
    if borrowed and labels_are_shown and leader is not others[0]:
        listener().notice(
            f"Only {leader.name} has an index, so it is taken in the order of vectors, and names "
            "the photos. If that order differs, pass vectors as a DataFrame with the photos' index."
        )
    return labels, [_rows(entries, labels, leader, borrowed) for entries in others]


def _rows(entries: Entries, labels: pd.Index, leader: Entries, borrowed: bool) -> np.ndarray:
    own = entries.labels
    if own is None or own.equals(labels):
        return np.arange(entries.length)
    both = f"{entries.name} and {leader.name}"
    if not own.is_unique or not labels.is_unique:
        raise InputError(
            f"The indexes of {both} differ and repeat labels, so they cannot be aligned."
        )
    rows = labels.get_indexer(own)
    if (rows < 0).any():
        has = "no index, so only row numbers" if leader.labels is None else "no such label"
        raise InputError(
            f"{both} disagree: {entries.name} has the label {_example(own[rows < 0])}, and "
            f"{leader.name} has {has}. Give them the same index (vectors as a DataFrame), or pass "
            "lists in the same order."
        )
    if borrowed and not entries.by_key:
        raise InputError(
            f"{both} are in different orders, and vectors has no index to tell which is its own. "
            "Pass vectors as a DataFrame with the photos' index."
        )
    return rows


def _numbers_rows(labels: pd.Index) -> bool:
    return labels.equals(pd.RangeIndex(len(labels)))


def _example(labels: pd.Index) -> str:
    return repr(labels[:1].tolist()[0])
