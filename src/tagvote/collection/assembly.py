"""From a listing and a look at its photos to a collection, and to an account of what it holds."""

from typing import Any

import numpy as np
import pandas as pd

from tagvote.collection.listing import Listing
from tagvote.collection.model import Collection
from tagvote.collection.tags import tag_table
from tagvote.errors import InputError

FEWEST_PHOTOS = 20

_OFFICIAL_MIRFLICKR = {"photos": 25_000, "tags": 223_535, "side": 500, "owners": 9862}


def assemble(listing: Listing, inspected: pd.DataFrame | None, reader: str) -> Collection:
    """Leave out the unreadable photos. `inspected` is None for a source without pixels."""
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
    _require_enough(photos, tags, skipped)
    facts = _facts(photos, tags)
    about = {
        **facts,
        "listed": len(listed),
        "skipped": len(skipped),
        "owner_basis": listing.owner_basis,
        "notes": list(listing.notes),
        "caveat": _caveat(reader, facts),
    }
    return Collection(photos, tags, skipped.sort_values("image", ignore_index=True), about)


def _require_enough(photos: pd.DataFrame, tags: pd.DataFrame, skipped: pd.DataFrame) -> None:
    if len(photos) < FEWEST_PHOTOS:
        lost = ""
        if len(skipped):
            image, reason = skipped.iloc[0]
            lost = f" {len(skipped):,} were skipped, such as {image} ({reason})."
        raise InputError(
            f"Too few photos to judge: {len(photos)} can be used, and voting needs at least "
            f"{FEWEST_PHOTOS} (some thousands to be of much use).{lost}"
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


def _caveat(reader: str, facts: dict[str, Any]) -> str:
    """What every output must say, so that it cannot pass for a result on the papers' data."""
    if reader == "demo":
        return "simulated"
    if reader != "mirflickr":
        return ""
    short = {
        "photos": f"{facts['photos']:,} photos",
        "side": f"{facts['side']} px",
        "tags": f"{facts['tags']:,} tags",
        "owners": f"{facts['owners'] or 'no'} owners",
    }
    lacks = [text for key, text in short.items() if facts[key] < 0.95 * _OFFICIAL_MIRFLICKR[key]]
    return f"reduced copy: {', '.join(lacks)}" if lacks else ""
