"""What the review page shows, as tables of records. `page.data.js` names their fields.

Each photo holds its tags and then its suggestions. Other tables point to one of these by the
photo's `row` and its `place` there.
"""

import hashlib
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from tagvote.collection.photos import Collection
from tagvote.methods.auto.votes import SUPPORTERS
from tagvote.methods.reliable_pairs import rarest_first
from tagvote.parallel import blocks
from tagvote.verdicts.names import Reason, Verdict

Records = Iterator[tuple[Any, ...]]

_LONGEST_SAMPLE = 5000
_MOST_PAIRS = 50_000
_SUSPECT = (Verdict.REMOVE, Verdict.REVIEW)


def page_data(
    collection: Collection,
    verdicts: pd.DataFrame,
    suggestions: pd.DataFrame,
    pairs: pd.DataFrame,
    seed: int,
    by_chance: bool,
) -> dict[str, Records]:
    """Suspects are in the order of the thresholds: `by_chance`, or by score."""
    photos, index = collection.photos, collection.index
    identities = photos["digest"].where(photos["digest"] != "", photos["image"])
    tags = collection.tags.join(verdicts).assign(
        place=np.arange(len(index.ids)) - index.starts[index.rows],
        word=index.ids,
        identity=identities.array.take(index.rows),
    )
    spellings = collection.spellings
    tags["proposed"] = spellings.reindex(tags["proposed"], fill_value="").array
    tags["chance"] = tags["p_wrong"].fillna(-1)  # JSON has no NaN
    suggested = _placed_suggestions(suggestions, np.diff(index.starts), spellings)
    places = tags[["row", "place", "word", "score"]]
    unsettled = tags["verdict"].isin(_SUSPECT) & (tags["reason"] != Reason.JUDGED_WRONG)
    suspects = tags.loc[unsettled, ["row", "place", "score", "p_wrong"]].sort_values(
        "score", kind="stable"
    )
    if by_chance:
        suspects = suspects.sort_values("p_wrong", ascending=False, kind="stable")
    return {
        "photos": _photos(photos, tags, suggested),
        "words": _words(tags, spellings),
        "uses": _records(places.sort_values(["word", "score", "row"]), "row", "place"),
        "suspects": _records(suspects, "row", "place"),
        "suggestions": _records(
            suggested.sort_values("score", ascending=False, kind="stable"), "row", "place"
        ),
        "pairs": _pairs(pairs, tags),
        "sample": _blind_sample(tags, seed),
        "copies": _copies(tags, collection),
    }


def _records(frame: pd.DataFrame, *columns: str) -> Records:
    """In blocks, as a million tags take a gigabyte as Python objects."""
    chosen = frame[list(columns)]
    chosen = chosen.astype(dict.fromkeys(chosen.select_dtypes("floating"), float)).round(3)
    for block in blocks(len(chosen), 20_000):
        part = chosen.iloc[block.start : block.stop]
        yield from zip(*(part[name].tolist() for name in columns), strict=True)


def _placed_suggestions(
    suggestions: pd.DataFrame, tags_per_photo: np.ndarray, spellings: pd.Series
) -> pd.DataFrame:
    ordered = suggestions.sort_values(["row", "score", "tag"], ascending=[True, False, True])
    rows = ordered["row"].to_numpy(int)
    return ordered.assign(
        spelling=spellings.reindex(ordered["tag"]).array,
        place=tags_per_photo[rows] + np.arange(len(rows)) - np.searchsorted(rows, rows),
    )


def _photos(photos: pd.DataFrame, tags: pd.DataFrame, suggested: pd.DataFrame) -> Records:
    def by_photo(frame: pd.DataFrame, *evidence: str) -> Iterator[list[Any]]:
        if_different = frame["spelling"].mask(frame["spelling"] == frame["tag"], "")
        records = _records(
            frame.assign(spelling=if_different), "tag", "spelling", "score", *evidence
        )
        for count in np.bincount(frame["row"].to_numpy(int), minlength=len(photos)):
            yield list(islice(records, count))

    given = by_photo(
        tags,
        "verdict",
        "reason",
        "chance",
        "proposed",
        "votes",
        "expected_votes",
        "voters",
        *SUPPORTERS,
    )
    facts = _records(photos, "image", "digest", "owner", "credit")
    for photo, own, new in zip(facts, given, by_photo(suggested), strict=True):
        yield *photo, own + new


def _words(tags: pd.DataFrame, spellings: pd.Series) -> Records:
    """The most used first. `start` is where a word's photos begin in the list of uses."""
    flags = tags.assign(
        suspect=tags["verdict"].isin(_SUSPECT), unknown=tags["verdict"] == Verdict.UNKNOWN
    )
    words = flags.groupby("word").agg(
        tag=("tag", "first"),
        photos=("row", "size"),
        suspect=("suspect", "sum"),
        unknown=("unknown", "sum"),
    )
    words = words.assign(
        spelling=spellings.reindex(words["tag"]).array,
        start=words["photos"].cumsum() - words["photos"],
    ).sort_values("photos", ascending=False, kind="stable")
    return _records(words, "tag", "spelling", "start", "photos", "suspect", "unknown")


def _pairs(pairs: pd.DataFrame, tags: pd.DataFrame) -> Records:
    with_copies = pairs.assign(reliable=pairs["near"] & pairs["different_owners"])
    shown = rarest_first(with_copies).head(_MOST_PAIRS)
    shown = shown.assign(place=tags["place"].to_numpy()[shown["pair"].to_numpy(int)])
    return _records(shown, "row", "place", "neighbor", "tag_photos", "copy")


def _blind_sample(tags: pd.DataFrame, seed: int) -> Records:
    """A tag's turn depends on no name, score or other photo, so every judge gets the same order."""
    eligible = tags[tags["judgeable"]].drop_duplicates(["identity", "tag"])
    turns = b"".join(
        hashlib.sha256(f"{seed}\n{identity}\n{tag}".encode()).digest()[:8]
        for identity, tag in _records(eligible, "identity", "tag")
    )
    order = np.argsort(np.frombuffer(turns, ">u8"), kind="stable")[:_LONGEST_SAMPLE]
    return _records(eligible.iloc[order], "row", "place", "identity", "tag")


def _copies(tags: pd.DataFrame, collection: Collection) -> Records:
    """Identical files with the same tag share a mark, which is saved under each one's name."""
    shared = tags[tags.duplicated(["identity", "tag"], keep=False)]
    named = shared.assign(image=collection.images(shared["row"]))
    return _records(named, "identity", "tag", "image")
