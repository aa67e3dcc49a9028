"""Kennedy's first test: how many photos find a second witness, and are their tags more precise?"""

import numpy as np
import pandas as pd

from tagvote.collection.truth import GroundTruth
from tagvote.evaluation.estimates import Bootstrap, Estimate, Estimates, Key
from tagvote.evaluation.scores import FEWEST_PER_QUERY
from tagvote.methods.reliable_pairs import photo_pair_ids

QUERIES = "queries"  # the name of the truth that judges photos as a whole
# Each rule, as the columns of a mined pair that must all be true.
RULES = {
    "shared_tag": ["near"],
    "different_owners": ["near", "different_owners"],
    "rare_tag": ["near", "different_owners", "rare"],
    "reliable": ["reliable"],
}


class Judgements:
    """What one truth says about the searched photos: `query`, `row`, `relevant`."""

    def __init__(self, truth: GroundTruth, name: str, searched: np.ndarray) -> None:
        self._unit = "row" if name == QUERIES else "pair"
        items = truth.queries
        if name != QUERIES:
            items = truth.judged[truth.judged["truth"] == name].rename(columns={"tag": "query"})
        self.items = items[items["row"].isin(searched)]

    def nearest_witness(self, pairs: pd.DataFrame) -> np.ndarray:
        """For each item the least distance at which `pairs` confirm it, or infinity."""
        nearest = pairs.groupby(self._unit)["distance"].min()
        return nearest.reindex(self.items[self._unit], fill_value=np.inf).to_numpy()

    def precision_by_query(self, pairs: pd.DataFrame) -> pd.DataFrame:
        """`user` and `reliable`: the expected precision of ten random photos, where ten exist."""
        confirmed = self.items[np.isfinite(self.nearest_witness(pairs))].groupby("query")[
            "relevant"
        ]
        user = self.items.groupby("query")["relevant"].mean()
        both = pd.DataFrame({"user": user, "reliable": confirmed.mean()})
        return both[(confirmed.size().reindex(both.index) >= FEWEST_PER_QUERY) & (user > 0)]

    def precision_against_yield(self, pairs: pd.DataFrame) -> pd.DataFrame:
        """`yield` (the share of items confirmed) and `precision`, as the `distance` limit grows."""
        items = self.items.assign(distance=self.nearest_witness(pairs))
        steps = items[np.isfinite(items["distance"])].groupby("distance")["relevant"]
        found = steps.size().cumsum()
        curve = {"yield": found / len(items), "precision": steps.sum().cumsum() / found}
        return pd.DataFrame(curve)[found >= 5 * FEWEST_PER_QUERY].reset_index()


def under_rule(pairs: pd.DataFrame, rule: str) -> pd.DataFrame:
    return pairs[pairs[RULES[rule]].all(axis=1)]


def evaluate_pairs(
    feature: str,
    pairs: pd.DataFrame,
    searched: np.ndarray,
    k: int,
    truths: dict[str, Judgements],
    bootstrap: Bootstrap,
) -> Estimates:
    measured: dict[tuple[str, str, str], Estimate] = {}
    for rule in RULES:
        kept = under_rule(pairs, rule)
        measured[rule, "none", "pairs"] = Estimate.exact(photo_pair_ids(kept).nunique())
        measured[rule, "none", "photos"] = Estimate.exact(matched := kept["row"].nunique())
        measured[rule, "none", "yield"] = bootstrap.share(matched, len(searched))
        for name, truth in truths.items():
            photos = pd.factorize(truth.items["row"])[0]
            relevant = truth.items["relevant"].to_numpy()
            confirmed = np.isfinite(truth.nearest_witness(kept))
            for method, part in (("user_tags", np.ones(len(photos), bool)), (rule, confirmed)):
                sums = np.bincount(photos, relevant & part), np.bincount(photos, part)
                if part.sum() >= FEWEST_PER_QUERY:  # resampling a handful feigns certainty
                    measured[method, name, "precision"] = bootstrap.ratio(*sums)
            user, better = truth.precision_by_query(kept).to_numpy().T
            measured[rule, name, "precision_gain"] = bootstrap.mean(better / user - 1)
            measured[rule, name, "queries_improved"] = bootstrap.mean(better > user)
    return {
        Key("reliable_tags", feature, method, k, truth, metric): estimate
        for (method, truth, metric), estimate in measured.items()
    }
