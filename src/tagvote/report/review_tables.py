"""What the review page shows, as lists of records. `review_page.data.js` names their fields.

Each photo holds its tags and then its suggestions. Other lists point to one of these by the
photo's `row` and its `place` there.
"""

import hashlib
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from tagvote.collection.model import Collection
from tagvote.collection.tags import usual_spellings
from tagvote.relevance.auto import SUPPORTERS
from tagvote.relevance.mining import rarest_first

_LONGEST_SAMPLE = 5000
_MOST_PAIRS = 50_000


def review_tables(
    collection: Collection,
    verdicts: pd.DataFrame,
    suggestions: pd.DataFrame,
    pairs: pd.DataFrame,
    seed: int,
) -> dict[str, list[Any]]:
    photos, index = collection.photos, collection.index
    identities = photos["digest"].where(photos["digest"] != "", photos["image"])
    tags = collection.tags.join(verdicts).assign(
        place=np.arange(len(index.ids)) - index.starts[index.rows],
        word=index.ids,
        identity=identities.array.take(index.rows),
    )
    spellings = usual_spellings(collection.tags)
    suggested = _placed_suggestions(suggestions, np.diff(index.starts), spellings)
    unsettled = tags["verdict"].isin(["remove", "review"]) & (tags["reason"] != "judged wrong")
    return {
        "photos": _photos(photos, tags, suggested),
        "words": _words(tags, spellings),
        "uses": _records(tags.sort_values(["word", "score", "row"]), "row", "place"),
        "suspects": _records(tags[unsettled].sort_values("score", kind="stable"), "row", "place"),
        "suggestions": _records(
            suggested.sort_values("score", ascending=False, kind="stable"), "row", "place"
        ),
        "pairs": _pairs(pairs, tags),
        "sample": _blind_sample(tags, seed),
        "copies": _copies(tags, collection),
    }


def _records(frame: pd.DataFrame, *columns: str) -> list[tuple[Any, ...]]:
    rounded = {name: frame[name].astype(float).round(3) for name in frame.select_dtypes("floating")}
    return list(zip(*(rounded.get(name, frame[name]).tolist() for name in columns), strict=True))


def _placed_suggestions(
    suggestions: pd.DataFrame, tags_per_photo: np.ndarray, spellings: pd.Series
) -> pd.DataFrame:
    ordered = suggestions.sort_values(["row", "score", "tag"], ascending=[True, False, True])
    rows = ordered["row"].to_numpy(int)
    return ordered.assign(
        spelling=spellings.reindex(ordered["tag"]).array,
        place=tags_per_photo[rows] + np.arange(len(rows)) - np.searchsorted(rows, rows),
    )


def _photos(photos: pd.DataFrame, tags: pd.DataFrame, suggested: pd.DataFrame) -> list[Any]:
    def by_photo(frame: pd.DataFrame, *evidence: str) -> list[list[Any]]:
        differing = frame.assign(
            spelling=frame["spelling"].mask(frame["spelling"] == frame["tag"], "")
        )
        records = _records(differing, "tag", "spelling", "score", *evidence)
        starts = np.searchsorted(frame["row"].to_numpy(int), np.arange(len(photos) + 1))
        return [records[start:stop] for start, stop in pairwise(starts.tolist())]

    given = by_photo(tags, "verdict", "reason", "votes", "expected_votes", "voters", *SUPPORTERS)
    facts = _records(photos, "image", "digest", "owner", "credit")
    return [
        (*photo, own + new)
        for photo, own, new in zip(facts, given, by_photo(suggested), strict=True)
    ]


def _words(tags: pd.DataFrame, spellings: pd.Series) -> list[Any]:
    """The most used first. `start` is where a word's photos begin in the list of uses."""
    flags = tags.assign(
        suspect=tags["verdict"].isin(["remove", "review"]), unknown=tags["verdict"] == "unknown"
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


def _pairs(pairs: pd.DataFrame, tags: pd.DataFrame) -> list[Any]:
    with_copies = pairs.assign(reliable=pairs["near"] & pairs["different_owners"])
    shown = rarest_first(with_copies).head(_MOST_PAIRS)
    shown = shown.assign(place=tags["place"].to_numpy()[shown["pair"].to_numpy(int)])
    return _records(shown, "row", "place", "neighbor", "tag_photos", "copy")


def _blind_sample(tags: pd.DataFrame, seed: int) -> list[Any]:
    """A tag's turn depends on no name, score or other photo, so every judge gets the same order."""
    unknown = tags["verdict"] == "unknown"
    # A judgement replaces the verdict "unknown", but the word's other uses still show it.
    beyond_pixels = tags.loc[unknown & (tags["reason"] != "featureless photo"), "word"]
    eligible = tags[~unknown & ~tags["word"].isin(beyond_pixels)]
    eligible = eligible.drop_duplicates(["identity", "tag"])
    turns = b"".join(
        hashlib.sha256(f"{seed}\n{identity}\n{tag}".encode()).digest()[:8]
        for identity, tag in _records(eligible, "identity", "tag")
    )
    order = np.argsort(np.frombuffer(turns, ">u8"), kind="stable")[:_LONGEST_SAMPLE]
    return _records(eligible.iloc[order], "row", "place", "identity", "tag")


def _copies(tags: pd.DataFrame, collection: Collection) -> list[Any]:
    """Identical files with the same tag share a mark, which is saved under each one's name."""
    shared = tags[tags.duplicated(["identity", "tag"], keep=False)]
    named = shared.assign(image=collection.images(shared["row"]))
    return _records(named, "identity", "tag", "image")
