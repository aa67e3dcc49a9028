"""Tags as people hold them: a list or one label for each photo, a multi-hot matrix, or pairs."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, compress
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from tagvote.api.containers import Entries, unpack, without_tensor
from tagvote.errors import InputError


@dataclass(frozen=True)
class GivenTags:
    """Tag i is `spellings[i]`, on the entry `places[i]`."""

    entries: Entries
    places: np.ndarray
    spellings: list[str]
    numeric: bool  # they were integers, and are given back as such


def as_tags(tags: Any) -> GivenTags:
    if isinstance(tags, str | bytes):
        raise InputError(f"tags must have an entry for each photo, not {tags!r:.60}.")
    if isinstance(tags, pd.DataFrame) and {"image", "tag"} <= set(tags):
        return _from_pairs(tags)
    values, labels, by_key = unpack("tags", tags)
    places, found, length = _flattened(values)
    return GivenTags(Entries("tags", length, labels, by_key), *_spelled(places, found))


def _from_pairs(table: pd.DataFrame) -> GivenTags:
    if table["image"].isna().any():
        raise InputError("The column 'image' of tags has a missing value.")
    places, images = pd.factorize(table["image"])
    entries = Entries("tags", len(images), images, by_key=True, partial=True)
    return GivenTags(entries, *_spelled(places, table["tag"].tolist()))


def _flattened(values: Any) -> tuple[np.ndarray, list[Any], int]:
    """The entry of every tag, the tags, and the number of entries."""
    if isinstance(values, pd.DataFrame):
        if values.shape[1] != 1 or values.dtypes.iloc[0].kind == "b":
            return _from_frame(values)
        values = values.iloc[:, 0]
    if sparse.issparse(values):
        return _from_matrix(values, range(values.shape[-1]))
    if isinstance(values, np.ndarray):
        values = np.asarray(values)
        if values.ndim == 2 and values.shape[1] != 1 and values.dtype.kind in "biuf":
            return _from_matrix(values, range(values.shape[1]))
        values = values.tolist()
    entries = [without_tensor(entry) for entry in values]
    entries = [entry.tolist() if isinstance(entry, np.ndarray) else entry for entry in entries]
    listed = [isinstance(e, Iterable) and not isinstance(e, str | bytes) for e in entries]
    if not any(listed):
        _refuse_joined_tags(entries)
        return np.arange(len(entries)), entries, len(entries)
    lists = [_as_list(row, *entry) for row, entry in enumerate(zip(entries, listed, strict=True))]
    lengths = [len(tags) for tags in lists]
    found = list(chain.from_iterable(lists))
    # As lists of labels, equally long rows of 0 and 1 would say nothing.
    if len(set(lengths)) == 1 and lengths[0] > 1 and all(map(_is_flag, found)):
        return _from_matrix(np.array(lists, bool), range(lengths[0]))
    return np.repeat(np.arange(len(lists)), lengths), found, len(lists)


def _as_list(row: int, entry: Any, listed: bool) -> list[Any]:
    if listed and not isinstance(entry, Mapping):
        # A set has no order of its own, and results must not depend on hashing.
        return sorted(entry, key=str) if isinstance(entry, set | frozenset) else list(entry)
    if not listed and pd.isna(entry):
        return []
    if isinstance(entry, Mapping) and all(entry.values()):  # such as a Counter
        return list(entry)
    raise InputError(f"tags[{row}] must be a list of tags, not {entry!r:.60}.")


def _is_whole(value: Any) -> bool:
    return (
        isinstance(value, Real | np.bool_)
        and float(value).is_integer()
        and -(2**63) <= int(float(value)) < 2**63
    )


def _is_flag(value: Any) -> bool:
    return isinstance(value, Real | np.bool_) and value in (0, 1)


def _from_frame(table: pd.DataFrame) -> tuple[np.ndarray, list[Any], int]:
    rows = []
    for word, cells in table.items():
        if not (flags := cells.isin([0, 1, False, True])).all():
            raise InputError(
                f"The column {word!r} of tags holds {cells[~flags].tolist()[0]!r:.60}. A frame "
                "needs a column of 0 and 1 for each word, or the columns 'image' and 'tag'."
            )
        rows.append(np.flatnonzero(cells.to_numpy(bool)))
    starts = np.r_[0, np.cumsum([len(column) for column in rows], dtype=int)]
    indices = np.concatenate([np.empty(0, int), *rows])
    matrix = sparse.csc_array((np.ones(len(indices)), indices, starts), shape=table.shape)
    return _from_matrix(matrix, table.columns.tolist())


def _from_matrix(matrix: Any, words: Sequence[Any]) -> tuple[np.ndarray, list[Any], int]:
    if matrix.ndim != 2:
        raise InputError(f"A sparse tags must be photos × words, not of shape {matrix.shape}.")
    if sparse.issparse(matrix):
        matrix = sparse.csr_array(matrix, copy=True)
        matrix.sum_duplicates()
    rows, columns = matrix.nonzero()
    if len(rows) and (odd := np.flatnonzero(matrix[rows, columns] != 1)).size:
        row, column = rows[odd[0]], columns[odd[0]]
        raise InputError(
            f"tags[{row}, {column}] is {matrix[row, column]}, but a matrix of tags holds only 0 "
            "and 1. Pass tags > 0 for counts, or tags.tolist() if each row lists labels."
        )
    return rows, [words[column] for column in columns.tolist()], matrix.shape[0]


def _refuse_joined_tags(labels: list[Any]) -> None:
    """A text for each photo is one label, unless it looks like a list that was never split."""
    texts = pd.Series({row: t for row, t in enumerate(labels) if isinstance(t, str)}, dtype="str")
    joined, spaced = texts.str.contains(r"[|,;\n]|^\[.*\]$"), texts.str.strip().str.contains(" ")
    if not joined.any() and spaced.mean() > 0.5 and texts.nunique() > len(texts) / 2:
        joined = spaced
    if joined.any():
        row = joined.idxmax()
        raise InputError(
            f"tags[{row}] must be a list: {texts[row]!r:.60} may be one tag or several. Split "
            "each text into its tags, or wrap it in a list if it is one."
        )


def _spelled(places: np.ndarray, found: list[Any]) -> tuple[np.ndarray, list[str], bool]:
    """Without the missing values, and with integers as text."""
    if all(isinstance(tag, str) for tag in found):
        return places, found, False
    present = ~pd.Series(found, dtype=object).isna().to_numpy()
    places, found = places[present], list(compress(found, present))
    textual = any(isinstance(tag, str) for tag in found)
    for place, tag in zip(places, found, strict=True):
        if textual and not isinstance(tag, str):
            raise InputError(f"tags[{place}] must hold strings, not {tag!r:.60}: other tags are.")
        if not textual and not (_is_whole(tag)):
            raise InputError(f"tags[{place}] must hold strings or integers, not {tag!r:.60}.")
    return (
        places,
        found if textual else [str(int(tag)) for tag in found],
        bool(found) and not textual,
    )
