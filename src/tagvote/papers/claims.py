"""The papers' claims, each as a quantity that must lie on one side of a line."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from tagvote.evaluation import recommendation
from tagvote.evaluation.estimates import Estimate
from tagvote.papers import printed_values

# By task, feature, method, k, truth and metric.
Lookup = Callable[[str, str, str, int, str, str], Estimate]
# By method, and whether at the large k.
_Source = Callable[[str, bool], Estimate]
_Formula = Callable[[_Source], Estimate]


@dataclass(frozen=True)
class Claim:
    """The paper says that `ours` lies above `line`, or below it if not `above`."""

    paper: str
    text: str
    feature: str
    ours: Estimate
    printed: float
    format: str
    above: bool = True
    line: float = 0

    @property
    def verdict(self) -> str:
        low, high = self.ours.interval
        if np.isnan(low):
            return "not tested"
        if low <= self.line <= high:
            return "inconclusive"
        return "holds" if (low > self.line) == self.above else "opposite"


def _gain(method: str, over: str, large: bool) -> _Formula:
    return lambda source: source(method, large) - source(over, large)


def _drift(method: str) -> _Formula:
    return lambda source: source(method, True).change_from(source(method, False))


def _steadier(source: _Source) -> Estimate:
    return abs(_drift("baseline")(source)) - abs(_drift("visual")(source))


def lee_claims(
    lookup: Lookup, features: list[str], truth: str | None, k: int, large_k: int
) -> Iterator[Claim]:
    """The same formula is applied to our estimates and to the paper's printed values."""
    rise, at = (
        f"from k = {k:,} to {large_k:,}",
        {False: f"at k = {k:,}", True: f"at k = {large_k:,}"},
    )
    sizes = [False, True] if large_k > k else [False]
    swept: list[tuple[str, str, str, _Formula, str, bool]] = [
        (
            "relevance",
            "mean_relevant",
            f"Baseline scores of relevant tags fall {rise}",
            _drift("baseline"),
            "+.0%",
            False,
        ),
        (
            "relevance",
            "mean_non_relevant",
            f"Baseline scores of non-relevant tags rise {rise}",
            _drift("baseline"),
            "+.0%",
            True,
        ),
        (
            "relevance",
            "mean_relevant",
            "Visual scores of relevant tags change less than the baseline's",
            _steadier,
            "+.0%",
            True,
        ),
        (
            "relevance",
            "mean_non_relevant",
            "Visual scores of non-relevant tags change less than the baseline's",
            _steadier,
            "+.0%",
            True,
        ),
        (
            "refinement",
            "noise_level",
            f"The baseline's noise level rises {rise}",
            _drift("baseline"),
            "+.1%",
            True,
        ),
    ]
    claims = swept if large_k > k else []
    for large in sizes:
        text = f"Visual weights lower the noise level {at[large]}"
        claims.append(
            ("refinement", "noise_level", text, _gain("visual", "baseline", large), "+.3f", False)
        )
    for task in ("retrieval", "recommendation"):
        for large in sizes:
            text = f"Visual weights raise {task} P@5 {at[large]}"
            claims.append((task, "p_at_5", text, _gain("visual", "baseline", large), "+.3f", True))
        for method, over in (("visual", "rank"), ("rank", "baseline")):
            text = f"{method.capitalize()} beats {over} in {task} P@5 {at[False]}"
            claims.append((task, "p_at_5", text, _gain(method, over, False), "+.3f", True))
        if large_k > k:
            text = f"Visual {task} P@5 changes less than the baseline's {rise}"
            claims.append((task, "p_at_5", text, _steadier, "+.1%", True))

    def ours(task: str, metric: str, feature: str, method: str, large: bool) -> Estimate:
        source = recommendation.TRUTH if task == "recommendation" else truth or ""
        return lookup(task, feature, method, large_k if large else k, source, metric)

    def theirs(task: str, metric: str, feature: str, method: str, large: bool) -> Estimate:
        return Estimate.exact(printed_values.lee_value(task, metric, feature, method, large))

    for task, metric, text, formula, spec, above in claims:
        for feature in features if truth or task == "recommendation" else ():
            measured, paper = (formula(partial(s, task, metric, feature)) for s in (ours, theirs))
            yield Claim("Lee", text, feature, measured, paper.value, spec, above)


def kennedy_claims(
    lookup: Lookup, features: list[str], truth: str | None, neighbors: int, has_owners: bool
) -> Iterator[Claim]:
    def mined(feature: str, rule: str, metric: str) -> Estimate:
        return lookup("reliable_tags", feature, rule, neighbors, truth or "", metric)

    claim = partial(Claim, "Kennedy")
    for feature in features:
        text = "Reliable tags are more precise than user tags (mean gain over queries)"
        yield claim(
            text,
            feature,
            mined(feature, "reliable", "precision_gain"),
            printed_values.KENNEDY_PRECISION_GAIN,
            "+.1%",
        )
    for feature in features:
        text = "The gain is consistent: most queries improve"
        yield claim(
            text, feature, mined(feature, "reliable", "queries_improved"), 1, ".0%", line=0.5
        )
    for feature in features if has_owners else ():
        with_rule, without = (
            mined(feature, r, "precision") for r in ("different_owners", "shared_tag")
        )
        yield claim(
            "Requiring different owners raises precision",
            feature,
            with_rule - without,
            np.nan,
            "+.3f",
        )
    for feature in features:
        found = lookup("reliable_tags", feature, "reliable", neighbors, "none", "yield")
        text = "Only a minority of photos finds a match (this depends on the collection)"
        yield claim(
            text, feature, found, printed_values.KENNEDY_YIELD, ".0%", above=False, line=0.5
        )
    _, agreement, specific = printed_values.KENNEDY_STUDY["total"]
    study = partial(lookup, "study", "none", "players", 0, "total")
    yield claim(
        "Players agree on some tag for most photos",
        "none",
        study("agreement"),
        agreement,
        ".0%",
        line=0.5,
    )
    text = "Players agree on a specific tag for only a minority"
    yield claim(text, "none", study("specific_agreement"), specific, ".0%", above=False, line=0.5)
    text = "Players' tags are more frequent words than mined ones (powers of ten)"
    yield claim(text, "none", study("log_frequency_gap"), np.nan, "+.2f")
