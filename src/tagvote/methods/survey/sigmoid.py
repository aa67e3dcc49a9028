"""Platt's sigmoid, from a score to a chance."""

import numpy as np

from tagvote.compiled import kernel


def sigmoid(values: np.ndarray) -> np.ndarray:
    return np.exp(-softplus(-values))


def softplus(values: np.ndarray) -> np.ndarray:
    """log(1 + exp(values)), several times faster than `np.logaddexp`."""
    return np.maximum(values, 0) + np.log1p(np.exp(-np.abs(values)))


def fit_sigmoid(
    values: np.ndarray,
    labels: np.ndarray,
    weight_of_ones: float = 1.0,
    start: np.ndarray | None = None,
) -> np.ndarray:
    """The likeliest slope and offset. Platt's targets, just inside 0 and 1, keep them finite."""
    ones = np.count_nonzero(labels)
    targets = np.where(labels, (ones + 1) / (ones + 2), 1 / (len(labels) - ones + 2))
    weights = np.where(labels, weight_of_ones, 1.0)
    if start is None:
        start = np.array([0, np.log((weight_of_ones * ones + 1) / (len(labels) - ones + 1))])
    return np.array(fit_log_odds(values.astype(float), targets, weights, *start))


@kernel
def fit_log_odds(
    values: np.ndarray, targets: np.ndarray, weights: np.ndarray, slope: float, offset: float
) -> tuple[float, float]:
    """The slope and offset of least weighted cross-entropy, by Newton's method from those."""
    least, slope_step, offset_step = np.inf, 0.0, 0.0
    for _ in range(100):
        loss = by_slope = by_offset = curve = curve_x = curve_xx = 0.0
        for place, value in enumerate(values):
            odds, weight = (slope + slope_step) * value + offset + offset_step, weights[place]
            small = np.exp(-abs(odds))
            loss += weight * (max(odds, 0) + np.log(1 + small) - targets[place] * odds)
            error = weight * ((1 if odds > 0 else small) / (1 + small) - targets[place])
            bend = weight * small / (1 + small) ** 2
            by_slope += error * value
            by_offset += error
            curve += bend
            curve_x += bend * value
            curve_xx += bend * value * value
        if loss > least:
            slope_step, offset_step = slope_step / 2, offset_step / 2
            continue
        least, slope, offset = loss, slope + slope_step, offset + offset_step
        if curve <= 0:
            break
        determinant = curve * curve_xx - curve_x * curve_x
        varies = determinant > 1e-10 * curve * curve_xx
        slope_step = (curve_x * by_offset - curve * by_slope) / determinant if varies else 0.0
        offset_step = -(by_offset + curve_x * slope_step) / curve
        if -(by_slope * slope_step + by_offset * offset_step) < 1e-7 * loss:
            return slope + slope_step, offset + offset_step
    return slope, offset
