"""People's judgements of tags, matched to a collection's photos and combined by majority."""

from dataclasses import dataclass

import pandas as pd

from tagvote.collection.names import name_key
from tagvote.errors import InputError
from tagvote.progress import listener

_COMBINED = {"row": "int64", "tag": "str", "relevant": bool, "blind": bool, "contested": bool}
NO_MARKS = pd.DataFrame(columns=["pair", *_COMBINED]).astype({"pair": "int64", **_COMBINED})


class UnusableJudgements(InputError):
    """They judge nothing, or nothing in this collection."""


@dataclass(frozen=True)
class Answers:
    """What each judge said: `image`, `digest`, `tag`, `relevant`, `judge` and `blind`."""

    rows: pd.DataFrame
    origin: str  # names them in messages

    def __post_init__(self) -> None:
        if self.rows.empty:
            raise UnusableJudgements(
                f"{self.origin}: nothing is judged. Fill in the column 'relevant' with 1 or 0."
            )


def marks_on(tags: pd.DataFrame, photos: pd.DataFrame, answers: Answers | None) -> pd.DataFrame:
    """The combined answers about tags that the photos carry, each with its `pair` in `tags`."""
    if answers is None:
        return NO_MARKS
    given, notices = combine(answers, photos)
    marks = tags[["row", "tag"]].reset_index(names="pair").merge(given, on=["row", "tag"])
    if len(marks) < len(given):
        notices.append(f"{len(given) - len(marks):,} judged tags are not on their photos.")
    for notice in notices:
        listener().notice(notice)
    return marks


def combine(answers: Answers, photos: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """`row`, `tag`, `relevant`, `blind` and `contested` per judged pair, sorted, and notices.

    A tag is relevant if a strict majority of its judges says so, and contested on a tie.
    """
    votes, names = answers.rows.copy(), answers.origin
    votes["row"] = _photo_rows(votes, photos)
    lost = votes["image"][votes["row"].isna()]
    if len(lost) == len(votes):
        raise UnusableJudgements(
            f"{names}: no judgement matches a photo. The first names {lost.iloc[0]!r}, but photos "
            f"have names like {photos['image'].iloc[0]!r}. Check that it is for this collection."
        )
    votes = votes.dropna(subset="row").astype({"row": "int64"})
    votes["blind"] = votes.groupby(["row", "tag"])["blind"].transform("any")
    latest = votes.drop_duplicates(["row", "tag", "judge"], keep="last")
    pairs = latest.groupby(["row", "tag"], as_index=False).agg(
        relevant=("relevant", "mean"), blind=("blind", "any")
    )
    pairs = pairs.assign(relevant=pairs["relevant"] > 0.5, contested=pairs["relevant"] == 0.5)
    notices = []
    if len(lost):
        notices.append(
            f"{len(lost):,} of {len(lost) + len(votes):,} judgements matched no photo and were "
            f"left out; the first names {lost.iloc[0]!r}."
        )
    if ties := int(pairs["contested"].sum()):
        notices.append(f"The judges are tied on {ties:,} of {len(pairs):,} tags.")
    return pairs, notices


def _photo_rows(votes: pd.DataFrame, photos: pd.DataFrame) -> pd.Series:
    """By name and content, else by content (it was renamed), else by name (it was edited)."""
    rows = pd.Series(float("nan"), index=votes.index)
    keys = (
        lambda table: table["image"] + "\n" + table["digest"],
        lambda table: table["image"].map(name_key) + "\n" + table["digest"],
        lambda table: table["digest"],
        lambda table: table["image"],
        lambda table: table["image"].map(name_key),
    )
    for key in keys:
        if rows.isna().any():
            known = pd.Series(range(len(photos)), index=pd.Index(key(photos)))
            known = known[~known.index.duplicated() & (known.index != "")]
            rows = rows.fillna(key(votes).map(known))
    return rows
