"""Everything that is measured on the scores of judged tags: relevance, refinement, retrieval."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from tagvote.collection.tags import TagIndex
from tagvote.evaluation.estimates import Bootstrap, Estimate, Estimates, Key
from tagvote.evaluation.ranking import ranking_metrics
from tagvote.evaluation.refinement import refinement_metrics

FEWEST_PER_QUERY = 10

Measured = dict[tuple[str, str], Estimate]  # by task and metric


def evaluate_scores(
    feature: str,
    scored: Iterable[tuple[str, int, np.ndarray]],
    judged: pd.DataFrame,
    bootstrap: Bootstrap,
) -> Estimates:
    """`scored` yields a method, a k, and the score of every pair of the collection."""
    truths = [_Judged(str(name), pairs, bootstrap) for name, pairs in judged.groupby("truth")]
    return {
        Key(task, feature, method, k, truth.name, metric): estimate
        for method, k, scores in scored
        for truth in truths
        for (task, metric), estimate in truth.measure(scores).items()
    }


def evaluate_without_pixels(
    tags: TagIndex, judged: pd.DataFrame, bootstrap: Bootstrap
) -> Estimates:
    """Random order, and order by how frequent a tag is."""
    tied, frequency = np.zeros(len(tags.ids)), tags.counts[tags.ids].astype(float)
    estimates = evaluate_scores(
        "none", [("random", 0, tied), ("frequency", 0, frequency)], judged, bootstrap
    )
    # Ties give the expected value of every metric but this one, as a threshold keeps them all.
    shuffled = np.random.default_rng(bootstrap.seed).random(len(tags.ids))
    drawn = evaluate_scores("none", [("random", 0, shuffled)], judged, bootstrap)
    estimates |= {key: value for key, value in drawn.items() if key.metric.startswith("caught")}
    return {key: value for key, value in estimates.items() if key.task != "relevance"}


def unanswerable(judged: pd.DataFrame, concepts: pd.DataFrame, truth: str) -> list[str]:
    """The concepts with too few tagged photos to be a query."""
    counts = judged.loc[judged["truth"] == truth, "tag"].value_counts()
    names = concepts.loc[concepts["truth"] == truth, "tag"].unique()
    return sorted(name for name in names if counts.get(name, 0) < FEWEST_PER_QUERY)


class _Judged:
    """The judged pairs of one truth, and the subsets that the metrics are taken on."""

    def __init__(self, name: str, judged: pd.DataFrame, bootstrap: Bootstrap) -> None:
        self.name, self._bootstrap = name, bootstrap
        self._pairs, self._photos = judged["pair"].to_numpy(), judged["row"].to_numpy()
        self._relevant = judged["relevant"].to_numpy(bool)
        self._concepts = pd.factorize(judged["tag"], sort=True)[0]
        self._queried = np.bincount(self._concepts)[self._concepts] >= FEWEST_PER_QUERY
        self._mixed = judged.groupby("row")["relevant"].transform("nunique").to_numpy() == 2

    def measure(self, all_scores: np.ndarray) -> Measured:
        scores = all_scores[self._pairs]
        return self._refinement(scores) | self._retrieval(scores)

    def _refinement(self, scores: np.ndarray) -> Measured:
        def on(part: np.ndarray | slice) -> dict[str, Estimate]:
            relevant, photos = self._relevant[part], self._photos[part]
            return refinement_metrics(scores[part], relevant, photos, self._bootstrap)

        measured = {
            ("relevance" if metric.startswith("mean") else "refinement", metric): estimate
            for metric, estimate in on(slice(None)).items()
        }
        for kind, part in (("relevant", self._relevant), ("non_relevant", ~self._relevant)):
            spread = scores[part].std() if part.any() else np.nan
            measured["relevance", f"sd_{kind}"] = Estimate.exact(spread)
        # The auto method was designed on MIRFLICKR's 1st, 3rd, 5th... concepts only.
        for parity, half in enumerate(("odd", "even")):
            part = self._concepts % 2 == parity
            measured["refinement", f"caught_{half}_concepts"] = on(part)["caught"]
        return measured

    def _retrieval(self, scores: np.ndarray) -> Measured:
        def ranked(groups: np.ndarray, part: np.ndarray) -> pd.DataFrame:
            return ranking_metrics(groups[part], scores[part], self._relevant[part])

        queries = ranked(self._concepts, self._queried)
        queries = queries.rename(columns={"ap": "map", "auc": "auc_per_concept"})
        units = {**dict(queries.items()), "miap": ranked(self._photos, self._mixed)["ap"]}
        return {
            ("retrieval", str(metric)): self._bootstrap.mean(values.dropna())
            for metric, values in units.items()
        }
