"""The table that opens the report."""

from collections import Counter

from tagvote.features.registry import label
from tagvote.papers.claims import Claim, kennedy_claims, lee_claims
from tagvote.papers.results import Results
from tagvote.papers.tables import Table


def claims(results: Results) -> Table:
    context, tasks = results.context, {key.task for key in results.estimates}
    truth, judged_by = (next(iter(names), None) for names in (results.truths, context["judged_by"]))
    found: list[Claim] = []
    if "recommendation" in tasks:
        found += lee_claims(
            results.estimate, results.features, truth, context["k"], context["ks"][-1]
        )
    if "reliable_tags" in tasks:
        has_owners = bool(results.about["owners"])
        found += kennedy_claims(
            results.estimate, results.features, judged_by, context["neighbors"], has_owners
        )
    rows = [
        {
            "paper": claim.paper,
            "claim": claim.text,
            "feature": "" if claim.feature == "none" else label(claim.feature),
            "printed": claim.printed,
            **claim.ours.columns("ours"),
            "verdict": claim.verdict,
            "format": claim.format,
        }
        for claim in found
    ]
    counts = ", ".join(f"{name} {n}" for name, n in Counter(c.verdict for c in found).most_common())
    notes = [
        f"Verdicts: {counts or 'none'}. Intervals are not corrected for the number of claims.",
        "A dash means that the paper prints no value for that claim and feature, or that this "
        "collection cannot test it.",
    ]
    if judged_by:
        notes.append(f"Truth: {judged_by}.")
    if "reliable_tags" in tasks and not results.about["owners"]:
        notes.append(
            "There are no owners, so Kennedy's rule that they differ could not be applied."
        )
    shown = {
        "paper": "Paper",
        "claim": "Claim",
        "feature": "Feature",
        "printed": "Paper's figure",
        "ours": "Ours",
        "verdict": "Verdict",
    }
    return Table(rows, shown, tuple(notes))
