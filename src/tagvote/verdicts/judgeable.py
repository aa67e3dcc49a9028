"""Which words pixels can judge."""

import numpy as np
import pandas as pd

from tagvote.verdicts.names import Reason

# Wrong tags lower the AUC of every word, so "visual" is measured against the collection's own
# best words: at least this far from chance to their level, and never below the floor.
_SHARE_OF_BEST = 0.8
_BEST_QUANTILE = 0.9
_LEAST_AUC = 0.6
_STANDARD_ERRORS = 3
# A word far noisier than the rest has a low AUC too, but many of its uses still stand out.
_LEAST_STANDOUT = 0.35


def reasons_unknown(words: pd.DataFrame) -> np.ndarray:
    """For each word of an assessment, why pixels cannot judge it, or "" if they can."""
    predictable = words["auc"] >= visual_cut(words)
    certain = words["auc"] >= 0.5 + _STANDARD_ERRORS * _chance_error(words)
    stands_out = words["standout"] >= _LEAST_STANDOUT + _STANDARD_ERRORS * _chance_error(words)
    return np.select(
        [
            (words["owners"] == 1) & (words["photos"] > 1),
            (predictable & certain) | stands_out,
            words["auc"].isna() | predictable,
        ],
        [Reason.ONE_OWNER, "", Reason.TOO_RARE],
        Reason.NOT_VISUAL,
    ).astype(object)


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
