"""From evidence to decisions: keep, review, remove or unknown."""

import numpy as np
import pandas as pd

from tagvote.collection.tags import as_text
from tagvote.methods.auto.learner import FEWEST_PHOTOS
from tagvote.verdicts.correction import Correction
from tagvote.verdicts.evidence import Evidence
from tagvote.verdicts.judgeable import reasons_unknown
from tagvote.verdicts.marks import reasons_of_marks, verdicts_for
from tagvote.verdicts.mixture import CLASSES, KEYWORDS, Mixture, fit_mixture
from tagvote.verdicts.names import Goal, Reason
from tagvote.verdicts.thresholds import by_precision, choose_thresholds, pooled_nulls

# From this auto score a photo is more like those with the tag than those without. Such a tag is
# kept whatever the loss, or a clean collection would lose the whole stated share.
_PLAUSIBLE = 0.5
_SURELY_VISUAL = 0.99
_SOME_SUPPORT = 0.5  # as a standing
_FEWEST_TO_REFUTE = 5  # owners of a word
_PLAIN_RIVAL = 1.5  # as a standing
# A weak feature misses many right tags. How many is told by how high its clearer words reach.
_REACH, _MISSED = (2, 3.5, 4.7), (0.4, 0.2, 0.02)


def learn_mixture(fitted: Evidence) -> Mixture:
    words, usable = fitted.words, fitted.refutable
    # Frequent words are the likeliest to be visual, and then those of a dictionary.
    groups = np.where(words["photos"] >= FEWEST_PHOTOS, 2, words["common"].astype(int))
    habits = KEYWORDS if fitted.rivals is None else CLASSES
    ids, standings = fitted.tags.ids[usable], fitted.standings[usable]
    if not fitted.knows_meanings and len(ids):
        reach = pd.Series(standings).groupby(ids).quantile(0.9).quantile(0.75)
        habits = habits.hiding_at_least(float(np.interp(reach, _REACH, _MISSED)))
    return fit_mixture(ids, standings, words["owners"].to_numpy(int), groups, habits)


class Decider:
    """Takes its thresholds from the `fitted` tags and people's `marks` on them."""

    def __init__(self, fitted: Evidence, mixture: Mixture, marks: pd.DataFrame, goal: Goal) -> None:
        self._mixture, self._goal = mixture, goal
        self._corrections: list[Correction] = []
        pairs = marks["pair"].to_numpy(int)
        clear = marks[fitted.refutable[pairs] & ~marks["contested"].to_numpy(bool)]
        for fit, blind in ((Correction.fit, True), (Correction.fit_to_picked, False)):
            if len(some := clear[clear["blind"] == blind]):
                judged, wrong = some["pair"].to_numpy(int), ~some["relevant"].to_numpy(bool)
                chances = self._chances(fitted)[judged]
                self._corrections.append(fit(chances, fitted.tags.ids[judged], wrong))
        unknown = self._unknown(fitted)
        if goal.loss is None:
            candidates = self._removable(fitted, unknown)
            candidates[pairs] = False
            chances = self._chances(fitted)[candidates]
            self.thresholds = by_precision(chances, goal.precision, len(clear), mixture.rate)
        else:
            judgeable, scores, nulls = (unknown == "") & (fitted.kinds == ""), fitted.scores, None
            good = marks.loc[marks["blind"] & marks["relevant"], "pair"].to_numpy(int)
            if fitted.other_scores is None:
                nulls = pooled_nulls(fitted.words, fitted.tags.ids[judgeable])
            self.thresholds = choose_thresholds(
                scores[judgeable], scores[good[judgeable[good]]], nulls, goal.loss
            )

    def verdicts(self, evidence: Evidence, marks: pd.DataFrame) -> pd.DataFrame:
        """Each pair's `verdict`, `reason`, `score`, `p_wrong` and `proposed` word (or ""), and if
        it is `judgeable` and `removable`. The `marks` overrule all else.
        """
        reasons, chances, kinds = self._unknown(evidence), self._chances(evidence), evidence.kinds
        visual, removable = reasons == "", self._removable(evidence, reasons)
        if self._goal.loss is None:
            doubtful = (chances >= self.thresholds.review) & (visual | evidence.knows_meanings)
            wrong = removable & (chances >= self.thresholds.remove)
        else:
            doubtful = removable & (evidence.scores < self.thresholds.review)
            wrong = removable & (evidence.scores < self.thresholds.remove)
        # Without its meaning, a word that is not visual would be confirmed by chance alone.
        confirmed = evidence.stand_out & (visual | evidence.knows_meanings)
        reasons[confirmed] = Reason.FITS_THE_WORD.value
        reasons[visual] = Reason.GOOD_SCORE.value
        if self._goal.loss is None:  # too weak a word to doubt the tag, and nothing speaks for it
            reasons[visual & (evidence.standings < _SOME_SUPPORT)] = Reason.NOT_VISUAL.value
        reasons[doubtful & (visual | ~confirmed | (chances >= 0.5))] = Reason.BORDERLINE_SCORE.value
        reasons[wrong] = Reason.LOW_SCORE.value
        spared = (kinds != "") & evidence.has_features[evidence.tags.rows]
        reasons[spared] = np.where(confirmed, Reason.GOOD_SCORE.value, kinds)[spared]
        judged = marks["pair"].to_numpy(int)
        reasons[judged] = reasons_of_marks(marks)
        chances[judged] = np.where(marks["contested"], 0.5, ~marks["relevant"].to_numpy(bool))
        verdicts = verdicts_for(reasons)
        return pd.DataFrame({"verdict": verdicts, "reason": as_text(reasons)}).assign(
            score=evidence.scores,
            p_wrong=np.where(verdicts == "unknown", np.nan, chances),
            proposed=_proposals(evidence, verdicts),
            judgeable=visual & (kinds == ""),
            removable=removable,
        )

    def _chances(self, evidence: Evidence) -> np.ndarray:
        """NaN where the word has no standing."""
        chances, known = np.full(len(evidence.kinds), np.nan), ~np.isnan(evidence.standings)
        words = evidence.tags.ids[known]
        chances[known] = self._mixture.chances(words, evidence.standings[known])
        for correction in self._corrections:
            chances[known] = correction(chances[known], words)
        return chances

    def _unknown(self, evidence: Evidence) -> np.ndarray:
        """For each pair, why its word's uses cannot refute it, or "" if they can."""
        words = evidence.words
        of_words = reasons_unknown(words)
        if self._goal.loss is None:
            visual = self._mixture.visual[np.minimum(words.index, len(self._mixture.visual) - 1)]
            sure = (visual >= _SURELY_VISUAL) & (words["owners"] >= _FEWEST_TO_REFUTE)
            of_words[sure & words["null"].notna() & (words["kind"] == "")] = ""
        reasons = of_words[evidence.tags.ids]
        reasons[~evidence.has_features[evidence.tags.rows]] = Reason.FEATURELESS_PHOTO.value
        return reasons

    def _removable(self, evidence: Evidence, unknown: np.ndarray) -> np.ndarray:
        judgeable = (unknown == "") & (evidence.kinds == "")
        if self._goal.loss is not None:
            return judgeable & (evidence.auto_scores < _PLAUSIBLE)
        return judgeable & ~evidence.words["may_be_name"].to_numpy(bool)[evidence.tags.ids]


def _proposals(evidence: Evidence, verdicts: pd.Series) -> pd.Series:
    """The class that a doubted photo shows plainly, and better than its own."""
    words = np.append(evidence.tags.words.to_numpy(object), "")
    if evidence.rivals is None:
        return as_text([""] * len(verdicts))
    rivals = evidence.rivals
    better = (rivals["standing"] >= _PLAIN_RIVAL) & (rivals["standing"] > evidence.standings)
    return as_text(
        words[np.where(better & verdicts.isin(["remove", "review"]), rivals["word"], -1)]
    )
