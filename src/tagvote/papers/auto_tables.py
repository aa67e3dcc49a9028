"""The auto method: what each of its parts adds, and what its verdicts catch and lose."""

from pathlib import Path

import pandas as pd

from tagvote.evaluation.names import on_leaderboard
from tagvote.features.registry import label
from tagvote.formats.files import read_json
from tagvote.methods.registry import AUTO
from tagvote.papers.results import WorkflowResults
from tagvote.papers.tables import Row, Table
from tagvote.verdicts.names import DEFAULT_PRECISION, Verdict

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


def ablation(results: WorkflowResults) -> Table:
    truth, same_rules, rows = results.truths[0], results.context["same_rules"], []
    for feature in results.features:
        for method, name in _ABLATIONS.items():
            row: Row = {"feature": label(feature), "method": name}
            for metric in _HALVES:
                filed = (on_leaderboard(feature, m, same_rules) for m in (method, AUTO))
                ours, whole = (results.tuned("refinement", *f, truth, metric)[1] for f in filed)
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


def verdicts(results: WorkflowResults) -> Table:
    tags, given = results.collection.index, results.frame("verdicts")
    thresholds = read_json(results.files["verdicts"][1])
    frequency = pd.cut(tags.counts[tags.ids], _FREQUENCY_EDGES)
    groups = [
        (f"{span.left + 1:,.0f} to {span.right:,.0f}".replace("to inf", "or more"), part)
        for span, part in given.groupby(frequency, observed=True)
    ]
    by_default = [("all, by the default rule", given.assign(verdict=given["default_verdict"]))]
    rows = [
        {"photos_with_tag": name, "tags": len(part)}
        | {verdict.value: (part["verdict"] == verdict).mean() for verdict in Verdict}
        for name, part in [*groups, ("all", given), *by_default * bool(thresholds["loss"])]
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


def verdict_quality(results: WorkflowResults) -> Table:
    context, rows = results.context, []
    names = {
        "as_given": "As given",
        "half_calibrated": "Calibrated on half",
        "default_rule": f"The default: precision {DEFAULT_PRECISION}",
    }
    for truth in (truth for truth in results.truths if truth != "judged"):
        for threshold, name in names.items():
            measured = ("verdicts", context["feature"], threshold, context["auto_k"])
            row: Row = {"truth": truth, "threshold": name}
            for metric in ("caught", "lost", "precision", "removed", "loss_held"):
                is_of_all = metric == "removed" and threshold != "half_calibrated"
                source = "none" if is_of_all else truth
                row |= results.estimate(*measured, source, metric).columns(metric)
            rows.append(row)
    shown = {
        "truth": "Truth",
        "threshold": "Threshold",
        "caught": "Wrong tags removed:.1%",
        "lost": "Good tags removed:.1%",
        "precision": "Removed tags that are wrong:.1%",
        "removed": "All tags removed:.1%",
        "loss_held": "Splits within the stated loss:.1%",
    }
    return Table(rows, shown, (f"{label(context['feature'])}.",))
