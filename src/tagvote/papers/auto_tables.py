"""The leaderboard, the ablation, and the verdicts."""

from pathlib import Path
from typing import Any

import pandas as pd

from tagvote.evaluation import recommendation
from tagvote.evaluation.estimates import Estimate
from tagvote.evaluation.names import OWN_SCORES, on_leaderboard
from tagvote.features.registry import label
from tagvote.formats.files import read_json
from tagvote.methods.registry import AUTO
from tagvote.papers.labels import absent_scores, like_with_like, method_label
from tagvote.papers.results import Results
from tagvote.papers.tables import Table
from tagvote.verdicts.names import Verdict

_METRICS = {
    "caught": ("refinement", "caught", "Caught"),
    "auc": ("retrieval", "auc_per_concept", "AUC"),
    "p_at_5": ("retrieval", "p_at_5", "P@5"),
    "p_at_10": ("retrieval", "p_at_10", "P@10"),
    "map": ("retrieval", "map", "MAP"),
    "miap": ("retrieval", "miap", "Mixed-photo AP"),
    "ndcg": ("retrieval", "ndcg", "NDCG@100"),
    "recommendation": ("recommendation", "p_at_5", "Recommended P@5"),
}
_ABLATIONS = {
    "auto": "Auto",
    "auto_without_votes": "without the votes",
    "auto_without_probe": "without the probe",
    "auto_without_scaling": "without scaling per tag",
    "visual": "Visual, at its best k",
}
_HALVES = {
    "caught_odd_concepts": "Odd concepts",
    "caught_even_concepts": "Even concepts",
    "caught": "All",
}
_FREQUENCY_EDGES = (0, 9, 29, 99, 299, 999, float("inf"))


def leaderboard(results: Results) -> Table:
    """Mostly values, to stay readable; the CSV has each one's interval, k and paired gains."""
    context, rows = results.context, []
    entries = [("none", "random"), ("none", "frequency")]
    for feature, methods in context["methods"].items():
        entries += [(feature, name) for name in sorted(methods, key=lambda name: name != "knn")]
    entries += [(OWN_SCORES, name) for name in context["scores"]]
    entries = sorted({on_leaderboard(*e): None for e in entries}, key=lambda e: e[0] != "none")
    for truth in results.truths or ["none"]:
        for feature, method in entries:
            row: dict[str, Any] = {
                "truth": truth,
                "feature": label(feature),
                "method": method_label(method),
            }
            beside = feature if feature in results.features else context["feature"]
            for name in _metrics(results):
                k, ours = _tuned(results, truth, feature, method, name)
                row |= ours.columns(name) | {f"{name}_k": k or None}
                row[f"{name}_from"], row[f"{name}_to"] = ours.interval  # their released names
                for rival, suffix in (("visual", "gain"), (AUTO, "gain_over_auto")):
                    gain = ours - _tuned(results, truth, beside, rival, name)[1]
                    row |= gain.columns(f"{name}_{suffix}")
            if method == "random" or any(pd.notna(row[name]) for name in _metrics(results)):
                rows.append(row)
    shown = {"truth": "Truth", "feature": "Feature", "method": "Method"}
    shown |= {name: f"{heading}:.3f" for name, (_, _, heading) in _metrics(results).items()}
    first, (*_, heading) = next(iter(_metrics(results).items()))
    shown[f"{first}_gain"] = f"{heading}, less Visual's:+.3f"
    notes = (
        like_with_like(results),
        f"A row without a feature is set against Visual on {label(context['feature'])}. The CSV "
        "holds every interval, best k, and paired gain over Visual and over Auto. Methods that "
        "train are compared in the survey's tasks only.",
        *_owners_caveats(results),
        *absent_scores(results, (row["method"] for row in rows), ""),
    )
    return Table(rows, shown, notes, tuple(_METRICS))


def _owners_caveats(results: Results) -> list[str]:
    if not results.about["owners"]:
        return []
    differ = " Lee's tables follow other rules, so their figures differ."
    return [
        "Here a method that asks no neighbours, or a file of scores, can learn from the other "
        "photos of a photo's owner." + differ * (not results.context["same_rules"])
    ]


def leaderboard_gains(results: Results) -> Table:
    rows = []
    for truth in results.truths or ["none"]:
        for name, (_, _, heading) in _metrics(results).items():
            row: dict[str, Any] = {"truth": truth, "metric": heading}
            for feature in results.features:
                ours, visual = (
                    _tuned(results, truth, feature, m, name)[1] for m in (AUTO, "visual")
                )
                row |= (ours - visual).columns(f"gain_{feature}")
            rows.append(row)
    shown = {f"gain_{feature}": f"{label(feature)}:+.3f" for feature in results.features}
    return Table(rows, {"truth": "Truth", "metric": "Metric", **shown}, (like_with_like(results),))


def ablation(results: Results) -> Table:
    truth, rows = results.truths[0], []
    for feature in results.features:
        for method, name in _ABLATIONS.items():
            row: dict[str, Any] = {"feature": label(feature), "method": name}
            for metric in _HALVES:
                ours, whole = (
                    results.tuned("refinement", *_filed(results, feature, m), truth, metric)[1]
                    for m in (method, AUTO)
                )
                row[metric] = ours.value
                row |= (ours - whole).columns(f"{metric}_change") if method != AUTO else {}
            rows.append(row)
    shown = {"feature": "Feature", "method": "Method"}
    for metric, heading in _HALVES.items():
        shown |= {metric: f"{heading}:.3f", f"{metric}_change": "Difference:+.3f"}
    chosen = [
        "{}: k = {k}, weight of votes {vote_weight:g}, penalty {penalty:g}".format(
            label(Path(path).parent.name), **read_json(path)
        )
        for path in results.files["choices"]
    ]
    return Table(rows, shown, (f"Truth {truth}. Chosen without it, for {'; '.join(chosen)}.",))


def verdicts(results: Results) -> Table:
    tags, given = results.collection.index, results.frame("verdicts")
    thresholds = read_json(results.files["verdicts"][1])
    frequency = pd.cut(tags.counts[tags.ids], _FREQUENCY_EDGES)
    groups = [
        (f"{span.left + 1:,.0f} to {span.right:,.0f}".replace("to inf", "or more"), part)
        for span, part in given.groupby(frequency, observed=True)
    ]
    rows = [
        {"photos_with_tag": name, "tags": len(part)}
        | {verdict.value: (part["verdict"] == verdict).mean() for verdict in Verdict}
        for name, part in [*groups, ("all", given)]
    ]
    shown = {"photos_with_tag": "Photos with the tag", "tags": "Tags:,"}
    shown |= {verdict.value: f"{verdict.capitalize()}:.1%" for verdict in Verdict}
    unknown = given.loc[given["verdict"] == Verdict.UNKNOWN, "reason"].value_counts().sort_index()
    reasons = ", ".join(f"{reason} {count / len(given):.1%}" for reason, count in unknown.items())
    aim = (
        f"to lose at most {thresholds['loss']:.0%} of the good tags that pixels can judge"
        if thresholds["loss"]
        else f"so that {thresholds['precision']:.0%} of the removed tags are wrong"
    )
    notes = (
        f"{label(results.context['feature'])}. The threshold is {thresholds['basis']} {aim}.",
        f"Unknown, as shares of all tags: {reasons or 'none'}.",
    )
    return Table(rows, shown, notes)


def verdict_quality(results: Results) -> Table:
    context, rows = results.context, []
    names = {"as_given": "As given", "half_calibrated": "Calibrated on half"}
    for truth in (truth for truth in results.truths if truth != "judged"):
        for threshold, name in names.items():
            measured = ("verdicts", context["feature"], threshold, context["auto_k"])
            row: dict[str, Any] = {"truth": truth, "threshold": name}
            for metric in ("caught", "lost", "removed", "loss_held"):
                source = "none" if (threshold, metric) == ("as_given", "removed") else truth
                row |= results.estimate(*measured, source, metric).columns(metric)
            rows.append(row)
    shown = {
        "truth": "Truth",
        "threshold": "Threshold",
        "caught": "Wrong tags removed:.1%",
        "lost": "Good tags removed:.1%",
        "removed": "All tags removed:.1%",
        "loss_held": "Splits within the stated loss:.1%",
    }
    return Table(rows, shown, (f"{label(context['feature'])}.",))


def _metrics(results: Results) -> dict[str, tuple[str, str, str]]:
    return _METRICS if results.truths else {"recommendation": _METRICS["recommendation"]}


def _filed(results: Results, feature: str, method: str) -> tuple[str, str]:
    return on_leaderboard(feature, method, results.context["same_rules"])


def _tuned(
    results: Results, truth: str, feature: str, method: str, name: str
) -> tuple[int, Estimate]:
    task, metric, _ = _METRICS[name]
    source = recommendation.TRUTH if task == "recommendation" else truth
    return results.tuned(task, *_filed(results, feature, method), source, metric)
