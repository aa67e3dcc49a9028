"""The leaderboard, the ablation, and the verdicts."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from tagvote.evaluation import recommendation
from tagvote.evaluation.estimates import Estimate
from tagvote.features.registry import label
from tagvote.io.files import read_json
from tagvote.methods.registry import AUTO, METHODS, K
from tagvote.papers.labels import method_label
from tagvote.papers.results import Results
from tagvote.papers.tables import Table
from tagvote.verdicts.names import Verdict

_METRICS = {
    "caught": ("refinement", "caught", "Caught"),
    "auc": ("retrieval", "auc_per_concept", "AUC"),
    "p_at_5": ("retrieval", "p_at_5", "P@5"),
    "p_at_10": ("retrieval", "p_at_10", "P@10"),
    "map": ("retrieval", "map", "MAP"),
    "miap": ("retrieval", "miap", "MiAP"),
    "ndcg": ("retrieval", "ndcg", "NDCG"),
    "recommendation": ("recommendation", "p_at_5", "Recommended P@5"),
}
_ABLATIONS = {
    "auto": "Auto",
    "auto_without_votes": "without the votes",
    "auto_without_probe": "without the probe",
    "auto_without_scaling": "without scaling per tag",
    "visual": "Visual (Eq. 8)",
}
_HALVES = {
    "caught_odd_concepts": "Odd concepts",
    "caught_even_concepts": "Even concepts",
    "caught": "All",
}
_FREQUENCY_EDGES = (0, 9, 29, 99, 299, 999, float("inf"))


def leaderboard(results: Results) -> Table:
    """Values only, to stay readable; the CSV also has each one's interval and gain over Eq. 8."""
    yardstick_first = dict.fromkeys(["knn", *(name for name, m in METHODS.items() if m.swept)])
    voting = [(feature, method) for feature in results.features for method in yardstick_first]
    rows = []
    for truth in results.truths or ["none"]:
        for feature, method in [("none", "random"), ("none", "frequency"), *voting]:
            row: dict[str, Any] = {
                "truth": truth,
                "feature": label(feature),
                "method": method_label(method),
            }
            for name, ours, visual in _against_visual(results, truth, feature, method):
                row |= ours.columns(name)
                row[f"{name}_from"], row[f"{name}_to"] = ours.interval  # their released names
                row |= (ours - visual).columns(f"{name}_gain")
            rows.append(row)
    shown = {"truth": "Truth", "feature": "Feature", "method": "Method"}
    shown |= {name: f"{heading}:.3f" for name, (_, _, heading) in _metrics(results).items()}
    note = (
        f"k = {results.context['k']:,}; auto chooses its own, up to {results.context['auto_k']:,}."
    )
    notes = (note, "The CSV holds every interval, and every paired gain over Eq. 8.")
    return Table(rows, shown, notes, shows_intervals=False)


def leaderboard_gains(results: Results) -> Table:
    rows = []
    for truth in results.truths or ["none"]:
        gains = {
            feature: list(_against_visual(results, truth, feature, AUTO))
            for feature in results.features
        }
        for place, (_, _, heading) in enumerate(_metrics(results).values()):
            row: dict[str, Any] = {"truth": truth, "metric": heading}
            for feature, pairs in gains.items():
                _, ours, visual = pairs[place]
                row |= (ours - visual).columns(f"gain_{feature}")
            rows.append(row)
    shown = {f"gain_{feature}": f"{label(feature)}:+.3f" for feature in results.features}
    return Table(rows, {"truth": "Truth", "metric": "Metric", **shown})


def ablation(results: Results) -> Table:
    truth, rows = results.truths[0], []
    for feature in results.features:
        for method, name in _ABLATIONS.items():
            row: dict[str, Any] = {"feature": label(feature), "method": name}
            for metric in _HALVES:
                ours, whole = (
                    results.estimate("refinement", feature, m, _k(results, m), truth, metric)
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


def _k(results: Results, method: str) -> int:
    kind = METHODS[method if method in METHODS else AUTO].k  # the others are auto's ablations
    return {K.GIVEN: results.context["k"], K.CHOSEN: results.context["auto_k"], K.UNUSED: 0}[kind]


def _against_visual(
    results: Results, truth: str, feature: str, method: str
) -> Iterator[tuple[str, Estimate, Estimate]]:
    for name, (task, metric, _) in _metrics(results).items():
        source = recommendation.TRUTH if task == "recommendation" else truth
        k = 0 if feature == "none" else _k(results, method)
        yield (
            name,
            results.estimate(task, feature, method, k, source, metric),
            results.estimate(task, feature, "visual", _k(results, "visual"), source, metric),
        )
