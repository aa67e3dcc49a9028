"""Lee's first two experiments: the scores of judged tags, and what one threshold removes."""

import numpy as np

from tagvote.compiled import kernel
from tagvote.evaluation.estimates import FEWEST_CLUSTERS, Bootstrap, Estimate, cluster_codes

LEE_LOSS = 0.1
_METRICS = ("caught", "noise_level", "auc", "mean_relevant", "mean_non_relevant")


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
    return dict(zip(_METRICS, map(Estimate, values), strict=True))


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
