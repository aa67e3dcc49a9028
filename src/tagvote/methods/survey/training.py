"""What the trained methods share: cross-fitting, Platt's sigmoid, and a linear SVM."""

from dataclasses import replace

import numpy as np

from tagvote.collection.tags import TagIndex
from tagvote.compiled import kernel
from tagvote.methods.folksonomy import Folksonomy, Queries
from tagvote.neighbors.points import first_copies

FOLDS = 3
UNSEEN = FOLDS  # in place of a fold, for a photo that no model has seen
TOLERANCE = 0.1  # LIBLINEAR's, on the spread of the projected gradient


def draw_folds(folksonomy: Folksonomy) -> np.ndarray:
    """A fitted photo is scored without its fold, which its owner's photos or its copies share."""
    points, owners = folksonomy.points, folksonomy.rules.owners
    groups = first_copies(points) if owners is None else owners[: len(points)]
    return np.random.default_rng(folksonomy.seed).permutation(groups.max() + 1)[groups] % FOLDS


def folds_of_pairs(folds: np.ndarray, queries: Queries) -> np.ndarray:
    return np.append(folds, UNSEEN)[np.minimum(queries.points.rows, len(folds))][queries.asked.rows]


def among(folksonomy: Folksonomy, kept: np.ndarray) -> Folksonomy:
    """Only the photos that a mask keeps. Words keep their ids."""
    tags, rules, rows = folksonomy.tags, folksonomy.rules, np.flatnonzero(kept)
    starts = np.r_[0, np.cumsum(np.diff(tags.starts)[rows])]
    return replace(
        folksonomy,
        points=folksonomy.points[rows].numbered_from(0),
        tags=TagIndex(starts, tags.ids[kept[tags.rows]], tags.words),
        rules=rules if rules.owners is None else replace(rules, owners=rules.owners[rows]),
        wanted_k=folksonomy.k,
        found=None,
    )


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


def fit_svm(inputs: np.ndarray, positives: np.ndarray, negatives: np.ndarray) -> np.ndarray:
    """The plane between those rows. `inputs` is float32, and a column of ones gives it a bias.

    It solves what scikit-learn's LinearSVC does: the squared hinge, C = 1 and balanced classes.
    That one copies its rows for each fit, and draws on a generator that all threads share.
    """
    sizes = np.array([len(positives), len(negatives)])
    rows, signs = np.concatenate([positives, negatives]), np.repeat([1.0, -1.0], sizes)
    return _descend(inputs, rows, signs, np.repeat(sizes / sizes.sum(), sizes), TOLERANCE)


@kernel
def margins(inputs: np.ndarray, rows: np.ndarray, plane: np.ndarray) -> np.ndarray:
    found = np.empty(len(rows), np.float32)
    for place, row in enumerate(rows):
        found[place] = np.dot(inputs[row], plane)
    return found


@kernel
def _descend(
    inputs: np.ndarray, rows: np.ndarray, signs: np.ndarray, slack: np.ndarray, tolerance: float
) -> np.ndarray:
    """Dual coordinate descent (Hsieh et al., 2008). `slack` is 1 / (2 C), with each row's own C."""
    plane, duals = np.zeros(inputs.shape[1], np.float32), np.zeros(len(rows))
    curves, order, state = np.zeros(len(rows)), np.arange(len(rows)), np.uint64(0)
    for _ in range(1000):
        highest, lowest = 0.0, 0.0
        for turn in range(len(rows)):
            # In a fixed order it converges far more slowly, so shuffle by Knuth's generator.
            state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            drawn = turn + ((np.int64(state >> np.uint64(33)) * (len(rows) - turn)) >> 31)
            place = order[drawn]
            order[drawn], order[turn] = order[turn], place
            photo = inputs[rows[place]]
            gradient = signs[place] * np.dot(photo, plane) - 1 + slack[place] * duals[place]
            if duals[place] == 0 and gradient >= 0:
                continue
            highest, lowest = max(highest, gradient), min(lowest, gradient)
            if curves[place] == 0:
                curves[place] = np.dot(photo, photo) + slack[place]
            change = max(-gradient / curves[place], -duals[place])
            duals[place] += change
            step = np.float32(change * signs[place])
            for axis in range(len(plane)):
                plane[axis] += step * photo[axis]
        if highest - lowest <= tolerance:
            break
    return plane
