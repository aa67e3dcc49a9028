"""What is measured on the scores of judged tags: relevance, refinement and retrieval."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from tagvote.collection.tags import TagIndex
from tagvote.compiled import kernel
from tagvote.evaluation.estimates import (
    FEWEST_CLUSTERS,
    Bootstrap,
    Estimate,
    Estimates,
    Key,
    cluster_codes,
)

NDCG_DEPTHS = {"ndcg": 100, "ndcg_at_20": 20}
LEE_LOSS = 0.1
_REFINEMENT_METRICS = ("caught", "noise_level", "auc", "mean_relevant", "mean_non_relevant")
FEWEST_PER_QUERY = 10

Measured = dict[tuple[str, str], Estimate]  # by task and metric


def ranking_metrics(groups: np.ndarray, scores: np.ndarray, relevant: np.ndarray) -> pd.DataFrame:
    """A row per group, in sorted order: `p_at_5`, `p_at_10`, `ap`, `auc` and the NDCGs.

    Each is its expected value over all orders of tied scores. It is NaN where it is undefined,
    as AUC is without both relevant and other items.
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


def refinement_metrics(
    scores: np.ndarray, relevant: np.ndarray, clusters: np.ndarray, bootstrap: Bootstrap
) -> dict[str, Estimate]:
    """Clusters are resampled whole, and the threshold is set anew in every resample."""
    units = cluster_codes(clusters)
    distinct = int(units.max(initial=-1)) + 1
    order = np.argsort(scores, kind="stable")
    counts = bootstrap.counts(distinct)
    values = _weighted_metrics(scores[order], relevant[order], units[order], counts)
    if distinct < FEWEST_CLUSTERS:
        values[:, 1:] = np.nan
    return dict(zip(_REFINEMENT_METRICS, map(Estimate, values), strict=True))


@kernel
def _weighted_metrics(
    scores: np.ndarray, relevant: np.ndarray, units: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    metrics = np.empty((5, len(counts)))
    for resample, weights in enumerate(counts):
        good = bad = good_sum = bad_sum = 0.0
        for item, unit in enumerate(units):
            as_good, as_bad = weights[unit] * relevant[item], weights[unit] * (not relevant[item])
            good += as_good
            bad += as_bad
            good_sum += as_good * scores[item]
            bad_sum += as_bad * scores[item]
        good_below = bad_below = tied_good = tied_bad = lost = caught = ordered = 0.0
        for item, unit in enumerate(units):
            tied_good += weights[unit] * relevant[item]
            tied_bad += weights[unit] * (not relevant[item])
            if item + 1 == len(units) or scores[item + 1] != scores[item]:
                ordered += tied_good * (bad_below + tied_bad / 2)
                good_below += tied_good
                bad_below += tied_bad
                tied_good = tied_bad = 0.0
                if good_below <= LEE_LOSS * good + 1e-9:
                    lost, caught = good_below, bad_below
        metrics[0, resample] = caught / bad if good else np.nan  # no threshold without good tags
        metrics[1, resample] = (bad - caught) / (bad - caught + good - lost) if good else np.nan
        metrics[2, resample] = ordered / (good * bad)
        metrics[3, resample] = good_sum / good
        metrics[4, resample] = bad_sum / bad
    return metrics


def evaluate_scores(
    feature: str,
    scored: Iterable[tuple[str, int, np.ndarray]],
    judged: pd.DataFrame,
    bootstrap: Bootstrap,
    owners: np.ndarray | None = None,
) -> Estimates:
    """`scored` yields a method, a k, and the score of every pair of the collection."""
    truths = [
        JudgedTags(str(name), part, bootstrap, owners) for name, part in judged.groupby("truth")
    ]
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


class JudgedTags:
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
        measured["mixed_photo_ap"] = self._bootstrap.mean(mixed, owners)
        return {("retrieval", metric): estimate for metric, estimate in measured.items()}
