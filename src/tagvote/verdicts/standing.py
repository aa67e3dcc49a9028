"""How far a photo stands out, for a word, among the photos without that word."""

import numpy as np
import pandas as pd
from scipy import special

from tagvote.parallel import blocks

_TOP = 95  # above this percentile too few photos remain to rank among
_LEAST_SPREAD = 0.04  # of the scores, on which right tags reach about 1
_HANDICAP = 3  # standard deviations, as the upper half usually spreads wider than the lower


def standings(scores: np.ndarray, words: np.ndarray, nulls: pd.Series) -> np.ndarray:
    """On a scale where those photos are standard normal. NaN for a word without a `null`."""
    # A word that is on every photo has an infinite one.
    known = np.array([isinstance(null, np.ndarray) and null[0] < np.inf for null in nulls], bool)
    result, pairs = np.full(len(scores), np.nan), np.flatnonzero(known[words])
    if not len(pairs):
        return result
    table, places = np.stack(nulls[known].tolist())[:, 1:-1], np.cumsum(known) - 1
    for block in blocks(len(pairs), 8192):
        part = pairs[block.start : block.stop]
        result[part] = _standings(scores[part], table[places[words[part]]])
    return result


def _standings(scores: np.ndarray, percentiles: np.ndarray) -> np.ndarray:
    """`percentiles` holds the 1st to the 99th for each score."""
    scores = scores.astype(np.float32)
    below = (
        (percentiles < scores[:, None]).sum(axis=1) + (percentiles <= scores[:, None]).sum(axis=1)
    ) / 2
    ranked = special.ndtri((below.clip(max=_TOP) + 0.5) / 100)
    low, middle, high, top = percentiles[:, [9, 49, 89, _TOP - 1]].T
    spread = np.maximum((high - low) / 2.56, _LEAST_SPREAD)
    beyond = np.maximum(scores - top, 0) / spread
    # Where many photos show the word but lack the tag, only the lower half tells what is usual.
    from_below = (scores - middle) / np.maximum((middle - low) / 1.28, _LEAST_SPREAD) - _HANDICAP
    return np.maximum(ranked + beyond, from_below)
