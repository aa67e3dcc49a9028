"""The papers' claims, each as a quantity that must lie on one side of a line, and their table."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from tagvote.evaluation.estimates import LEVEL, UNMEASURED, Estimate
from tagvote.evaluation.names import OWNER_TAGS, QUERIES, controlled
from tagvote.features.registry import label
from tagvote.papers import printed_values
from tagvote.papers.results import WorkflowResults
from tagvote.papers.study import PAPERS_KINDS
from tagvote.papers.tables import Table, in_words

# By task, feature, method, k, truth and metric.
Lookup = Callable[[str, str, str, int, str, str], Estimate]
# By method, and whether at the large k.
_Source = Callable[[str, bool], Estimate]
# Of a source, and of the one that sets the scale: on shuffled vectors a score is too near zero.
_Formula = Callable[[_Source, _Source], Estimate]

HOLDS, FAILS_CONTROL, OPPOSITE = "holds", "fails control", "opposite"
INCONCLUSIVE, NOT_TESTED = "inconclusive", "not tested"

_FALSE_ALARMS = 0.05  # the chance that any of a paper's claims holds for a useless feature
_POWER = 0.8
_FEWEST_PLAYED = 10
_LEE_EVIDENCE = {
    "relevance": ("lee_fig3", "lee_fig3"),
    "refinement": ("lee_refinement", "lee_fig4"),
    "retrieval": ("lee_table2", "lee_table3"),
    "recommendation": ("lee_table4", "lee_table5"),
}
_PAPERS = {
    "Lee": {
        "authors": "Lee, De Neve and Ro",
        "title": "Visually Weighted Neighbor Voting for Image Tag Relevance Learning",
        "idea": "The k most similar photos vote on a tag, each weighted by its similarity.",
    },
    "Kennedy": {
        "authors": "Kennedy, Slaney and Weinberger",
        "title": "Reliable Tags Using Image Similarity",
        "idea": "A tag is reliable if another photographer gave it to a very similar photo.",
    },
}
# The six claims that open the report: each in plain words, and what its figure measures.
_HEADLINES = {
    "relevance": ("Weights keep the scores steady as k grows", "Drop in their drift"),
    "refinement": ("Weights remove more wrong tags", "Change in the share of wrong tags"),
    "retrieval": ("Weights find better photos for a word", "Gain in precision"),
    "recommendation": ("Weights suggest better tags", "Gain in precision"),
    "precision": ("Reliable tags are right more often", "Relative gain in precision"),
    "specificity": ("Players seldom agree on so specific a tag", "Photos on which they do"),
}
_LEE_FEATURE = "bovw"  # the only one for which the paper prints every value


@dataclass(frozen=True)
class Claim:
    """The paper says that `ours` lies above `line`, or below it if not `above`.

    A claim about a feature has the same quantity on `shuffled` vectors, and must exceed it in the
    claimed direction, or upwards if it is to be `above_chance`. `family` counts the paper's
    claims about that feature, `evidence` names an item, and `headline` a key of _HEADLINES.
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
    headline: str = ""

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
        return HOLDS if wanted * margin.value > self._errors * margin.error else INCONCLUSIVE

    @property
    def detectable(self) -> float:
        """The true value nearest the line at which the claim would pass each of its two tests
        four times in five, by the normal approximation."""
        way, spare = 1 if self.above else -1, special.ndtri(_POWER)
        gaps = [(special.ndtri((1 + LEVEL) / 2) + spare) * self.ours.error]
        if self.shuffled is not None and not self.above_chance:
            chance = way * (self.shuffled.value - self.line)
            gaps.append(chance + (self._errors + spare) * self.margin.error)
        # Resamples that never differ say nothing of what another effect would do.
        return self.line + way * float(np.max(gaps)) if self.ours.error else np.nan

    @property
    def _errors(self) -> float:
        """Among so many claims, chance alone would take one past a 95% interval every other run."""
        return special.ndtri(1 - _FALSE_ALARMS / self.family)


class _LeeFormula(NamedTuple):
    task: str
    metric: str
    text: str
    formula: _Formula
    format: str = "+.3f"
    above: bool = True
    needs_large: bool = True  # whether it asks for the large k
    leads: bool = False  # stands for its task; the paper's gains are greatest at the large k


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
        yield _LeeFormula(*means[kind], text, _steadier, "+.0%", leads=kind == "relevant")
    noise = partial(_LeeFormula, "refinement", "noise_level")
    yield noise(f"The baseline's noise level rises {rise}", drift, "+.1%")
    for large in at:
        text = f"Visual weights lower the noise level {at[large]}"
        yield noise(
            text,
            _gain("visual", "baseline", large),
            above=False,
            needs_large=large,
            leads=large == max(at),
        )
    for task in ("retrieval", "recommendation"):
        precision = partial(_LeeFormula, task, "p_at_5")
        for large in at:
            text = f"Visual weights raise {task} P@5 {at[large]}"
            yield precision(
                text, _gain("visual", "baseline", large), needs_large=large, leads=large == max(at)
            )
        for method, over in (("visual", "rank"), ("rank", "baseline")):
            text = f"{method.capitalize()} beats {over} in {task} P@5 {at[False]}"
            yield precision(text, _gain(method, over, False), needs_large=False)
        text = f"Visual {task} P@5 changes less than the baseline's {rise}"
        yield precision(text, _steadier, "+.1%")


def lee_claims(
    lookup: Lookup,
    features: list[str],
    truth: str | None,
    k: int,
    large_k: int,
    query_truth: str | None = None,
) -> Iterator[Claim]:
    """The same formula is applied to our estimates and to the paper's printed values."""

    def ours(task: str, metric: str, feature: str, method: str, large: bool) -> Estimate:
        if large and large_k == k:
            return UNMEASURED
        source = {"recommendation": OWNER_TAGS, "retrieval": query_truth}.get(task) or truth
        return lookup(task, feature, method, large_k if large else k, source or "", metric)

    def theirs(task: str, metric: str, feature: str, method: str, large: bool) -> Estimate:
        return Estimate.exact(printed_values.lee_value(task, metric, feature, method, large))

    formulas = list(_lee_formulas(k, large_k))
    for task, metric, text, formula, spec, above, large, leads in formulas:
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
                headline=task * leads,
            )


def kennedy_claims(
    lookup: Lookup, features: list[str], truth: str | None, neighbors: int, has_owners: bool
) -> list[Claim]:
    def mined(rule: str, metric: str, feature: str) -> Estimate:
        source = "none" if metric == "yield" else truth or ""
        found = lookup("reliable_tags", feature, rule, neighbors, source, metric)
        return found if has_owners else UNMEASURED

    def relative_gain(feature: str) -> Estimate:
        difference = mined("reliable", "precision_difference", feature)
        return difference.relative_to(mined("reliable", "user_precision", feature))

    def owners_gain(feature: str) -> Estimate:
        with_rule, without = (
            mined(r, "precision", feature) for r in ("different_owners", "shared_tag")
        )
        return with_rule - without

    def claims(
        text: str, of: Callable[[str], Estimate], printed: float, spec: str, **rest: Any
    ) -> list[Claim]:
        return [
            Claim("Kennedy", text, f, of(f), printed, spec, shuffled=of(controlled(f)), **rest)
            for f in features
        ]

    few, reliable = "No query has ten reliable photos.", partial(mined, "reliable")
    text = "A query's tag is right more often where it is reliable (relative gain in precision)"
    gain = printed_values.KENNEDY_GAIN
    found = claims(
        text,
        relative_gain,
        gain,
        "+.1%",
        evidence="kennedy_controls",
        why_untested=few,
        headline="precision",
    )

    text, of = "The gain is consistent: most queries improve", partial(reliable, "queries_improved")
    found += claims(text, of, 1, ".0%", line=0.5, evidence="kennedy_fig4", why_untested=few)

    text = "Requiring different owners raises precision"
    why = "Nothing is judged."
    found += claims(text, owners_gain, np.nan, "+.3f", evidence="kennedy_rules", why_untested=why)

    text = "Only a minority of photos finds a match, though more than by chance"
    minority = partial(claims, above=False, line=0.5, above_chance=True, evidence="kennedy_rules")
    found += minority(text, partial(reliable, "yield"), printed_values.KENNEDY_YIELD, ".0%")
    if not has_owners:
        why = "It rests on the rule that owners differ, and there are no owners."
        found = [replace(claim, why_untested=why) for claim in found]
    return [replace(claim, family=len(found) // len(features)) for claim in found]


def study_claims(lookup: Lookup, no_study: str) -> Iterator[Claim]:
    def played(metric: str) -> Estimate:
        """On the kinds of tag that the paper played, if enough photos have one."""
        found = (lookup("study", "none", "players", 0, c, metric) for c in (PAPERS_KINDS, "total"))
        return next((part for part in found if len(part.units) >= _FEWEST_PLAYED), UNMEASURED)

    _, agreement, specific = printed_values.KENNEDY_STUDY["total"]
    why = no_study or f"Fewer than {_FEWEST_PLAYED} photos were answered by both players."
    claim = partial(Claim, "Kennedy", evidence="kennedy_table1", why_untested=why)
    text = "Players agree on some tag for most photos"
    yield claim(text, "none", played("agreement"), agreement, ".0%", line=0.5)
    text = "Players agree on a specific tag for only a minority"
    yield claim(
        text,
        "none",
        played("specific_agreement"),
        specific,
        ".0%",
        above=False,
        line=0.5,
        headline="specificity",
    )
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


def claims(results: WorkflowResults) -> Table:
    context, lookup, features = results.context, results.estimate, results.features
    truth, query_truth = results.protocol_truth, next(iter(results.query_truths), None)
    judged_by = next((name for name in context["judged_by"] if name != QUERIES), None)
    has_owners = bool(results.about["owners"])
    found = [
        *lee_claims(lookup, features, truth, context["k"], context["ks"][-1], query_truth),
        *kennedy_claims(lookup, features, judged_by, context["neighbors"], has_owners),
        *study_claims(lookup, context["no_study"]),
        *untested_claims(),
    ]
    found.sort(key=lambda claim: list(_PAPERS).index(claim.paper))
    grouped = [list(alike) for _, alike in groupby(found, lambda claim: claim.text)]
    rows = [_row(claim, results) for alike in grouped for claim in alike[: _tested(alike) or 1]]
    counts = Counter(row["verdict"] for row in rows).most_common()
    truths = {"Lee's scores and refinement": truth, "retrieval": query_truth, "Kennedy": judged_by}
    notes = [
        f"Verdicts: {', '.join(f'{name} {count}' for name, count in counts)}. The intervals shown "
        "are not corrected for the number of claims. To hold, the lead over shuffled vectors must "
        "also survive Bonferroni's correction for a paper's claims about that feature.",
        "“Could show” is the smallest true effect that an inconclusive test would find four "
        "times in five.",
        "A dash means that the paper prints no value for that claim and feature, or that this "
        "collection cannot test it. A relative change has no interval if that of its base spans "
        "zero, and on shuffled vectors it is taken from the real base.",
        *(f"Truth for {paper}: {name}." for paper, name in truths.items() if name),
    ]
    shown = {
        "paper": "Paper",
        "claim": "Claim",
        "feature": "Feature",
        "printed": "Paper's figure",
        "ours": "Ours",
        "shuffled": "Shuffled",
        "margin": "Ours less shuffled",
        "detectable": "Could show",
        "verdict": "Verdict",
    }
    overview = {
        "papers": _PAPERS,
        "features": list(map(label, features)),
        "claims": [_overview(alike, results) for alike in grouped],
    }
    return Table(rows, shown, tuple(notes), ("shuffled",), {"overview": overview})


def _tested(alike: list[Claim]) -> int:
    """How many rows a claim gets: none of its own for each feature if no feature tests it."""
    return len(alike) * any(claim.verdict != NOT_TESTED for claim in alike)


def _why(claim: Claim, results: WorkflowResults) -> str:
    if claim.verdict != NOT_TESTED:
        return ""
    own_reason = claim.feature == "none" or (
        claim.paper == "Kennedy" and not results.about["owners"]
    )
    left_out = "" if own_reason else results.context["left_out"].get(claim.evidence)
    return left_out or claim.why_untested or "Too few photos can be measured."


def _row(claim: Claim, results: WorkflowResults) -> dict[str, Any]:
    named = claim.feature != "none" and claim.verdict != NOT_TESTED
    return {
        "paper": claim.paper,
        "claim": claim.text,
        "feature": label(claim.feature) if named else "",
        "printed": claim.printed,
        **claim.ours.columns("ours"),
        "verdict": claim.verdict,
        **(claim.shuffled.columns("shuffled") if claim.shuffled else {}),
        **claim.margin.columns("margin"),
        "detectable": claim.detectable if claim.verdict == INCONCLUSIVE else np.nan,
        "evidence": claim.evidence,
        "why_untested": _why(claim, results),
        "format": claim.format,
    }


def _about_the_game(results: WorkflowResults) -> str:
    played = partial(results.estimate, "study", "none", "players", 0, "total")
    answered, drawn = len(played("agreement").units), played("photos_drawn").value
    text = f"{results.context['players'].capitalize()} players."
    text += " Tag lists stand in for owners." * (not results.about["owners"])
    return text + f" Unfinished: {answered} of {drawn:.0f} photos." * (answered < drawn)


def _overview(alike: list[Claim], results: WorkflowResults) -> dict[str, Any]:
    first, context = alike[0], results.context
    remark = "" if _tested(alike) else _why(first, results)
    if first.feature == "none" and not remark:
        remark = _about_the_game(results)
    return {
        "paper": first.paper,
        "text": first.text,
        "evidence": "" if first.evidence in context["left_out"] else first.evidence,
        "verdicts": [claim.verdict for claim in alike[: _tested(alike) or 1]],
        "remark": remark,
        "headline": _headline(alike, results) if first.headline else None,
    }


def _headline(alike: list[Claim], results: WorkflowResults) -> dict[str, str]:
    """By the paper's own feature, or the nearest to it, with the other features' verdicts."""
    feature = _LEE_FEATURE if alike[0].paper == "Lee" else results.context["feature"]
    claim = next((claim for claim in alike if claim.feature == feature), alike[0])
    text, measure = _HEADLINES[claim.headline]
    if claim.verdict == NOT_TESTED:
        return {"text": text, "verdict": NOT_TESTED, "figure": _why(claim, results)}

    def number(value: float) -> str:
        return in_words(Estimate.exact(value), claim.format)

    used = f", with {label(claim.feature)}" * (claim.feature != "none")
    parts = [f"{measure}{used}: {in_words(claim.ours, claim.format)}"]
    if np.isfinite(claim.printed):
        parts.append(f"in the paper {number(claim.printed)}")
    if claim.verdict == FAILS_CONTROL and claim.shuffled:
        parts.append(f"with shuffled photos {number(claim.shuffled.value)}")
    if claim.verdict == INCONCLUSIVE and np.isfinite(claim.detectable):
        beyond = "more" if claim.above else "less"
        parts.append(f"this test could show {number(claim.detectable)} or {beyond}")
    others = [f"{label(c.feature)}: {c.verdict}." for c in alike if c.verdict != claim.verdict]
    game = [_about_the_game(results)] * (claim.feature == "none")
    figure = " ".join(["; ".join(parts) + ".", *others, *game])
    return {"text": text, "verdict": claim.verdict, "figure": figure}
