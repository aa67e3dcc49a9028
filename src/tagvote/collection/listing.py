"""What a reader returns, and the collection that it becomes once the photos have been looked at."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tagvote.collection.photos import Collection, are_boxes
from tagvote.collection.tags import normalize_all, tag_table
from tagvote.errors import InputError

FEWEST_PHOTOS = 20
BOX_COLUMNS = ["image", "box", "spelling", "crop"]


def _no_rows(*columns: str) -> pd.DataFrame:
    return pd.DataFrame(columns=list(columns), dtype="str")


@dataclass(frozen=True)
class Listing:
    """All columns are text, with "" for what is unknown.

    photos: `image` (a unique id), `archive` (a zip file, or ""), `path` (a member of the
        archive, else a file, else ""), `owner`, `credit` (who to name, and the licence).
        A reader may add `rotation`: "90", "180" or "270" clockwise, overruling the file's own,
        and `private`: True for a photo that must stay out of whatever is sent to others.
        A set with several splits has `split`. Row i belongs to row i of any embeddings.
    tags: `image`, `spelling` (as the user wrote it; repeats are allowed).
    skipped: `image`, `reason`, for files that were found but are not among the photos.
    boxes: BOX_COLUMNS, of which `box` is unique on its photo. Their classes are among the `tags`.
    """

    photos: pd.DataFrame
    tags: pd.DataFrame
    skipped: pd.DataFrame = field(default_factory=partial(_no_rows, "image", "reason"))
    owner_basis: str = ""  # what the owner column holds, such as "the day taken"
    notes: tuple[str, ...] = ()  # sentences that every report on this collection shows
    branches: Sequence[Sequence[str]] = ()  # the levels of each hierarchical keyword
    boxes: pd.DataFrame = field(default_factory=partial(_no_rows, *BOX_COLUMNS))
    classes: Sequence[str] = ()  # if the source lists them: all, in its own order


@dataclass(frozen=True)
class Truth:
    """Ground truth that comes with a source.

    concepts: `truth`, `image`, `tag`: every photo that shows the concept; all others do not.
    queries: `image`, `query`, `relevant` (bool): one judgement of the photo as a whole.
    judgements: `truth`, `image`, `tag`, `answers`: a 1 or 0 from each judge of that one tag.
    """

    concepts: pd.DataFrame = field(default_factory=partial(_no_rows, "truth", "image", "tag"))
    queries: pd.DataFrame = field(default_factory=partial(_no_rows, "image", "query", "relevant"))
    judgements: pd.DataFrame = field(
        default_factory=partial(_no_rows, "truth", "image", "tag", "answers")
    )


def assemble(
    listing: Listing,
    inspected: pd.DataFrame | None,
    caveat: Callable[[dict[str, Any]], str],
    needs_votes: bool = True,
) -> Collection:
    """Leave out the unreadable photos. `inspected` is None for a source without pixels.

    `caveat` is the reader's: from the collection's counts, what every output must say of it.
    Unless it `needs_votes`, a single photo will do.
    """
    listed = listing.photos.reset_index(drop=True).assign(source_row=np.arange(len(listing.photos)))
    if inspected is None:
        listed = listed.assign(digest="", width=0, height=0, sketch=b"", reason="")
    else:
        listed = listed.join(inspected)
    readable = listed["reason"] == ""
    photos = listed[readable].drop(columns="reason").reset_index(drop=True)
    skipped = pd.concat(
        [listing.skipped, listed.loc[~readable & ~are_boxes(listed), ["image", "reason"]]]
    )
    rows = pd.Index(photos["image"]).get_indexer(listing.tags["image"])
    tags = tag_table(rows[rows >= 0], listing.tags["spelling"].array[rows >= 0])
    _require_enough(photos, tags, skipped, FEWEST_PHOTOS if needs_votes else 1)
    facts = _facts(photos, tags)
    about = {
        **facts,
        "listed": len(listed),
        "skipped": len(skipped),
        "owner_basis": listing.owner_basis,
        "notes": [*listing.notes, *_joined_keywords(tags)],
        "branches": list(map(list, listing.branches)),
        "caveat": caveat(facts),
        **({"classes": list(listing.classes)} if listing.classes else {}),
    }
    return Collection(photos, tags, skipped.sort_values("image", ignore_index=True), about)


def _require_enough(
    photos: pd.DataFrame, tags: pd.DataFrame, skipped: pd.DataFrame, fewest: int
) -> None:
    if len(photos) < fewest:
        lost = ""
        if len(skipped):
            image, reason = skipped.iloc[0]
            lost = f" {len(skipped):,} were skipped, such as {image} ({reason})."
        needs = (
            f", and voting needs at least {fewest} (some thousands to be of much use). The "
            "feature siglip2, of the extra `deep`, needs only one"
        )
        raise InputError(
            f"Too few photos to judge: {len(photos)} can be used{needs * (fewest > 1)}.{lost}"
        )
    if tags.empty and fewest > 1:  # with meanings, such photos can still be found and keyworded
        raise InputError(f"None of the {len(photos):,} photos has a tag, so none can be judged.")


def _facts(photos: pd.DataFrame, tags: pd.DataFrame) -> dict[str, Any]:
    boxes = are_boxes(photos)
    photos = photos[~boxes]
    return {
        "photos": len(photos),
        **({"boxes": int(boxes.sum())} if boxes.any() else {}),
        "side": int(photos[["width", "height"]].max(axis=1).median()),
        "tags": len(tags),
        "words": tags["tag"].nunique(),
        "tagged_photos": tags["row"].nunique(),
        "owners": photos.loc[photos["owner"] != "", "owner"].nunique(),
    }


def _joined_keywords(tags: pd.DataFrame) -> list[str]:
    """A note if tags look like lists that no reader dared to split, such as `boat/reed`."""
    spellings, words = tags["spelling"].drop_duplicates(), set(tags["tag"])
    lone = tags["spelling"][~tags["row"].duplicated(keep=False)].drop_duplicates()
    for joint in (r"[,;|/\\+&#·•]", r"[\s_-]"):
        parts = normalize_all(spellings[spellings.str.contains(joint)].str.split(joint).explode())
        parts = parts[parts != ""]
        several = parts.groupby(level=0).size() > 1
        # Either the parts are tags too, or few parts make up nearly every photo's only tag.
        joined = several & parts.isin(words).groupby(level=0).all() & ("," in joint)
        if several[several.index.isin(lone.index)].sum() > max(len(spellings) / 2, parts.nunique()):
            joined = several
        if joined.any():
            return [
                f"{joined.sum():,} different tags may each be several keywords, such as "
                f"{spellings[joined.idxmax()]!r}, and are taken as one. If they are several, split "
                "them in your program, or name a table's separator with --tag-separator."
            ]
    return []
