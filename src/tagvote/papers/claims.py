"""The papers' claims, each as a quantity that must lie on one side of a line."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from tagvote.evaluation import recommendation
from tagvote.evaluation.estimates import Estimate
from tagvote.evaluation.names import controlled
from tagvote.papers import printed_values

# By task, feature, method, k, truth and metric.
Lookup = Callable[[str, str, str, int, str, str], Estimate]
# By method, and whether at the large k.
_Source = Callable[[str, bool], Estimate]
# Of a source, and of the one that sets the scale: on shuffled vectors a score is too near zero.
_Formula = Callable[[_Source, _Source], Estimate]

HOLDS, FAILS_CONTROL, OPPOSITE = "holds", "fails control", "opposite"
INCONCLUSIVE, NOT_TESTED = "inconclusive", "not tested"

_UNMEASURED = Estimate.exact(np.nan)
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
        return _UNMEASURED if self.shuffled is None else self.ours - self.shuffled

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


def _gain(method: str, over: str, large: bool) -> _Formula:
    return lambda source, _: source(method, large) - source(over, large)


def _drift(method: str) -> _Formula:
    return lambda source, scale: (source(method, True) - source(method, False)).relative_to(
        scale(method, False)
    )


def _steadier(source: _Source, scale: _Source) -> Estimate:
    return abs(_drift("baseline")(source, scale)) - abs(_drift("visual")(source, scale))


def lee_claims(
    lookup: Lookup, features: list[str], truth: str | None, k: int, large_k: int
) -> Iterator[Claim]:
    """The same formula is applied to our estimates and to the paper's printed values."""
    rise, at = (
        f"from k = {k:,} to {large_k:,}" if large_k > k else "as k grows",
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
    claims = swept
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
        text = f"Visual {task} P@5 changes less than the baseline's {rise}"
        claims.append((task, "p_at_5", text, _steadier, "+.1%", True))

    def ours(task: str, metric: str, feature: str, method: str, large: bool) -> Estimate:
        if large and large_k == k:
            return _UNMEASURED
        source = recommendation.TRUTH if task == "recommendation" else truth or ""
        return lookup(task, feature, method, large_k if large else k, source, metric)

    def theirs(task: str, metric: str, feature: str, method: str, large: bool) -> Estimate:
        return Estimate.exact(printed_values.lee_value(task, metric, feature, method, large))

    for task, metric, text, formula, spec, above in claims:
        for feature in features:
            real, paper = (partial(source, task, metric, feature) for source in (ours, theirs))
            compares_sizes = text.endswith((rise, "baseline's"))
            yield Claim(
                "Lee",
                text,
                feature,
                formula(real, real),
                formula(paper, paper).value,
                spec,
                above,
                shuffled=formula(partial(ours, task, metric, controlled(feature)), real),
                family=len(claims),
                evidence=_LEE_EVIDENCE[task][not text.endswith(at[False])],
                why_untested="It needs a larger k among `k_values`."
                * (compares_sizes and large_k == k),
            )


def kennedy_claims(
    lookup: Lookup, features: list[str], truth: str | None, neighbors: int, has_owners: bool
) -> Iterator[Claim]:
    def mined(rule: str, metric: str, feature: str) -> Estimate:
        source = "none" if metric == "yield" else truth or ""
        return lookup("reliable_tags", feature, rule, neighbors, source, metric)

    def owners_gain(feature: str) -> Estimate:
        with_rule, without = (
            mined(r, "precision", feature) for r in ("different_owners", "shared_tag")
        )
        return with_rule - without if has_owners else _UNMEASURED

    few = "No query has ten reliable photos."
    claims: list[tuple[str, Callable[[str], Estimate], float, str, dict[str, Any]]] = [
        (
            "A query's tag is right more often where it is reliable (difference in precision)",
            partial(mined, "reliable", "precision_difference"),
            np.nan,
            "+.3f",
            {"evidence": "kennedy_controls", "why_untested": few},
        ),
        (
            "The gain is consistent: most queries improve",
            partial(mined, "reliable", "queries_improved"),
            1,
            ".0%",
            {"evidence": "kennedy_fig4", "why_untested": few, "line": 0.5},
        ),
        (
            "Requiring different owners raises precision",
            owners_gain,
            np.nan,
            "+.3f",
            {
                "evidence": "kennedy_rules",
                "why_untested": "Nothing is judged." if has_owners else "There are no owners.",
            },
        ),
        (
            "Only a minority of photos finds a match, though more than by chance",
            partial(mined, "reliable", "yield"),
            printed_values.KENNEDY_YIELD,
            ".0%",
            {"evidence": "kennedy_rules", "above": False, "above_chance": True, "line": 0.5},
        ),
    ]
    for text, of, printed, spec, rest in claims:
        for feature in features:
            shuffled = of(controlled(feature))
            yield Claim(
                "Kennedy",
                text,
                feature,
                of(feature),
                printed,
                spec,
                shuffled=shuffled,
                family=len(claims),
                **rest,
            )


def study_claims(lookup: Lookup, no_study: str) -> Iterator[Claim]:
    def played(metric: str) -> Estimate:
        found = lookup("study", "none", "players", 0, "total", metric)
        return found if len(found.units) >= _FEWEST_PLAYED else _UNMEASURED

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
    for paper, text, evidence, why in (
        (
            "Lee",
            "The analytical model describes what search finds",
            "lee_fig_a1",
            "The paper sketches its curves without values, so they are only drawn beside ours.",
        ),
        (
            "Kennedy",
            "Specific tags are mostly locations, then plants, models and animals",
            "kennedy_fig6",
            "The shares depend on who sorts the tags, and are only drawn beside the paper's.",
        ),
        (
            "Kennedy",
            "Mining finds more as the collection grows",
            "",
            "The paper expects it beyond 19.6 million photos, and no run is near that size.",
        ),
    ):
        yield Claim(
            paper, text, "none", _UNMEASURED, np.nan, "", evidence=evidence, why_untested=why
        )
