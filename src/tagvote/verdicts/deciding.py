"""From scores to decisions: keep, review, remove or unknown."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from tagvote.collection.tags import TagIndex, as_text
from tagvote.verdicts.judgeable import reasons_unknown
from tagvote.verdicts.marks import reasons_of_marks, verdicts_for
from tagvote.verdicts.names import Reason
from tagvote.verdicts.thresholds import Thresholds, choose_thresholds, pooled_nulls

# From this auto score a photo is more like those with the tag than those without. Such a tag is
# kept whatever the thresholds, or a clean collection would lose the whole stated share.
_PLAUSIBLE = 0.5


@dataclass(frozen=True)
class ScoredTags:
    """Some photos' tags, with the auto method's table of `words` and its scores.

    The thresholds are on `other_scores`, if another method gave those.
    """

    tags: TagIndex
    has_features: np.ndarray
    words: pd.DataFrame
    auto_scores: np.ndarray
    other_scores: np.ndarray | None = None

    @property
    def scores(self) -> np.ndarray:
        return self.auto_scores if self.other_scores is None else self.other_scores

    def thresholds(self, marks: pd.DataFrame, loss: float) -> Thresholds:
        judgeable, nulls = self._unknown == "", None
        good = marks.loc[marks["blind"] & marks["relevant"], "pair"].to_numpy(int)
        if self.other_scores is None:
            nulls = pooled_nulls(self.words, self.tags.ids[judgeable])
        scores = self.scores
        return choose_thresholds(scores[judgeable], scores[good[judgeable[good]]], nulls, loss)

    def verdicts(self, thresholds: Thresholds, marks: pd.DataFrame) -> pd.DataFrame:
        """Each pair's `verdict`, `reason` and `score`, and if it is `judgeable` and `removable`.

        People's `marks` overrule the thresholds.
        """
        reasons, judgeable = self._unknown.copy(), self._unknown == ""
        removable = judgeable & (self.auto_scores < _PLAUSIBLE)
        reasons[judgeable] = Reason.GOOD_SCORE.value
        reasons[removable & (self.scores < thresholds.review)] = Reason.BORDERLINE_SCORE.value
        reasons[removable & (self.scores < thresholds.remove)] = Reason.LOW_SCORE.value
        reasons[marks["pair"].to_numpy(int)] = reasons_of_marks(marks)
        table = pd.DataFrame({"verdict": verdicts_for(reasons), "reason": as_text(reasons)})
        return table.assign(score=self.scores, judgeable=judgeable, removable=removable)

    @cached_property
    def _unknown(self) -> np.ndarray:
        """For each pair, why pixels cannot judge it, or "" if they can."""
        of_words = np.append(reasons_unknown(self.words), [Reason.TOO_RARE])  # for new words
        reasons = of_words[np.minimum(self.tags.ids, len(self.words))]
        reasons[~self.has_features[self.tags.rows]] = Reason.FEATURELESS_PHOTO.value
        return reasons
