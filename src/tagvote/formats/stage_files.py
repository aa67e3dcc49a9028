"""The files that the workflow's rules pass on: listings, collections, ground truth and scores."""

from pathlib import Path

import numpy as np
import pandas as pd

from tagvote.collection.listing import Listing
from tagvote.collection.photos import Collection, known_owners
from tagvote.collection.truth import GroundTruth
from tagvote.formats.files import StrPath, read_json, write_json, write_parquet

_TABLES = ("photos", "tags", "skipped")
_TRUTH_TABLES = ("judged", "marks", "concepts", "queries")
FORMAT = 1


def write_listing(folder: StrPath, listing: Listing) -> None:
    _write_tables(folder, listing, _TABLES)
    about = {
        "owner_basis": listing.owner_basis,
        "notes": listing.notes,
        "branches": listing.branches,
    }
    write_json(Path(folder, "about.json"), about)


def read_listing(folder: StrPath) -> Listing:
    photos, tags, skipped = _read_tables(folder, _TABLES)
    about = read_json(Path(folder, "about.json"))
    return Listing(
        photos, tags, skipped, about["owner_basis"], tuple(about["notes"]), about["branches"]
    )


def write_collection(folder: StrPath, collection: Collection) -> None:
    _write_tables(folder, collection, _TABLES)
    write_json(Path(folder, "about.json"), collection.about)


def read_collection(folder: StrPath) -> Collection:
    photos, tags, skipped = _read_tables(folder, _TABLES)
    return Collection(photos, tags, skipped, read_json(Path(folder, "about.json")))


def read_owners(folder: StrPath) -> np.ndarray | None:
    """A collection's `owners`, without loading the rest."""
    return known_owners(pd.read_parquet(Path(folder, "photos.parquet"), columns=["owner"])["owner"])


def write_truth(folder: StrPath, truth: GroundTruth) -> None:
    _write_tables(folder, truth, _TRUTH_TABLES)


def read_truth(folder: StrPath) -> GroundTruth:
    return GroundTruth(*_read_tables(folder, _TRUTH_TABLES))


def _write_tables(folder: StrPath, holder: object, names: tuple[str, ...]) -> None:
    for name in names:
        write_parquet(Path(folder, f"{name}.parquet"), getattr(holder, name))


def _read_tables(folder: StrPath, names: tuple[str, ...]) -> list[pd.DataFrame]:
    return [pd.read_parquet(Path(folder, f"{name}.parquet")) for name in names]


def method_and_k(path: str) -> tuple[str, int]:
    return Path(path).parent.name, int(Path(path).stem.removeprefix("k"))


def write_scores(collection: Collection, scores: dict[str, np.ndarray]) -> None:
    """Write each array to the path that is its key."""
    tags = collection.tags
    pairs = pd.DataFrame({"image": collection.images(tags["row"]), "tag": tags["spelling"]})
    for path, values in scores.items():
        table = pairs.assign(score=values)
        table.attrs = {"format": FORMAT, "caveat": collection.about["caveat"]}
        write_parquet(path, table)


def read_scores(path: str) -> tuple[str, int, np.ndarray]:
    return *method_and_k(path), pd.read_parquet(path, columns=["score"])["score"].to_numpy()
