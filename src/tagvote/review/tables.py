"""The tables that a collection's owner gets, in their own names and spellings."""

import json
from typing import Any

import pandas as pd

from tagvote.collection.photos import Collection
from tagvote.review.duplicates import disputed
from tagvote.review.layout import RECORD_FORMAT


def tags_table(collection: Collection, verdicts: pd.DataFrame) -> pd.DataFrame:
    """Every tag with its evidence, in the source's order."""
    names = collection.photos["image"].tolist()
    supporters = verdicts.filter(like="supporter_").to_numpy().tolist()
    return pd.DataFrame(
        {
            "image": collection.images(collection.tags["row"]),
            "tag": collection.tags["spelling"],
            **{name: verdicts[name] for name in ("score", "verdict", "reason", "votes")},
            "expected_votes": verdicts["expected_votes"],
            # Each owner has one vote. Without owners, nobody can say how many people agree.
            "owners": "" if collection.owners is None else verdicts["votes"],
            "supporting_photos": [
                "|".join(names[row] for row in rows if row >= 0) for rows in supporters
            ],
            "p_wrong": verdicts["p_wrong"],
            "proposed": collection.spellings.reindex(verdicts["proposed"], fill_value="").array,
        }
    )


def suggestions_table(collection: Collection, suggestions: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "image": collection.images(suggestions["row"]),
            "tag": collection.spellings[suggestions["tag"]].array,
            "score": suggestions["score"],
        }
    )


def reliable_table(collection: Collection, pairs: pd.DataFrame) -> pd.DataFrame:
    """Tags that similar photos by different owners share. Copies stay, with a mark."""
    pairs = pairs[pairs["near"] & pairs["different_owners"]]
    return pd.DataFrame(
        {
            "image": collection.images(pairs["row"]),
            "neighbor": collection.images(pairs["neighbor"]),
            "tag": collection.tags["spelling"].array.take(pairs["pair"].to_numpy()),
            "distance": pairs["distance"],
            "copy": pairs["copy"],
        }
    )


def duplicates_table(collection: Collection, found: pd.DataFrame) -> pd.DataFrame:
    tags = disputed(collection, found)
    offered = found[["group", "row"]].merge(
        tags.drop_duplicates(["group", "tag"]).drop(columns="row")
    )
    both = offered.merge(tags[["row", "tag"]], how="left", indicator=True)

    def listed(some: pd.DataFrame) -> pd.Series:
        return found["row"].map(some.groupby("row")["spelling"].agg("|".join)).fillna("")

    return pd.DataFrame(
        {
            "group": found["group"],
            "image": collection.images(found["row"]),
            "kind": found["kind"],
            "extra_tags": listed(tags),
            "missing_tags": listed(both[both["_merge"] == "left_only"]),
        }
    )


def record(
    collection: Collection, verdicts: pd.DataFrame, source: dict[str, Any], has_embeddings: bool
) -> pd.DataFrame:
    """What `search` and `export` need. A photo without tags has one row, whose `tag` is ""."""
    photos = collection.photos[["image", "archive", "path", "digest"]].reset_index(names="row")
    tags = collection.tags.join(verdicts[["score", "verdict", "reason"]])
    table = photos.merge(tags, how="left", on="row")
    table = table.fillna(dict.fromkeys(["tag", "spelling", "verdict", "reason"], ""))
    table.attrs = {"format": RECORD_FORMAT, "source": source, "has_embeddings": has_embeddings}
    table.attrs["branches"] = json.dumps(collection.about["branches"])  # pandas copies attrs often
    return table
