"""Judgements as a caller gives them: a frame, or files."""

from typing import Any

import pandas as pd

from tagvote.api.arguments import as_paths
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
