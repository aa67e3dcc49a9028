"""The files of scores: `<method>/k<k>.parquet`, with a row per pair of the collection."""

from pathlib import Path

import numpy as np
import pandas as pd

from tagvote.collection.photos import Collection
from tagvote.io.files import write_parquet

FORMAT = 1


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
