"""Finding the photos that a text describes, whatever their tags."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from tagvote.features.grid import unit_length
from tagvote.formats.bundles import read_bundle, write_bundle
from tagvote.neighbors.points import Points
from tagvote.parallel import blocks

FORMAT = 1


@dataclass(frozen=True)
class Searchable:
    """Each photo's name, and its vector among those of the `encoder`'s texts."""

    encoder: str
    images: pd.Series
    vectors: np.ndarray

    def rank(self, text: np.ndarray) -> pd.DataFrame:
        """`image` and `score`, the cosine to a text's vector: the highest first, then by name."""
        points, wanted = Points.of(self.vectors), unit_length(text[None])[0]
        scores = np.concatenate(
            [points[block].unit() @ wanted for block in blocks(len(points), 8192)]
        )
        ranked = pd.DataFrame({"image": self.images, "score": scores})
        return ranked.sort_values(["score", "image"], ascending=[False, True], ignore_index=True)


def write_searchable(path: Path, photos: Searchable | None) -> None:
    if photos is None:
        path.unlink(missing_ok=True)
        return
    about = {"format": FORMAT, "encoder": photos.encoder}
    images = photos.images.to_frame("image")
    write_bundle(path, {"about": about, "images": images, "vectors": np.array(photos.vectors)})


def read_searchable(path: Path) -> Searchable:
    stored = read_bundle(path, "a run's vectors")
    return Searchable(stored["about"]["encoder"], stored["images"]["image"], stored["vectors"])
