"""The photos that carry some tags, the most trustworthy first."""

import difflib
import json
from collections.abc import Sequence

import pandas as pd

from tagvote.collection.tags import normalize, usual_spellings
from tagvote.errors import InputError
from tagvote.verdicts.names import Reason


def rank(record: pd.DataFrame, spellings: Sequence[str]) -> pd.DataFrame:
    """`image`, `score` and `tags`: by how many of the tags a photo has, their sum, then name.

    A parent keyword stands for all beneath it, of which a photo's best counts.
    """
    tags, branches = record[record["tag"] != ""], json.loads(record.attrs.get("branches", "[]"))
    parts = []
    for spelling in {normalize(spelling): spelling for spelling in spellings}.values():
        found = tags[tags["tag"].isin(_with_children(spelling, branches))]
        if found.empty:
            raise InputError(f"No photo has the tag {spelling!r}. {_hint(tags, spelling)}")
        found = found[found["reason"] != Reason.JUDGED_WRONG]
        best = found.sort_values("score", ascending=False, kind="stable")
        parts.append(best.drop_duplicates("image"))
    found = pd.concat(parts).sort_index()
    photos = found.groupby("image", as_index=False).agg(
        matches=("tag", "size"),
        score=("score", "sum"),
        tags=("spelling", lambda own: "|".join(dict.fromkeys(own))),
    )
    ordered = photos.sort_values(["matches", "score", "image"], ascending=[False, False, True])
    return ordered.drop(columns="matches").reset_index(drop=True)


def _with_children(spelling: str, branches: Sequence[Sequence[str]]) -> set[str]:
    tag = normalize(spelling)
    paths = ([normalize(level) for level in branch] for branch in branches)
    return {tag, *(level for path in paths if tag in path for level in path[path.index(tag) :])}


def _hint(tags: pd.DataFrame, spelling: str) -> str:
    usual = usual_spellings(tags)
    close = difflib.get_close_matches(normalize(spelling), usual.index.tolist(), 3)
    if close:
        return f"Did you mean {' or '.join(map(repr, usual[close]))}?"
    frequent = tags.groupby("tag").size().nlargest(5).index
    return f"The most used are {', '.join(map(repr, usual[frequent]))}."
