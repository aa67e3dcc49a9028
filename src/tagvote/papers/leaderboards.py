"""The leaderboards: of the collection's own tags, and of the survey's three tasks."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import starmap

import numpy as np
import pandas as pd

from tagvote.evaluation import names
from tagvote.evaluation.estimates import Estimate
from tagvote.features.registry import label
from tagvote.methods.registry import AUTO, METHODS, K
from tagvote.papers.results import WorkflowResults, entry, method_label
from tagvote.papers.tables import ENTRY, Row, Table, in_words

# A column's task and heading. All but recommendation are named as their metric is.
_OWN_TAGS = {
    "caught": ("refinement", "Caught"),
    "auc_per_concept": ("retrieval", "AUC"),
    "p_at_5": ("retrieval", "P@5"),
    "p_at_10": ("retrieval", "P@10"),
    "map": ("retrieval", "MAP"),
    "mixed_photo_ap": ("retrieval", "Mixed-photo AP"),
    "ndcg": ("retrieval", "NDCG@100"),
    "recommendation": ("recommendation", "Recommended P@5"),
}
_OVERALL = {"map": "MAP", "survey_miap": "MiAP"}
_AMONG_TAGGED = {"map": "MAP", "ndcg_at_20": "NDCG@20", "caught": "Caught"}

# By feature, method, truth and column: the best k, and the estimate there.
_Tuned = Callable[[str, str, str, str], tuple[int, Estimate]]


def leaderboard(results: WorkflowResults) -> Table:
    """Mostly values, to stay readable; the CSV has each one's interval, k and paired gains."""
    context, metrics, rows = results.context, _own_metrics(results), []
    entries = [("none", "random"), ("none", "frequency")]
    for feature, methods in context["methods"].items():
        entries += [(feature, name) for name in sorted(methods, key=lambda name: name != "knn")]
    entries += [(names.OWN_SCORES, name) for name in context["scores"]]
    filed = dict.fromkeys(starmap(names.on_leaderboard, entries))
    tuned = partial(_on_own_tags, results)
    for truth in results.truths or ["none"]:
        for feature, method in sorted(filed, key=lambda pair: pair[0] != "none"):
            beside = feature if feature in results.features else context["feature"]
            row = _row(tuned, (feature, method, truth), beside, metrics, names.RIVALS)
            if method == "random" or any(pd.notna(row[name]) for name in metrics):
                rows.append(row)
    shown = ENTRY | {name: f"{heading}:.3f" for name, heading in metrics.items()}
    first = next(iter(metrics))
    shown[f"{first}_gain"] = f"{metrics[first]}, less Visual's:+.3f"
    notes = [
        _terms(results, context["auto_k"]),
        f"A row without a feature is set against Visual on {label(context['feature'])}. The CSV "
        "holds every interval, best k, and paired gain over Visual and over Auto. Methods that "
        "train are compared in the survey's tasks only.",
    ]
    if results.about["owners"]:
        differ = " Lee's tables follow other rules, so their figures differ."
        notes.append(
            "Here a method that asks no neighbours, or a file of scores, can learn from the other "
            "photos of a photo's owner." + differ * (not context["same_rules"])
        )
    notes += _absent_scores(results, rows, "without a task")
    field = [(*pair, truth) for truth in results.truths or ["none"] for pair in filed]
    leaders = _leaders(tuned, field, first, metrics[first])
    return Table(rows, shown, notes, list(metrics), findings=leaders)


def leaderboard_gains(results: WorkflowResults) -> Table:
    rows = []
    for truth in results.truths or ["none"]:
        for name, heading in _own_metrics(results).items():
            row: Row = {"truth": truth, "metric": heading}
            for feature in results.features:
                _, auto = _on_own_tags(results, feature, AUTO, truth, name)
                _, visual = _on_own_tags(results, feature, "visual", truth, name)
                row |= (auto - visual).columns(f"gain_{feature}")
            rows.append(row)
    shown = {f"gain_{feature}": f"{label(feature)}:+.3f" for feature in results.features}
    note = _terms(results, results.context["auto_k"])
    return Table(rows, {"truth": "Truth", "metric": "Metric", **shown}, [note])


def _own_metrics(results: WorkflowResults) -> dict[str, str]:
    wanted = _OWN_TAGS if results.truths else ["recommendation"]
    return {name: _OWN_TAGS[name][1] for name in wanted}


def _on_own_tags(
    results: WorkflowResults, feature: str, method: str, truth: str, column: str
) -> tuple[int, Estimate]:
    filed = names.on_leaderboard(feature, method, results.context["same_rules"])
    measured = (names.OWNER_TAGS, "p_at_5") if column == "recommendation" else (truth, column)
    return results.tuned(_OWN_TAGS[column][0], *filed, *measured)


def _of_survey(results: WorkflowResults, name: str, metrics: dict[str, str]) -> Table:
    context, task, rows = results.context, names.survey_task(name), []
    entries = sorted({(k.feature, k.method, k.truth) for k in results.estimates if k.task == task})
    for feature, method, truth in entries:
        beside = feature if feature in results.features else results.features[0]
        tuned, rivals = partial(results.tuned, task), [r for r in names.RIVALS if r != method]
        rows.append(_row(tuned, (feature, method, truth), beside, metrics, rivals))
    rows.sort(key=lambda row: (row["truth"], -np.nan_to_num(row["map"])))
    by_owner = " by owner" * bool(results.about["owners"])
    protocol = f"The photos are split{by_owner} into voters and test photos."
    if context["voters"]:
        protocol = f"The collection {context['voters']} votes, and this one is tested."
    for truth in sorted({truth for *_, truth in entries}):
        concepts = len(results.estimate(task, "none", "random", 0, truth, "map").units)
        protocol += f" Truth {truth}: {concepts} concepts."
    if not rows:
        protocol += " No concept is a tag on enough photos to be asked about."
    compared = [METHODS[method] for method in context["methods"]]
    once = [method.label for method in compared if method.slow and method.k is K.GIVEN]
    at_one_k = (row["map_k"] for row in rows if row["method"] in (*once, METHODS[AUTO].label))
    one_k = next(at_one_k, None) or context["auto_k"]
    trained = f" Trained once, with k = {one_k:,}: {', '.join(once)}." * bool(once)
    notes = [protocol, _terms(results, one_k) + trained]
    notes += _absent_scores(results, rows, f"with the task {name}")
    shown = ENTRY | {m: f"{heading}:.3f" for m, heading in metrics.items()}
    shown |= {"map_gain": "MAP less Visual's:+.3f", "map_gain_over_auto": "MAP less Auto's:+.3f"}
    leaders = _leaders(partial(results.tuned, task), entries, "map", "MAP")
    return Table(rows, shown, notes, list(metrics), findings=leaders)


def _leaders(
    tuned: _Tuned, entries: Sequence[tuple[str, str, str]], column: str, heading: str
) -> list[str]:
    """For each truth. A close relative in second place would say nothing of the method."""
    lines = []
    for truth in dict.fromkeys(truth for *_, truth in entries):
        field = {
            (f, m.partition(":")[0]): tuned(f, m, t, column)[1] for f, m, t in entries if t == truth
        }
        measured = [key for key in field if np.isfinite(field[key].value)]
        ranked = sorted(measured, key=lambda key: -field[key].value)
        if rivals := [key for key in ranked if _kind(key[1]) != _kind(ranked[0][1])]:
            best, rival = ranked[0], rivals[0]
            first, second = (
                method_label(method)
                + f" on {label(feature)}" * (feature not in ("none", names.OWN_SCORES))
                for feature, method in (best, rival)
            )
            lead = field[best] - field[rival]
            lines.append(
                f"{f'Truth {truth}: ' * (truth != 'none')}{first} leads in {heading}, with "
                f"{field[best].value:.3f}. That is "
                f"{in_words(lead, '+.3f')} over the best of another kind, {second}"
                f"{'' if lead.sign else ', which is within the noise'}."
            )
    return lines


def _kind(method: str) -> str:
    """Lee's ways of voting are one kind, and so are a method `a` and its `a-b` or `a+`."""
    if method not in METHODS:
        return method
    return METHODS[method].family or method.partition("-")[0].removesuffix("+")


def _row(
    tuned: _Tuned, named: Sequence[str], beside: str, columns: Iterable[str], rivals: Iterable[str]
) -> Row:
    """Each column at its best k, with its gains over the rivals on the feature `beside`."""
    feature, method, truth = named
    row = entry(truth, feature, method)
    for column in columns:
        k, ours = tuned(feature, method, truth, column)
        row |= ours.columns(column) | {f"{column}_k": k or None}
        for rival in rivals:
            gain = ours - tuned(beside, rival, truth, column)[1]
            row |= gain.columns(f"{column}_{names.RIVALS[rival]}")
    return row


def _terms(results: WorkflowResults, limit: int) -> str:
    """On which the methods meet. `limit` is the most neighbours that auto may ask."""
    ks, rules = results.context["ks"], "There are no owner rules."
    if results.about["owners"]:
        rules = "Every method's neighbours follow both owner rules."
    return (
        f"{rules} Auto chooses its k without the truth, and is filed under its limit, {limit:,}. "
        f"The others are shown at their best k from {ks[0]:,} to {ks[-1]:,}, picked by the very "
        "figure shown, which favours them."
    )


def _absent_scores(results: WorkflowResults, rows: list[Row], wanted: str) -> list[str]:
    absent = sorted(set(results.context["scores"]) - {row["method"] for row in rows})
    return [f"{name} is not here: its file has no rows {wanted}." for name in absent]


leaderboard_assignment = partial(_of_survey, name=names.ASSIGNMENT, metrics=_OVERALL)
leaderboard_refinement = partial(_of_survey, name=names.REFINEMENT, metrics=_OVERALL)
leaderboard_retrieval = partial(_of_survey, name=names.RETRIEVAL, metrics=_AMONG_TAGGED)
