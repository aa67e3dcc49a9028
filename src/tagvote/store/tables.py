"""The tables that a collection's owner gets, in their own names and spellings."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from tagvote.collection.boxes import whole_names
from tagvote.collection.photos import Collection, are_boxes
from tagvote.formats.files import write_csv
from tagvote.verdicts.duplicates import disputed
from tagvote.verdicts.names import Verdict

_BEST_FIRST = (Verdict.KEEP, Verdict.UNKNOWN, Verdict.REVIEW, Verdict.REMOVE)
_BOX_COLUMNS = ["image", "box", "tag", "score", "verdict", "reason", "p_wrong", "proposed"]


@dataclass(frozen=True)
class Findings:
    """What a run has to offer beside its verdicts."""

    suggestions: pd.DataFrame  # `row`, `tag`, `score` and `p_right`
    merges: pd.DataFrame  # the rows of merges.csv
    pairs: pd.DataFrame  # as mined
    duplicates: pd.DataFrame  # as found


def write_tables(
    out: Path, collection: Collection, verdicts: pd.DataFrame, found: Findings
) -> None:
    labels = _labels(collection, verdicts)
    write_csv(out / "tags.csv", _by_photo(collection, labels))
    write_csv(out / "boxes.csv", _boxes(collection, labels))
    write_csv(out / "suggestions.csv", _suggestions(collection, found.suggestions))
    write_csv(out / "reliable.csv", _reliable(collection, found.pairs))
    write_csv(out / "merges.csv", found.merges)
    write_csv(out / "duplicates.csv", _duplicates(collection, found.duplicates))
    write_csv(out / "skipped.csv", collection.skipped[["image", "reason"]])


def tags_table(collection: Collection, verdicts: pd.DataFrame) -> pd.DataFrame:
    """Every tag with its evidence, in the source's order."""
    return _by_photo(collection, _labels(collection, verdicts))


def _by_photo(collection: Collection, labels: pd.DataFrame) -> pd.DataFrame:
    """A photo has a class if any of its boxes does, so it gets the verdict of the best of them."""
    if not are_boxes(collection.photos).any():
        return labels
    labels = labels.assign(image=whole_names(collection.photos).array.take(collection.tags["row"]))
    order = labels.assign(rank=pd.Index(_BEST_FIRST).get_indexer(labels["verdict"]))
    order = order.assign(tag=collection.tags["tag"]).sort_values(["rank", "p_wrong"], kind="stable")
    return labels.loc[order.drop_duplicates(["image", "tag"]).index.sort_values()].reset_index(
        drop=True
    )


def _boxes(collection: Collection, labels: pd.DataFrame) -> pd.DataFrame:
    photos = collection.photos.filter(["image", "box"]).iloc[collection.tags["row"]]
    boxes = labels.assign(
        image=whole_names(photos).array, box=photos.get("box", photos["image"]).array
    )
    return boxes.loc[are_boxes(photos), _BOX_COLUMNS]


def _labels(collection: Collection, verdicts: pd.DataFrame) -> pd.DataFrame:
    """`verdicts` may say to which class a person has `moved` each."""
    proposed = pd.Series(np.append(collection.spellings, "")[verdicts["proposed"]], dtype="str")
    if "moved" in verdicts:
        proposed = verdicts["moved"].fillna(proposed)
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
            "proposed": proposed,
        }
    )


def _suggestions(collection: Collection, suggestions: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "image": collection.images(suggestions["row"]),
            "tag": collection.spellings[suggestions["tag"]].array,
            "score": suggestions["score"],
            "p_right": suggestions["p_right"],
        }
    )


def _reliable(collection: Collection, pairs: pd.DataFrame) -> pd.DataFrame:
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


def _duplicates(collection: Collection, found: pd.DataFrame) -> pd.DataFrame:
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
            "split": found["row"].map(collection.photos.get("split", {})),
        }
    )
