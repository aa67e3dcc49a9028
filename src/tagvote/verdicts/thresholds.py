"""Where to cut, so that removals have a stated precision, or lose a stated share of good tags."""

from dataclasses import dataclass

import numpy as np
from scipy import special

CONFIDENCE = 0.99
WORTH_A_LOOK = 0.2  # the chance of being wrong


@dataclass(frozen=True)
class Thresholds:
    """With a `loss`, a tag is removed below the score `remove`, and up for review below `review`.

    With a `precision`, that is from those chances of being wrong on.
    """

    remove: float
    review: float
    basis: str  # "calibrated" or "estimated"
    judgements: int  # that were there to calibrate on
    loss: float | None
    precision: float | None = None


def by_precision(
    chances: np.ndarray, precision: float, judgements: int, weights: np.ndarray | None = None
) -> Thresholds:
    """Remove the most tags whose mean chance is `precision`, but none thrice as doubtful."""
    values, places = np.unique(chances, return_inverse=True)
    values, counts = values[::-1], np.bincount(places, weights)[::-1]
    means = np.cumsum(values * counts) / np.cumsum(counts)
    least = max(3 * precision - 2, 0.5)
    # Any chance from the precision on would do, also one that only an unseen photo has.
    remove = float(values[(means >= precision) & (values >= least)].min(initial=precision))
    basis = "calibrated" if judgements else "estimated"
    return Thresholds(remove, WORTH_A_LOOK, basis, judgements, None, precision)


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
        return Thresholds(remove, review, "calibrated", len(good_scores), loss)
    remove, review = (estimated_threshold(scores, nulls, share) for share in losses)
    return Thresholds(remove, review, "estimated", len(good_scores), loss)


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
