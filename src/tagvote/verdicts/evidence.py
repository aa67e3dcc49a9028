"""All that is known of some photos' tags when they are judged."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from tagvote.collection.tags import TagIndex
from tagvote.verdicts.standing import standings
from tagvote.words.kind import Kind

# The standings that confirm a tag. A word that no dictionary has is often a name, and a photo may
# suit a place or a name without showing it, so those need more.
_CONFIRMS_A_WORD, _CONFIRMS_A_STRANGE_WORD, _CONFIRMS_A_NAME = 1.28, 2.0, 5.0
_NEVER_SHOWN = (Kind.CAMERA, Kind.PRAISE, Kind.RIGHTS)


def never_shown(words: pd.DataFrame) -> pd.Series:
    """By each word's `tag` and `kind`. A photo can show a landmark or a season, but no year."""
    numbered = (words["kind"] == Kind.DATE) & words["tag"].str.contains(r"\d")
    return words["kind"].isin(_NEVER_SHOWN) | numbered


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

    @cached_property
    def stand_out(self) -> np.ndarray:
        """Enough to confirm the tag, if its word is visual or its meaning known."""
        kinds = self.words["kind"]
        needed = np.select(
            [never_shown(self.words), ~kinds.isin(["", Kind.PROTECTED]), self.words["common"]],
            [np.inf, _CONFIRMS_A_NAME, _CONFIRMS_A_WORD],
            _CONFIRMS_A_STRANGE_WORD,
        )
        return self.standings >= needed[self.tags.ids]
