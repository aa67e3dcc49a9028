"""The leaderboards of the survey's three tasks."""

from typing import Any

import numpy as np

from tagvote.evaluation import names
from tagvote.features.registry import label
from tagvote.methods.registry import AUTO, METHODS, K
from tagvote.papers.labels import absent_scores, like_with_like, method_label
from tagvote.papers.results import Results
from tagvote.papers.tables import Table

_OVERALL = {"map": "MAP", "survey_miap": "MiAP"}
_AMONG_TAGGED = {"map": "MAP", "ndcg_at_20": "NDCG@20", "caught": "Caught"}
_RIVALS = {"visual": "gain", AUTO: "gain_over_auto"}


def leaderboard_assignment(results: Results) -> Table:
    return _leaderboard(results, names.ASSIGNMENT, _OVERALL)


def leaderboard_refinement(results: Results) -> Table:
    return _leaderboard(results, names.REFINEMENT, _OVERALL)


def leaderboard_retrieval(results: Results) -> Table:
    return _leaderboard(results, names.RETRIEVAL, _AMONG_TAGGED)


def _leaderboard(results: Results, name: str, metrics: dict[str, str]) -> Table:
    context, task = results.context, names.survey_task(name)
    rows, notes = [], [_protocol(results)]
    entries = sorted({key[1:3] + key[4:5] for key in results.estimates if key.task == task})
    for feature, method, truth in entries:
        row: dict[str, Any] = {
            "truth": truth,
            "feature": label(feature),
            "method": method_label(method),
        }
        beside = feature if feature in results.features else results.features[0]
        for metric in metrics:
            k, ours = results.tuned(task, feature, method, truth, metric)
            row |= ours.columns(metric) | {f"{metric}_k": k or None}
            for rival, suffix in _RIVALS.items():
                gain = ours - results.tuned(task, beside, rival, truth, metric)[1]
                row |= gain.columns(f"{metric}_{suffix}") if method != rival else {}
        rows.append(row)
    rows.sort(key=lambda row: (row["truth"], -np.nan_to_num(row["map"])))
    for truth in sorted({truth for *_, truth in entries}):
        concepts = len(results.estimate(task, "none", "random", 0, truth, "map").units)
        notes.append(f"Truth {truth}: {concepts} concepts.")
    if not rows:
        notes.append("No concept is a tag on enough photos to be asked about.")
    fixed = [METHODS[name] for name in context["methods"]]
    once = [method.label for method in fixed if method.slow and method.k is K.GIVEN]
    at_one_k = {*once, METHODS[AUTO].label}
    one_k = next((row["map_k"] for row in rows if row["method"] in at_one_k), None)
    one_k = one_k or context["auto_k"]
    notes = [" ".join(notes), like_with_like(results, one_k)]
    if once:
        notes[-1] += f" Trained once, with k = {one_k:,}: {', '.join(once)}."
    notes += absent_scores(results, (row["method"] for row in rows), name)
    shown = {"truth": "Truth", "feature": "Feature", "method": "Method", "map_k": "k:,"}
    shown |= {metric: f"{heading}:.3f" for metric, heading in metrics.items()}
    shown |= {"map_gain": "MAP less Visual's:+.3f", "map_gain_over_auto": "MAP less Auto's:+.3f"}
    return Table(rows, shown, tuple(notes), tuple(metrics))


def _protocol(results: Results) -> str:
    if voters := results.context["voters"]:
        return f"The collection {voters} votes, and this one is tested."
    how = " by owner" * bool(results.about["owners"])
    return f"The photos are split{how} into voters and test photos."
