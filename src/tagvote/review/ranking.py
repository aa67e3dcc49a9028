"""The photos that carry some tags, the most trustworthy first."""

import difflib
from collections.abc import Sequence

import pandas as pd

from tagvote.collection.tags import normalize, usual_spellings
from tagvote.errors import InputError
from tagvote.verdicts.names import Reason


def rank(record: pd.DataFrame, spellings: Sequence[str]) -> pd.DataFrame:
    """`image`, `score` and `tags`: by how many of the tags a photo has, their sum, then name."""
    tags = record[record["tag"] != ""]
    found = tags[tags["tag"].isin([normalize(spelling) for spelling in spellings])]
    for spelling in spellings:
        if not (found["tag"] == normalize(spelling)).any():
            raise InputError(f"No photo has the tag {spelling!r}. {_hint(tags, spelling)}")
    found = found[found["reason"] != Reason.JUDGED_WRONG]
    photos = found.groupby("image", as_index=False).agg(
        matches=("tag", "size"), score=("score", "sum"), tags=("spelling", "|".join)
    )
    ordered = photos.sort_values(["matches", "score", "image"], ascending=[False, False, True])
    return ordered.drop(columns="matches").reset_index(drop=True)


def _hint(tags: pd.DataFrame, spelling: str) -> str:
    usual = usual_spellings(tags)
    close = difflib.get_close_matches(normalize(spelling), usual.index.tolist(), 3)
    if close:
        return f"Did you mean {' or '.join(map(repr, usual[close]))}?"
    frequent = tags.groupby("tag").size().nlargest(5).index
    return f"The most used are {', '.join(map(repr, usual[frequent]))}."
