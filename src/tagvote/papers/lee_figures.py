"""Lee's Figs. 3, 4, A-1 and A-2."""

from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tagvote.features.registry import label
from tagvote.methods.registry import LEE_METHODS
from tagvote.papers import drawing
from tagvote.papers.printed_values import LEE_KS, LEE_SCORES
from tagvote.papers.results import WorkflowResults, method_label

_KINDS = {"relevant": "relevant", "non_relevant": "non-relevant"}
_COMPARED = ("baseline", "visual")  # rank weights are on another scale, and not in the paper's


def lee_fig3(results: WorkflowResults) -> Figure:
    rows = list(product(results.truths, _KINDS))
    figure, grid = drawing.panels(len(rows), len(results.features) + 1, 2.7, 2.05)
    for (truth, kind), (*ours, paper) in zip(rows, grid, strict=True):
        for feature, axes in zip(results.features, ours, strict=True):
            means, spreads = (
                _sweep(results, "relevance", feature, _COMPARED, truth, f"{statistic}_{kind}")
                for statistic in ("mean", "sd")
            )
            _lines(axes, means.assign(spread=spreads["value"]))
            axes.set_title(f"{label(feature)}: {_KINDS[kind]}\n({truth})")
        printed = [
            (method_label(method), k, *values)
            for method in _COMPARED
            for k, values in zip(LEE_KS, LEE_SCORES[kind, method], strict=True)
        ]
        _lines(paper, pd.DataFrame(printed, columns=["method", "k", "value", "spread"]))
        paper.set(
            title=f"Paper, BoVW: {_KINDS[kind]}", facecolor="0.95", xticks=LEE_KS, xlim=(0, 3200)
        )
        ours[0].set_ylabel("Tag relevance")
    drawing.shared_legend(figure)
    return figure


def lee_fig4(results: WorkflowResults) -> Figure:
    figure, grid = drawing.panels(len(results.truths), len(results.features))
    for truth, row in zip(results.truths, grid, strict=True):
        before, frequency = (
            results.estimate("refinement", "none", method, 0, truth, "noise_level").value
            for method in ("random", "frequency")
        )
        for feature, axes in zip(results.features, row, strict=True):
            axes.sharey(row[0])
            methods = (*LEE_METHODS, "knn")
            _lines(axes, _sweep(results, "refinement", feature, methods, truth, "noise_level"))
            axes.axhline(frequency, color="black", linestyle="--", label="Tag frequency alone")
            axes.axhline(before, color=drawing.GREY, linestyle=":", label="Before refinement")
            axes.set_title(f"{label(feature)} ({truth})")
        row[0].set_ylabel("Noise level")
    drawing.shared_legend(figure)
    return figure


def _sweep(
    results: WorkflowResults,
    task: str,
    feature: str,
    methods: tuple[str, ...],
    truth: str,
    metric: str,
) -> pd.DataFrame:
    rows = [
        (method_label(method), k, results.estimate(task, feature, method, k, truth, metric).value)
        for method in methods
        for k in results.context["ks"]
    ]
    return pd.DataFrame(rows, columns=["method", "k", "value"])


def _lines(axes: Axes, sweep: pd.DataFrame) -> None:
    for method, line in sweep.groupby("method", sort=False):
        color, marker = drawing.METHOD_COLORS[method], drawing.METHOD_MARKERS[method]
        axes.plot(line["k"], line["value"], color=color, marker=marker, markersize=4, label=method)
        if "spread" in line:
            low, high = line["value"] - line["spread"], line["value"] + line["spread"]
            axes.fill_between(line["k"], low, high, color=color, alpha=0.12, linewidth=0)
    axes.set(xlabel="Neighbours, k", ylabel=None)


def _model_figure(results: WorkflowResults, relevant: bool) -> Figure:
    figure, grid = drawing.panels(2, len(results.features), 3.1, 2.4)
    at_zero = []
    for (feature, curves), found, scores in zip(
        results.frames("curves").items(), *grid, strict=True
    ):
        curve = curves[curves["relevant"] == relevant]
        if curve.empty:
            for axes in (found, scores):
                drawing.say(axes, "No judged tag is of this kind.")
            continue
        for axes, column, name, color, line in (
            (found, "ideal", "Model: ideal", drawing.GREEN, "-."),
            (found, "real", "Model: real", drawing.ORANGE, "--"),
            (found, "random", "Model: random", drawing.GREY, ":"),
            (found, "measured", "Measured", "black", "-"),
            (scores, "baseline", "Baseline, measured", drawing.BLUE, "-"),
            (scores, "baseline_model", "Baseline, model", drawing.BLUE, "--"),
            (scores, "visual", "Visual, measured", drawing.RED, "-"),
            (scores, "visual_model", "Visual, model", drawing.RED, "--"),
        ):
            axes.plot(curve["k"], curve[column], color=color, linestyle=line, label=name)
        title = f"{label(feature)} ({results.truths[0]}): k′ = {curve['turn'].iloc[0]:,}"
        found.set(title=title, xlabel=None, ylabel=None, yticks=np.linspace(0, 1, 5))
        scores.set(xlabel="Neighbours, k", ylabel=None)
        at_zero += [label(feature)] * int(curve["turn"].iloc[0] == 0)
    if at_zero and not relevant:
        results.remarks.append(
            f"A negative result: k′ fits to 0 with {', '.join(at_zero)}. The model has search "
            "avoid the photos of a wrong tag's concept up to k′. Measured, it finds them at least "
            "as fast as random order, so wrong tags win votes too and the model does not fit."
        )
    grid[0, 0].set_ylabel("Share of the concept's photos")
    grid[1, 0].set_ylabel("Tag relevance")
    drawing.shared_legend(figure)
    return figure


lee_fig_a1, lee_fig_a2 = (partial(_model_figure, relevant=kind) for kind in (True, False))
