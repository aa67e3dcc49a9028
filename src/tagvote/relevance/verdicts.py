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
    needed = np.maximum(visual_cut(words), 0.5 + _STANDARD_ERRORS * _chance_error(words))
    of_words = np.select(
        [
            (words["owners"] == 1) & (words["photos"] > 1),
            words["auc"].isna(),
            words["auc"] < visual_cut(words),
            words["auc"] < needed,
        ],
        ["one owner", "too rare", "not visual", "too rare"],
        "",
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


def decide(
    scores: np.ndarray, unknown: np.ndarray, thresholds: Thresholds, judged: pd.DataFrame
) -> pd.DataFrame:
    """`verdict` and `reason` for each pair. People's judgements overrule the scores."""
    cases = [unknown != "", scores < thresholds.remove, scores < thresholds.review]
    verdict = np.select(cases, ["unknown", "remove", "review"], "keep").astype(object)
    reason = np.select(cases, [unknown, "low score", "borderline score"], "good score")
    outcomes = [judged["contested"].to_numpy(bool), judged["relevant"].to_numpy(bool)]
    pairs = judged["pair"].to_numpy(int)
    verdict[pairs] = np.select(outcomes, ["review", "keep"], "remove")
    reason[pairs] = np.select(outcomes, ["judges disagree", "judged right"], "judged wrong")
    return pd.DataFrame({"verdict": verdict, "reason": reason}, dtype="str")


def give_verdicts(
    scores: np.ndarray,
    words: pd.DataFrame,
    tags: TagIndex,
    has_features: np.ndarray,
    judged: pd.DataFrame,
    loss: float,
    auto_scores: bool = True,
) -> tuple[pd.DataFrame, Thresholds]:
    """`words` is the auto method's account of them; only its own scores have known nulls."""
    unknown = reasons_unknown(words, tags, has_features)
    judgeable = unknown == ""
    good = judged.loc[judged["blind"] & judged["relevant"], "pair"].to_numpy(int)
    nulls = pooled_nulls(words, tags.ids[judgeable]) if auto_scores else None
    thresholds = choose_thresholds(scores[judgeable], scores[good[judgeable[good]]], nulls, loss)
    return decide(scores, unknown, thresholds, judged), thresholds
