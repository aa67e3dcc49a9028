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
    owners: np.ndarray | None = None,
) -> Estimates:
    """`scored` yields a method, a k, and the score of every pair of the collection."""
    truths = [Judged(str(name), part, bootstrap, owners) for name, part in judged.groupby("truth")]
    return {
        Key(task, feature, method, k, truth.name, metric): estimate
        for method, k, scores in scored
        for truth in truths
        for (task, metric), estimate in truth.measure(scores).items()
    }


def evaluate_without_pixels(
    tags: TagIndex, judged: pd.DataFrame, bootstrap: Bootstrap, owners: np.ndarray | None
) -> Estimates:
    """Random order, and order by how frequent a tag is."""
    tied, frequency = np.zeros(len(tags.ids)), tags.counts[tags.ids].astype(float)
    estimates = evaluate_scores(
        "none", [("random", 0, tied), ("frequency", 0, frequency)], judged, bootstrap, owners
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


def owners_of(rows: np.ndarray, owners: np.ndarray | None) -> np.ndarray:
    """What a mean over photos resamples: their owners, or the photos if none are known."""
    return rows if owners is None else owners[rows]


class Judged:
    """The judged pairs of one truth, and the subsets that the metrics are taken on.

    Concepts are resampled, since the tags of one concept succeed and fail together.
    """

    def __init__(
        self, name: str, judged: pd.DataFrame, bootstrap: Bootstrap, owners: np.ndarray | None
    ) -> None:
        self.name, self._bootstrap, self._owners = name, bootstrap, owners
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
            relevant, concepts = self._relevant[part], self._concepts[part]
            return refinement_metrics(scores[part], relevant, concepts, self._bootstrap)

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
        measured = {str(name): self._bootstrap.mean(of.dropna()) for name, of in queries.items()}
        mixed = ranked(self._photos, self._mixed)["ap"]
        owners = owners_of(mixed.index.to_numpy(), self._owners)
        measured["miap"] = self._bootstrap.mean(mixed, owners)
        return {("retrieval", metric): estimate for metric, estimate in measured.items()}
