"""The claims as a table, and the overview of them that opens the report."""

from collections import Counter
from itertools import groupby
from typing import Any

from tagvote.evaluation.names import QUERIES
from tagvote.features.registry import label
from tagvote.papers import claims as formulas
from tagvote.papers.claims import FAILS_CONTROL, HOLDS, INCONCLUSIVE, NOT_TESTED, OPPOSITE, Claim
from tagvote.papers.results import Results
from tagvote.papers.tables import Table

_PAPERS = {
    "Lee": (
        "Lee, De Neve and Ro score a photo's tag by the votes of its k most similar photos, and "
        "weigh each vote by its similarity.",
        "They claim that the weights steady the scores, remove more wrong tags, and improve "
        "retrieval and recommendation.",
    ),
    "Kennedy": (
        "Kennedy, Slaney and Weinberger call a tag reliable if another photographer gave it to a "
        "very similar photo.",
        "They claim that such tags are 37% more precise than the rest, and more specific than what "
        "players of a labelling game agree on.",
    ),
}
_OUTCOMES = {
    HOLDS: ("holds", "hold"),
    FAILS_CONTROL: ("does no better than shuffled vectors", "do no better than shuffled vectors"),
    OPPOSITE: ("comes out opposite", "come out opposite"),
    INCONCLUSIVE: ("is inconclusive", "are inconclusive"),
}


def claims(results: Results) -> Table:
    context, lookup, features = results.context, results.estimate, results.features
    truth = next(iter(results.truths), None)
    judged_by = next((name for name in context["judged_by"] if name != QUERIES), None)
    has_owners = bool(results.about["owners"])
    found = [
        *formulas.lee_claims(lookup, features, truth, context["k"], context["ks"][-1]),
        *formulas.kennedy_claims(lookup, features, judged_by, context["neighbors"], has_owners),
        *formulas.study_claims(lookup, context["no_study"]),
        *formulas.untested_claims(),
    ]
    found.sort(key=lambda claim: list(_PAPERS).index(claim.paper))
    grouped = [list(alike) for _, alike in groupby(found, lambda claim: claim.text)]
    rows = [_row(claim, results) for alike in grouped for claim in alike[: _tested(alike) or 1]]
    counts = Counter(row["verdict"] for row in rows).most_common()
    truths = {"Lee": truth, "Kennedy": judged_by}
    notes = [
        f"Verdicts: {', '.join(f'{name} {count}' for name, count in counts)}. The intervals shown "
        "are not corrected for the number of claims. To hold, the lead over shuffled vectors must "
        "also survive Bonferroni's correction for a paper's claims about that feature.",
        "A dash means that the paper prints no value for that claim and feature, or that this "
        "collection cannot test it. A relative change has no interval if that of its base spans "
        "zero, and on shuffled vectors it is taken from the real base.",
        *(f"Truth for {paper}: {name}." for paper, name in truths.items() if name),
    ]
    if not has_owners:
        notes.append(
            "There are no owners, so Kennedy's rule that they differ could not be applied."
        )
    shown = {
        "paper": "Paper",
        "claim": "Claim",
        "feature": "Feature",
        "printed": "Paper's figure",
        "ours": "Ours",
        "shuffled": "Shuffled",
        "margin": "Ours less shuffled",
        "verdict": "Verdict",
    }
    overview = {
        "papers": {paper: [*text, _outcome(paper, grouped)] for paper, text in _PAPERS.items()},
        "features": list(map(label, features)),
        "claims": [_overview(alike, results) for alike in grouped],
    }
    return Table(rows, shown, tuple(notes), ("shuffled",), {"overview": overview})


def _tested(alike: list[Claim]) -> int:
    """How many rows a claim gets: none of its own for each feature if no feature tests it."""
    return len(alike) * any(claim.verdict != NOT_TESTED for claim in alike)


def _why(claim: Claim, results: Results) -> str:
    if claim.verdict != NOT_TESTED:
        return ""
    left_out = results.context["left_out"].get(claim.evidence) if claim.feature != "none" else ""
    return left_out or claim.why_untested or "Too few photos can be measured."


def _row(claim: Claim, results: Results) -> dict[str, Any]:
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
        "evidence": claim.evidence,
        "why_untested": _why(claim, results),
        "format": claim.format,
    }


def _overview(alike: list[Claim], results: Results) -> dict[str, Any]:
    first, context = alike[0], results.context
    remark = "" if _tested(alike) else _why(first, results)
    if first.feature == "none" and not remark:
        remark = f"{context['players'].capitalize()} players."
    return {
        "paper": first.paper,
        "text": first.text,
        "evidence": "" if first.evidence in context["left_out"] else first.evidence,
        "verdicts": [claim.verdict for claim in alike[: _tested(alike) or 1]],
        "remark": remark,
    }


def _outcome(paper: str, grouped: list[list[Claim]]) -> str:
    mine = [alike for alike in grouped if alike[0].paper == paper]
    counts = Counter(claim.verdict for alike in mine for claim in alike)
    tests, untested = sum(counts[name] for name in _OUTCOMES), sum(not _tested(a) for a in mine)
    if not tests:
        return "None of their claims could be tested here."
    parts = [
        f"{counts[name] or 'none'} {verbs[counts[name] > 1]}"
        for name, verbs in _OUTCOMES.items()
        if counts[name] or name == HOLDS
    ]
    listed = " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
    rest = f"{untested} more claim{' is' if untested == 1 else 's are'} not tested"
    return f"Of {tests} test{'s' * (tests > 1)} here, {listed}; {rest}."
