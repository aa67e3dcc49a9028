"""The simulated demo collection, read from the files that `demo_simulation` writes."""

from pathlib import Path
from typing import Any

import pandas as pd

from tagvote.collection.listing import Listing, Truth
from tagvote.collection.source import Source

FILES = ("photos.zip", "owners.csv", "tags.csv", "concepts.csv", "categories.csv")


def caveat(facts: dict[str, Any]) -> str:
    return "simulated"


def read(source: Source) -> Listing:
    owners = _table(source, "owners")
    archive = str(Path(source.path or "", "photos.zip"))
    photos = owners.assign(archive=archive, path=owners["image"] + ".jpg", credit="")
    return Listing(
        photos[["image", "archive", "path", "owner", "credit"]],
        _table(source, "tags")[["image", "spelling"]],
        owner_basis="simulated owners",
    )


def read_truth(source: Source) -> Truth:
    return Truth(_table(source, "concepts")[["truth", "image", "tag"]])


def _table(source: Source, name: str) -> pd.DataFrame:
    return pd.read_csv(Path(source.path or "", f"{name}.csv"), dtype="str", keep_default_na=False)
