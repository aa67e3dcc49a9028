"""The papers' claims, each as a quantity that must lie on one side of a line."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from tagvote.evaluation.estimates import UNMEASURED, Estimate
from tagvote.evaluation.names import OWNER_TAGS, controlled
from tagvote.papers import printed_values

# By task, feature, method, k, truth and metric.
Lookup = Callable[[str, str, str, int, str, str], Estimate]
# By method, and whether at the large k.
_Source = Callable[[str, bool], Estimate]
# Of a source, and of the one that sets the scale: on shuffled vectors a score is too near zero.
_Formula = Callable[[_Source, _Source], Estimate]

HOLDS, FAILS_CONTROL, OPPOSITE = "holds", "fails control", "opposite"
INCONCLUSIVE, NOT_TESTED = "inconclusive", "not tested"

_FALSE_ALARMS = 0.05  # the chance that any of a paper's claims holds for a useless feature
_FEWEST_PLAYED = 10
_LEE_EVIDENCE = {
    "relevance": ("lee_fig3", "lee_fig3"),
    "refinement": ("lee_refinement", "lee_fig4"),
    "retrieval": ("lee_table2", "lee_table3"),
    "recommendation": ("lee_table4", "lee_table5"),
}


@dataclass(frozen=True)
class Claim:
    """The paper says that `ours` lies above `line`, or below it if not `above`.

    A claim about a feature has the same quantity on `shuffled` vectors, and must exceed it in the
    claimed direction, or upwards if it is to be `above_chance`. `family` counts the paper's
    claims about that feature, and `evidence` names an item.
    """

    paper: str
    text: str
    feature: str
    ours: Estimate
    printed: float
    format: str
    above: bool = True
    line: float = 0
    shuffled: Estimate | None = None
    above_chance: bool = False
    family: int = 1
    evidence: str = ""
    why_untested: str = ""

    @property
    def margin(self) -> Estimate:
        return UNMEASURED if self.shuffled is None else self.ours - self.shuffled

    @property
    def verdict(self) -> str:
        if np.isnan(self.ours.value):
            return NOT_TESTED
        side, claimed = (self.ours - Estimate.exact(self.line)).sign, 1 if self.above else -1
        if side != claimed:
            return OPPOSITE if side else INCONCLUSIVE
        if self.shuffled is None:
            return HOLDS
        margin, wanted = self.margin, 1 if self.above_chance else claimed
        if margin.sign != wanted:
            return INCONCLUSIVE if np.isnan(margin.interval[0]) else FAILS_CONTROL
        # Among so many claims, chance alone would take one past a 95% interval every other run.
        errors = special.ndtri(1 - _FALSE_ALARMS / self.family)
        sure = wanted * margin.value > errors * np.nanstd(margin.values[1:])
        return HOLDS if sure else INCONCLUSIVE


class _LeeFormula(NamedTuple):
    task: str
    metric: str
    text: str
    formula: _Formula
    format: str = "+.3f"
    above: bool = True
    needs_large: bool = True  # whether it asks for the large k


def _gain(method: str, over: str, large: bool) -> _Formula:
    return lambda source, _: source(method, large) - source(over, large)


def _drift(method: str) -> _Formula:
    return lambda source, scale: (source(method, True) - source(method, False)).relative_to(
        scale(method, False)
    )


def _steadier(source: _Source, scale: _Source) -> Estimate:
    return abs(_drift("baseline")(source, scale)) - abs(_drift("visual")(source, scale))


def _lee_formulas(k: int, large_k: int) -> Iterator[_LeeFormula]:
    rise = f"from k = {k:,} to {large_k:,}" if large_k > k else "as k grows"
    at = {False: f"at k = {k:,}"} | ({True: f"at k = {large_k:,}"} if large_k > k else {})
    drift, kinds = _drift("baseline"), {"relevant": "fall", "non-relevant": "rise"}
    means = {kind: ("relevance", f"mean_{kind.replace('-', '_')}") for kind in kinds}
    for kind, way in kinds.items():
        text = f"Baseline scores of {kind} tags {way} {rise}"
        yield _LeeFormula(*means[kind], text, drift, "+.0%", above=way == "rise")
    for kind in kinds:
        text = f"Visual scores of {kind} tags change less than the baseline's"
        yield _LeeFormula(*means[kind], text, _steadier, "+.0%")
    noise = partial(_LeeFormula, "refinement", "noise_level")
    yield noise(f"The baseline's noise level rises {rise}", drift, "+.1%")
    for large in at:
        text = f"Visual weights lower the noise level {at[large]}"
        yield noise(text, _gain("visual", "baseline", large), above=False, needs_large=large)
    for task in ("retrieval", "recommendation"):
        precision = partial(_LeeFormula, task, "p_at_5")
        for large in at:
            text = f"Visual weights raise {task} P@5 {at[large]}"
            yield precision(text, _gain("visual", "baseline", large), needs_large=large)
        for method, over in (("visual", "rank"), ("rank", "baseline")):
            text = f"{method.capitalize()} beats {over} in {task} P@5 {at[False]}"
            yield precision(text, _gain(method, over, False), needs_large=False)
        text = f"Visual {task} P@5 changes less than the baseline's {rise}"
        yield precision(text, _steadier, "+.1%")


def lee_claims(
    lookup: Lookup, features: list[str], truth: str | None, k: int, large_k: int
) -> Iterator[Claim]:
    """The same formula is applied to our estimates and to the paper's printed values."""

    def ours(task: str, metric: str, feature: str, method: str, large: bool) -> Estimate:
        if large and large_k == k:
            return UNMEASURED
        source = OWNER_TAGS if task == "recommendation" else truth or ""
        return lookup(task, feature, method, large_k if large else k, source, metric)

    def theirs(task: str, metric: str, feature: str, method: str, large: bool) -> Estimate:
        return Estimate.exact(printed_values.lee_value(task, metric, feature, method, large))

    formulas = list(_lee_formulas(k, large_k))
    for task, metric, text, formula, spec, above, large in formulas:
        for feature in features:
            real, paper = (partial(source, task, metric, feature) for source in (ours, theirs))
            yield Claim(
                "Lee",
                text,
                feature,
                formula(real, real),
                formula(paper, paper).value,
                spec,
                above,
                shuffled=formula(partial(ours, task, metric, controlled(feature)), real),
                family=len(formulas),
                evidence=_LEE_EVIDENCE[task][large],
                why_untested="It needs a larger k among `k_values`." * (large and large_k == k),
            )


def kennedy_claims(
    lookup: Lookup, features: list[str], truth: str | None, neighbors: int, has_owners: bool
) -> list[Claim]:
    def mined(rule: str, metric: str, feature: str) -> Estimate:
        source = "none" if metric == "yield" else truth or ""
        return lookup("reliable_tags", feature, rule, neighbors, source, metric)

    def owners_gain(feature: str) -> Estimate:
        with_rule, without = (
            mined(r, "precision", feature) for r in ("different_owners", "shared_tag")
        )
        return with_rule - without if has_owners else UNMEASURED

    def claims(
        text: str, of: Callable[[str], Estimate], printed: float, spec: str, **rest: Any
    ) -> list[Claim]:
        return [
            Claim("Kennedy", text, f, of(f), printed, spec, shuffled=of(controlled(f)), **rest)
            for f in features
        ]

    few, reliable = "No query has ten reliable photos.", partial(mined, "reliable")
    text = "A query's tag is right more often where it is reliable (difference in precision)"
    of = partial(reliable, "precision_difference")
    found = claims(text, of, np.nan, "+.3f", evidence="kennedy_controls", why_untested=few)

    text, of = "The gain is consistent: most queries improve", partial(reliable, "queries_improved")
    found += claims(text, of, 1, ".0%", line=0.5, evidence="kennedy_fig4", why_untested=few)

    text = "Requiring different owners raises precision"
    why = "Nothing is judged." if has_owners else "There are no owners."
    found += claims(text, owners_gain, np.nan, "+.3f", evidence="kennedy_rules", why_untested=why)

    text = "Only a minority of photos finds a match, though more than by chance"
    minority = partial(claims, above=False, line=0.5, above_chance=True, evidence="kennedy_rules")
    found += minority(text, partial(reliable, "yield"), printed_values.KENNEDY_YIELD, ".0%")
    return [replace(claim, family=len(found) // len(features)) for claim in found]


def study_claims(lookup: Lookup, no_study: str) -> Iterator[Claim]:
    def played(metric: str) -> Estimate:
        found = lookup("study", "none", "players", 0, "total", metric)
        return found if len(found.units) >= _FEWEST_PLAYED else UNMEASURED

    _, agreement, specific = printed_values.KENNEDY_STUDY["total"]
    why = no_study or f"Fewer than {_FEWEST_PLAYED} photos were answered by both players."
    claim = partial(Claim, "Kennedy", evidence="kennedy_table1", why_untested=why)
    text = "Players agree on some tag for most photos"
    yield claim(text, "none", played("agreement"), agreement, ".0%", line=0.5)
    text = "Players agree on a specific tag for only a minority"
    yield claim(text, "none", played("specific_agreement"), specific, ".0%", above=False, line=0.5)
    text = "Players' tags are more frequent words than mined ones (powers of ten)"
    yield claim(text, "none", played("log_frequency_gap"), np.nan, "+.2f", evidence="kennedy_fig7")


def untested_claims() -> Iterator[Claim]:
    """What the papers also say, and no run tests."""
    claim = partial(Claim, feature="none", ours=UNMEASURED, printed=np.nan, format="")
    text = "The analytical model describes what search finds"
    why = "The paper sketches its curves without values, so they are only drawn beside ours."
    yield claim("Lee", text, evidence="lee_fig_a1", why_untested=why)
    text = "Specific tags are mostly locations, then plants, models and animals"
    why = "The shares depend on who sorts the tags, and are only drawn beside the paper's."
    yield claim("Kennedy", text, evidence="kennedy_fig6", why_untested=why)
    why = "The paper expects it beyond 19.6 million photos, and no run is near that size."
    yield claim("Kennedy", "Mining finds more as the collection grows", why_untested=why)
