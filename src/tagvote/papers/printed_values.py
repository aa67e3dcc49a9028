"""The values that the two papers print. Nothing here was measured by this project."""

LEE_KS = (1000, 3000)
LEE_NOISE = 0.739  # of his 14,710 judged tags

# Section 6.2.1, for BoVW: (mean, standard deviation) at each of LEE_KS.
LEE_SCORES = {
    ("relevant", "baseline"): ((5.99, 1.86), (2.22, 1.24)),
    ("relevant", "visual"): ((6.30, 1.74), (3.04, 1.18)),
    ("non_relevant", "baseline"): ((1.29, 1.12), (2.06, 1.21)),
    ("non_relevant", "visual"): ((1.20, 1.11), (1.70, 1.16)),
}

# Tables 2 to 5: baseline, rank and visual, at each of LEE_KS.
_LEE_TABLES = {
    ("retrieval", "p_at_5", "bovw"): ((0.61, 0.62, 0.65), (0.48, 0.51, 0.56)),
    ("retrieval", "p_at_5", "scd"): ((0.57, 0.58, 0.62), (0.43, 0.46, 0.51)),
    ("retrieval", "p_at_10", "bovw"): ((0.57, 0.58, 0.62), (0.43, 0.46, 0.52)),
    ("retrieval", "p_at_10", "scd"): ((0.54, 0.56, 0.59), (0.37, 0.41, 0.46)),
    ("recommendation", "p_at_5", "bovw"): ((0.201, 0.206, 0.215), (0.183, 0.191, 0.203)),
    ("recommendation", "p_at_5", "scd"): ((0.193, 0.197, 0.205), (0.174, 0.181, 0.192)),
}
_LEE_METHODS = ("baseline", "rank", "visual")

KENNEDY_YIELD = 0.07
KENNEDY_GAIN = 0.37  # in precision, relative
KENNEDY_CATEGORY_SHARES = {"locations": 0.50, "plants": 0.25, "animals": 0.10, "models": 0.15}
# Table 1: photos, agreement and specific agreement.
KENNEDY_STUDY = {
    "locations": (54, 0.67, 0.20),
    "plants": (24, 0.92, 0.04),
    "animals": (10, 0.80, 0.40),
    "models": (13, 0.92, 0.46),
    "total": (100, 0.78, 0.22),
}


def lee_value(task: str, metric: str, feature: str, method: str, large: bool) -> float:
    """The printed value at k = 1,000, or at 3,000 if `large`; NaN where there is none."""
    kind = metric.removeprefix("mean_")
    if feature == "bovw" and (kind, method) in LEE_SCORES:
        return LEE_SCORES[kind, method][large][0]
    if (task, metric, feature) in _LEE_TABLES and method in _LEE_METHODS:
        return _LEE_TABLES[task, metric, feature][large][_LEE_METHODS.index(method)]
    return float("nan")
