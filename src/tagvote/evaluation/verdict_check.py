"""What the verdicts do to judged tags, and whether calibration keeps its promise."""

import numpy as np
import pandas as pd

from tagvote.collection.truth import JUDGED
from tagvote.evaluation.estimates import Bootstrap, Estimate
from tagvote.verdicts.names import Verdict
from tagvote.verdicts.thresholds import calibrated_threshold

SPLITS = 200


def check_verdicts(
    verdicts: pd.DataFrame, judged: pd.DataFrame, loss: float, bootstrap: Bootstrap
) -> dict[tuple[str, str, str], Estimate]:
    """By threshold, truth and metric. `unknown` counts as kept.

    "as_given" is the verdicts as they stand, and "default_rule" those for the default precision.
    "half_calibrated" sets the threshold on a random half of the judged tags and measures on the
    other, SPLITS times; its interval spans the splits.
    """
    columns = ("score", "judgeable", "removable")
    scores, judgeable, removable = (verdicts[name].to_numpy() for name in columns)
    rules = {"as_given": "verdict", "default_rule": "default_verdict"}
    removals = {rule: (verdicts[name] == Verdict.REMOVE).to_numpy() for rule, name in rules.items()}
    measured = {
        (rule, "none", "removed"): bootstrap.share(removed.sum(), len(removed))
        for rule, removed in removals.items()
    }
    # People's judgements overrule the verdicts, so they cannot also test them.
    for truth, items in judged[judged["truth"] != JUDGED].groupby("truth"):
        pairs, good = items["pair"].to_numpy(), items["relevant"].to_numpy()
        for rule, removed in removals.items():
            for metric, kind in (("caught", ~good), ("lost", good)):
                share = bootstrap.ratio(removed[pairs] & kind, kind, items["tag"])
                measured[rule, truth, metric] = share
            if (gone := removed[pairs]).any():
                measured[rule, truth, "precision"] = bootstrap.share(
                    (gone & ~good).sum(), gone.sum()
                )
        rng = np.random.default_rng(bootstrap.seed)
        splits = []
        for _ in range(SPLITS):
            known = rng.permutation(len(pairs)) < len(pairs) / 2
            cut = calibrated_threshold(scores[pairs[known & good & judgeable[pairs]]], loss)
            gone = removable & (scores < cut)
            unseen = (pairs[~known & good], pairs[~known & ~good])
            lost, caught = (gone[part].sum() / max(len(part), 1) for part in unseen)
            splits.append((lost, caught, gone.mean()))
        for metric, values in zip(("lost", "caught", "removed"), np.array(splits).T, strict=True):
            measured["half_calibrated", truth, metric] = Estimate(np.r_[values.mean(), values])
        held = sum(lost <= loss for lost, _, _ in splits)
        measured["half_calibrated", truth, "loss_held"] = Estimate.exact(held / SPLITS)
    return measured
