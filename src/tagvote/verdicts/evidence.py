"""All that is known of some photos' tags when they are judged."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from tagvote.collection.tags import TagIndex
from tagvote.verdicts.standing import standings

CONFIRMED = 1.57  # the standing above 94% of the photos without the word


@dataclass(frozen=True)
class Evidence:
    """words: the auto method's table, joined with the vocabulary's, for every word of `tags`.
    other_scores: those of the chosen method, if that is not auto.
    rivals: for one label per photo, each pair's best other `word` (or -1) and its `standing`.
    """

    tags: TagIndex
    has_features: np.ndarray
    words: pd.DataFrame
    knows_meanings: bool
    auto_scores: np.ndarray
    other_scores: np.ndarray | None = None
    rivals: pd.DataFrame | None = None

    @property
    def scores(self) -> np.ndarray:
        return self.auto_scores if self.other_scores is None else self.other_scores

    @cached_property
    def standings(self) -> np.ndarray:
        found = standings(self.auto_scores, self.tags.ids, self.words["null"])
        return np.where(self.has_features[self.tags.rows], found, np.nan)

    @cached_property
    def kinds(self) -> np.ndarray:
        return self.words["kind"].to_numpy(object)[self.tags.ids]

    @cached_property
    def refutable(self) -> np.ndarray:
        """The pairs of which the pixels might show that they are wrong."""
        return (self.words["kind"] == "").to_numpy()[self.tags.ids] & ~np.isnan(self.standings)

    @property
    def confirmed(self) -> np.ndarray:
        """Without its meaning, a word that is not visual would be confirmed by chance alone."""
        return (self.standings >= CONFIRMED) & self.knows_meanings
