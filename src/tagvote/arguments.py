"""Checking the arguments of the public functions, and turning them into the engine's types."""

import warnings
from collections.abc import Hashable, Iterable
from itertools import chain
from numbers import Integral

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tagvote.collection.tags import owner_codes, tag_table
from tagvote.errors import InputError
from tagvote.features.grid import to_grid
from tagvote.neighbors.points import OwnerRules, Points
from tagvote.relevance.methods import AUTO, METHODS
from tagvote.relevance.sizing import default_k

_CALLER = 4  # the stack level of a warning: here, a helper in `api`, its function, the caller


def as_points(vectors: ArrayLike, name: str) -> Points:
    array = np.asarray(vectors)
    if array.dtype == object and array.ndim:  # a Series of vectors, or nullable columns
        array = np.array(list(map(list, array)) if array.ndim == 2 else list(array))
    if array.ndim != 2 or 0 in array.shape or array.dtype.kind not in "biuf":
        raise InputError(
            f"{name} must be a matrix of numbers with a row per photo, "
            f"not {array.dtype} of shape {array.shape}."
        )
    finite = np.isfinite(array.min(axis=1)) & np.isfinite(array.max(axis=1))
    if not finite.all():
        raise InputError(f"Row {np.argmin(finite)} of {name} holds NaN or infinity.")
    points = Points.of(to_grid(array))
    if len(zero := np.flatnonzero(points.norms == 0)):
        warnings.warn(
            f"{len(zero)} rows of {name} are all zero, first row {zero[0]}. "
            "They have no neighbours and are nobody's.",
            stacklevel=_CALLER,
        )
    return points


def as_tag_table(tags: Iterable[Iterable[str]], photos: int) -> pd.DataFrame:
    lists = []
    for row, given in enumerate(tags):
        if isinstance(given, str | bytes) or not isinstance(given, Iterable):
            raise InputError(f"tags[{row}] must be a list of strings, not {given!r}.")
        # A set has no order of its own, and results must not depend on hashing.
        lists.append(sorted(given, key=str) if isinstance(given, set | frozenset) else list(given))
        if wrong := [tag for tag in lists[-1] if not isinstance(tag, str)]:
            raise InputError(f"tags[{row}] must hold strings, not {wrong[0]!r}.")
    _require_length("tags", len(lists), photos)
    rows = np.repeat(np.arange(photos), [len(given) for given in lists])
    return tag_table(rows, list(chain.from_iterable(lists)))


def as_owner_codes(owners: Iterable[Hashable] | None, photos: int) -> np.ndarray | None:
    if owners is None:
        return None
    codes = owner_codes(pd.Series(list(owners), dtype=object))
    _require_length("owners", len(codes), photos)
    if codes.max() == 0:
        raise InputError(
            "All photos have a single owner, so the owner rules leave no voters. "
            "Pass owners=None, or a stand-in such as the day each photo was taken."
        )
    return codes


def require_method(method: str) -> None:
    if method not in (*METHODS, AUTO):
        raise InputError(f"method must be one of {', '.join((*METHODS, AUTO))}, not {method!r}.")


def require_count(name: str, value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
        raise InputError(f"{name} must be a whole number of at least 1, not {value!r}.")


def usable_k(k: int | None, points: Points, rules: OwnerRules, unseen: bool = False) -> int:
    """The k to search with: at most the voters that there are, and at least 1."""
    voters = rules.most_voters(points, unseen)
    if k is None:
        return max(min(default_k(len(points)), voters), 1)
    require_count("k", k)
    if k > voters:
        warnings.warn(f"k={k} is lowered to the {voters} voters there are.", stacklevel=_CALLER - 1)
    return max(min(int(k), voters), 1)


def _require_length(name: str, length: int, photos: int) -> None:
    if length != photos:
        raise InputError(f"{name} has {length} entries, but vectors has {photos} rows.")
