"""A linear SVM with the squared hinge, C = 1 and balanced classes.

It solves what scikit-learn's LinearSVC does. That one copies its rows for each fit, and draws on a
generator that all threads share, whereas a vocabulary takes tens of thousands of repeatable fits.
"""

import numpy as np

from tagvote.compiled import kernel

TOLERANCE = 0.1  # LIBLINEAR's, on the spread of the projected gradient


def fit_svm(inputs: np.ndarray, positives: np.ndarray, negatives: np.ndarray) -> np.ndarray:
    """The plane between those rows. `inputs` is float32, and a column of ones gives it a bias."""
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
