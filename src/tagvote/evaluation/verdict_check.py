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

    "as_given" is the verdicts as they stand. "half_calibrated" sets the threshold on a random
    half of the judged tags and measures on the other, SPLITS times; its interval spans the splits.
    """
    columns = ("score", "judgeable", "removable")
    scores, judgeable, removable = (verdicts[name].to_numpy() for name in columns)
    removed = (verdicts["verdict"] == Verdict.REMOVE).to_numpy()
    measured = {("as_given", "none", "removed"): bootstrap.share(removed.sum(), len(removed))}
    # People's judgements overrule the verdicts, so they cannot also test them.
    for truth, items in judged[judged["truth"] != JUDGED].groupby("truth"):
        pairs, good = items["pair"].to_numpy(), items["relevant"].to_numpy()
        for metric, kind in (("caught", ~good), ("lost", good)):
            share = bootstrap.ratio(removed[pairs] & kind, kind, items["tag"])
            measured["as_given", truth, metric] = share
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
