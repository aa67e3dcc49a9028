"""From a listing and a look at its photos to a collection, and to an account of what it holds."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from tagvote.collection.listing import Listing
from tagvote.collection.photos import Collection
from tagvote.collection.tags import tag_table
from tagvote.errors import InputError

FEWEST_PHOTOS = 20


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
    skipped = pd.concat([listing.skipped, listed.loc[~readable, ["image", "reason"]]])
    rows = pd.Index(photos["image"]).get_indexer(listing.tags["image"])
    tags = tag_table(rows[rows >= 0], listing.tags["spelling"].array[rows >= 0])
    _require_enough(photos, tags, skipped, FEWEST_PHOTOS if needs_votes else 1)
    facts = _facts(photos, tags)
    about = {
        **facts,
        "listed": len(listed),
        "skipped": len(skipped),
        "owner_basis": listing.owner_basis,
        "notes": list(listing.notes),
        "branches": list(map(list, listing.branches)),
        "caveat": caveat(facts),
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
    if tags.empty:
        raise InputError(f"None of the {len(photos):,} photos has a tag, so none can be judged.")


def _facts(photos: pd.DataFrame, tags: pd.DataFrame) -> dict[str, Any]:
    return {
        "photos": len(photos),
        "side": int(photos[["width", "height"]].max(axis=1).median()),
        "tags": len(tags),
        "words": tags["tag"].nunique(),
        "tagged_photos": tags["row"].nunique(),
        "owners": photos.loc[photos["owner"] != "", "owner"].nunique(),
    }
