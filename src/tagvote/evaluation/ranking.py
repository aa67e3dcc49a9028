"""Ranking metrics, each as its expected value over all orders of tied scores."""

import numpy as np
import pandas as pd

NDCG_DEPTHS = {"ndcg": 100, "ndcg_at_20": 20}


def ranking_metrics(groups: np.ndarray, scores: np.ndarray, relevant: np.ndarray) -> pd.DataFrame:
    """A row per group, in sorted order: `p_at_5`, `p_at_10`, `ap`, `auc` and the NDCGs.

    A metric is NaN where it is undefined, as AUC is without both relevant and other items.
    """
    codes, names = pd.factorize(groups, sort=True)
    order = np.lexsort((-scores, codes))
    group, score, good = codes[order], scores[order], relevant[order].astype(float)
    index = np.arange(len(order))
    first = np.searchsorted(group, group)
    rank = index - first + 1
    new_tie = np.ones(len(order), bool)
    new_tie[1:] = (group[1:] != group[:-1]) | (score[1:] != score[:-1])
    tie = np.cumsum(new_tie) - 1
    tie_first = np.flatnonzero(new_tie)[tie]
    tied, tied_good = np.bincount(tie)[tie], np.bincount(tie, good)[tie]
    chance = tied_good / tied  # that a relevant item stands at this rank
    running = np.r_[0, np.cumsum(good)]
    good_above = running[tie_first] - running[first]
    # Given a relevant item at this rank, how many are expected at or above it.
    good_so_far = good_above + 1 + (index - tie_first) * (tied_good - 1) / np.maximum(tied - 1, 1)

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(group, values, len(names))

    size, goods = total(np.ones(len(order))), total(good)
    with np.errstate(divide="ignore", invalid="ignore"):
        metrics = {
            "p_at_5": total(chance * (rank <= 5)) / 5,
            "p_at_10": total(chance * (rank <= 10)) / 10,
            "ap": total(chance * good_so_far / rank) / goods,
            "auc": total((1 - good) * (good_above + tied_good / 2)) / (goods * (size - goods)),
        }
        for name, depth in NDCG_DEPTHS.items():
            discount = (rank <= depth) / np.log2(rank + 1)
            metrics[name] = total(chance * discount) / total((rank <= goods[group]) * discount)
    return pd.DataFrame(metrics, index=names)
