"""Photos and tags under the names that a caller gave them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from tagvote.collection.tags import usual_spellings
from tagvote.neighbors.points import Points


@dataclass(frozen=True)
class Labelled:
    points: Points
    images: pd.Index  # each row's name
    tags: pd.DataFrame  # as `tag_table` gives them
    numeric: bool  # the tags were integers
    owners: np.ndarray | None = None
    columns: list[str] | None = None  # if the vectors were a frame

    @cached_property
    def spellings(self) -> pd.Series:
        """The usual one of each word, in sorted order."""
        return usual_spellings(self.tags).sort_index()

    def pairs(self) -> pd.DataFrame:
        """`image` and `tag` for every pair."""
        return self.named(self.images, self.tags["row"], self.tags["spelling"])

    def suggestions(self, images: pd.Index, found: pd.DataFrame) -> pd.DataFrame:
        """`image`, `tag` and `score` for words of these tags that were suggested for `images`."""
        spellings = self.spellings.reindex(found["tag"])
        return self.named(images, found["row"], spellings).assign(score=found["score"])

    def named(self, images: pd.Index, rows: pd.Series, spellings: pd.Series) -> pd.DataFrame:
        tags = spellings.reset_index(drop=True)
        return pd.DataFrame(
            {
                "image": images.take(rows.to_numpy(int)).to_flat_index(),
                "tag": tags.astype("int64") if self.numeric else tags,
            }
        )
