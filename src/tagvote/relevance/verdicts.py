"""From scores to decisions: keep, review, remove or unknown."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from tagvote.collection.tags import TagIndex

VERDICTS = ("keep", "review", "remove", "unknown")
CONFIDENCE = 0.99

# Wrong tags lower the AUC of every word, so "visual" is measured against the collection's own
# best words: at least this far from chance to their level, and never below the floor.
_SHARE_OF_BEST = 0.8
_BEST_QUANTILE = 0.9
_LEAST_AUC = 0.6
_STANDARD_ERRORS = 3
# A word far noisier than the rest has a low AUC too, but many of its uses still stand out.
_LEAST_STANDOUT = 0.35
# From this auto score a photo is more like those with the tag than those without. Such a tag is
# kept whatever the thresholds, or a clean collection would lose the whole stated share.
_PLAUSIBLE = 0.5


@dataclass(frozen=True)
class Thresholds:
    """A tag is removed below `remove`, and up for review below `review`."""

    remove: float
    review: float
    basis: str  # "calibrated" or "estimated"
    judgements: int  # the good tags that were there to calibrate on


def visual_cut(words: pd.DataFrame) -> float:
    """The AUC from which a word counts as predictable from pixels."""
    learned = words.dropna(subset="auc")
    if learned.empty:
        return _LEAST_AUC
    assured = learned["auc"] - _chance_error(learned)  # the best of many is partly luck
    best = np.quantile(assured, _BEST_QUANTILE, weights=learned["owners"], method="inverted_cdf")
    return max(_LEAST_AUC, 0.5 + _SHARE_OF_BEST * (float(best) - 0.5))


def _chance_error(words: pd.DataFrame) -> pd.Series:
    """The standard error of an AUC at chance, if owners are independent."""
    return np.sqrt(1 / (12 * words["owners"]))


def reasons_unknown(words: pd.DataFrame, tags: TagIndex, has_features: np.ndarray) -> np.ndarray:
    """For each pair, why pixels cannot judge it, or "" if they can."""
    predictable = words["auc"] >= visual_cut(words)
    certain = words["auc"] >= 0.5 + _STANDARD_ERRORS * _chance_error(words)
    stands_out = words["standout"] >= _LEAST_STANDOUT + _STANDARD_ERRORS * _chance_error(words)
    of_words = np.select(
        [
            (words["owners"] == 1) & (words["photos"] > 1),
            (predictable & certain) | stands_out,
            words["auc"].isna() | predictable,
        ],
        ["one owner", "", "too rare"],
        "not visual",
    ).astype(object)
    return np.where(has_features[tags.rows], of_words[tags.ids], "featureless photo")


def choose_thresholds(
    scores: np.ndarray, good_scores: np.ndarray, nulls: np.ndarray | None, loss: float
) -> Thresholds:
    """Thresholds that lose at most `loss`, and twice that, of the good tags that can be judged.

    `scores` are those tags' scores, and `good_scores` a random sample of the good ones among
    them. If it is too small to promise anything, the thresholds are estimated.
    """
    losses = (loss, min(2 * loss, 1))
    if len(good_scores) >= judgements_needed(loss):
        remove, review = (calibrated_threshold(good_scores, share) for share in losses)
        return Thresholds(remove, review, "calibrated", len(good_scores))
    remove, review = (estimated_threshold(scores, nulls, share) for share in losses)
    return Thresholds(remove, review, "estimated", len(good_scores))


def judgements_needed(loss: float) -> int:
    """The fewest good tags whose lowest score is a threshold that holds with CONFIDENCE."""
    return int(np.ceil(np.log(1 - CONFIDENCE) / np.log(1 - loss)))


def calibrated_threshold(good_scores: np.ndarray, loss: float) -> float:
    """The highest judged score that lies below the `loss` quantile with CONFIDENCE."""
    size = len(good_scores)
    safe = special.bdtr(np.arange(size), size, loss) <= 1 - CONFIDENCE
    return float(np.sort(good_scores)[safe].max(initial=-np.inf))


def estimated_threshold(scores: np.ndarray, nulls: np.ndarray | None, loss: float) -> float:
    """The `loss` quantile of good tags, if wrong ones score like random photos (`nulls`).

    The lowest quarter of the null scores is taken to hold wrong tags only, which gives their
    number. Without `nulls` none is assumed, which errs towards keeping tags.
    """
    if not len(scores):
        return -np.inf
    ordered = np.sort(scores)
    below = np.searchsorted(ordered, ordered) / len(ordered)
    wrong, wrong_below = 0.0, np.zeros(len(ordered))
    if nulls is not None:
        wrong = min(4 * float(np.mean(ordered < np.quantile(nulls, 0.25))), 0.95)
        wrong_below = np.searchsorted(np.sort(nulls), ordered) / len(nulls)
    lost = np.maximum.accumulate((below - wrong * wrong_below) / (1 - wrong))
    return float(ordered[lost <= loss].max(initial=-np.inf))


def pooled_nulls(words: pd.DataFrame, ids: np.ndarray) -> np.ndarray:
    """Scores of random photos for up to 1,000 evenly spaced pairs among those with `ids`."""
    spaced = np.sort(ids)[:: -(-len(ids) // 1000) or 1]
    return np.concatenate([[], *(null[1:-1] for null in words["null"].to_numpy()[spaced])])


def give_verdicts(
    auto_scores: np.ndarray,
    words: pd.DataFrame,
    tags: TagIndex,
    has_features: np.ndarray,
    marks: pd.DataFrame,
    loss: float,
    other_scores: np.ndarray | None = None,
) -> tuple[pd.DataFrame, Thresholds]:
    """Each pair's `verdict`, `reason` and `score`, and whether it is `judgeable` and `removable`.

    The thresholds are on `other_scores` if given. People's `marks` overrule them.
    """
    scores = auto_scores if other_scores is None else other_scores
    unknown = reasons_unknown(words, tags, has_features)
    judgeable = unknown == ""
    good = marks.loc[marks["blind"] & marks["relevant"], "pair"].to_numpy(int)
    nulls = pooled_nulls(words, tags.ids[judgeable]) if other_scores is None else None
    thresholds = choose_thresholds(scores[judgeable], scores[good[judgeable[good]]], nulls, loss)

    removable = judgeable & (auto_scores < _PLAUSIBLE)
    low = [removable & (scores < cut) for cut in (thresholds.remove, thresholds.review)]
    verdict = np.select([~judgeable, *low], ["unknown", "remove", "review"], "keep").astype(object)
    reason = np.select([~judgeable, *low], [unknown, "low score", "borderline score"], "good score")
    outcomes = [marks["contested"].to_numpy(bool), marks["relevant"].to_numpy(bool)]
    pairs = marks["pair"].to_numpy(int)
    verdict[pairs] = np.select(outcomes, ["review", "keep"], "remove")
    reason[pairs] = np.select(outcomes, ["judges disagree", "judged right"], "judged wrong")
    table = pd.DataFrame({"verdict": verdict, "reason": reason}, dtype="str")
    return table.assign(score=scores, judgeable=judgeable, removable=removable), thresholds
