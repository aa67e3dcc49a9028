"""Checking the arguments that are single values, paths or judgements."""

import os
from collections.abc import Iterable
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import pandas as pd

from tagvote.collection.marks import Answers
from tagvote.collection.tags import as_text
from tagvote.errors import InputError
from tagvote.formats.judgements import (
    OPTIONAL,
    REQUIRED,
    parse_answers,
    read_answers,
    with_defaults,
)
from tagvote.formats.tabular.reading import header_key
from tagvote.parallel import available_cores
from tagvote.verdicts.names import LEAST_PRECISION, MOST_LOSS


def as_count(name: str, value: object, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def as_optional_count(name: str, value: object, least: int = 1) -> int | None:
    return None if value is None else as_count(name, value, least)


def as_threads(value: object) -> int:
    return as_optional_count("threads", value) or available_cores()


def as_loss(value: object) -> float | None:
    if value is None:
        return None
    if not isinstance(value, Real) or not 0 < float(value) <= MOST_LOSS:
        raise InputError(f"loss must be above 0 and at most {MOST_LOSS}, not {value!r}.")
    return float(value)


def as_precision(value: object) -> float | None:
    if value is None:
        return None
    if not isinstance(value, Real) or not LEAST_PRECISION <= float(value) < 1:
        raise InputError(
            f"precision must be at least {LEAST_PRECISION} and below 1, not {value!r}."
        )
    return float(value)


def as_path(name: str, value: object) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"{name} must be a path, not {value!r:.60}.")
    return Path(os.path.expanduser(value))  # noqa: PTH111 (a Path raises on a name like ~draft)


def as_paths(name: str, given: object) -> list[Path]:
    """One path, or several."""
    if isinstance(given, Iterable) and not isinstance(given, str):
        return [as_path(name, path) for path in given]
    return [as_path(name, given)]


def as_answers(judgements: Any) -> Answers | None:
    if not isinstance(judgements, pd.DataFrame):
        return read_answers(as_paths("judgements", judgements))
    table = judgements.rename(columns=lambda name: header_key(str(name)))
    for name in REQUIRED:
        if list(table).count(name) != 1:
            raise InputError(
                f"judgements needs one column {name!r}, but has {list(judgements)!r:.200}."
            )
    rows = pd.DataFrame(
        {name: as_cells(table[name]) for name in (*REQUIRED, *OPTIONAL) if name in table}
    )
    parsed = parse_answers(with_defaults(rows), "Row {} of judgements".format, "")
    return Answers(parsed, "judgements")


def as_cells(values: pd.Series | pd.Index) -> pd.Series:
    """As a file would spell them."""

    def cell(value: Any) -> str:
        if pd.isna(value) is True:
            return ""
        return str(int(value) if isinstance(value, float) and value.is_integer() else value)

    return as_text([cell(value) for value in values.tolist()])
