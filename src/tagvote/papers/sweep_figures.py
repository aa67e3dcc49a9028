"""The sweeps over k, voters, seeds and planted noise."""

from collections.abc import Callable

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from tagvote.evaluation import names
from tagvote.features.registry import label
from tagvote.papers import drawing
from tagvote.papers.results import WorkflowResults, method_label

_PANELS = {
    (names.REFINEMENT, "survey_miap"): "Refinement: MiAP",
    (names.REFINEMENT, "map"): "Refinement: MAP",
    (names.RETRIEVAL, "map"): "Retrieval: MAP",
}
_SPARE_COLORS = ("navy", drawing.ORANGE, "black", "saddlebrown", "teal", "deeppink", "olive")

# By task, feature, method, truth and metric: the value at each point of the sweep.
_Line = Callable[[str, str, str, str, str], dict[float, float]]


def sweep_k(results: WorkflowResults) -> Figure:
    def line(*measured: str) -> dict[float, float]:
        found = {k: estimate.value for k, estimate in results.at_each_k(*measured).items()}
        level = dict.fromkeys(results.context["ks"], *found.values()) if len(found) == 1 else {}
        return {**(level or found)}

    return _figure(results, line, "Neighbours, k")


def sweep_voters(results: WorkflowResults) -> Figure:
    return _figure(results, _tuned_along(results, "voters"), "Share of the voters", shares=True)


def sweep_seeds(results: WorkflowResults) -> Figure:
    figure = _figure(results, _tuned_along(results, "seed"), "Seed", joined=False)
    for axes in figure.axes:
        axes.set_xticks(results.context["sweeps"]["seed"])
    return figure


def sweep_noise(results: WorkflowResults) -> Figure:
    return _figure(results, _tuned_along(results, "noise"), "Tags moved", shares=True)


def _tuned_along(results: WorkflowResults, varied: str) -> _Line:
    def line(task: str, feature: str, method: str, truth: str, metric: str) -> dict[float, float]:
        return {
            x: results.tuned(task, names.swept(feature, varied, x), method, truth, metric)[1].value
            for x in results.context["sweeps"][varied]
        }

    return line


def _figure(
    results: WorkflowResults, line: _Line, varied: str, shares: bool = False, joined: bool = True
) -> Figure:
    figure, [row] = drawing.panels(1, len(_PANELS), 2.9, 2.4)
    feature, truth = results.features[0], min((key.truth for key in results.estimates), default="")
    for ((task, metric), title), axes in zip(_PANELS.items(), row, strict=True):
        if not truth:
            drawing.say(axes, "No concept is a tag often enough.")
            continue
        for place, method in enumerate([*results.context["swept_methods"], "random"]):
            name = method_label(method)
            color = drawing.METHOD_COLORS.get(name, _SPARE_COLORS[place % len(_SPARE_COLORS)])
            marker, dashes = drawing.METHOD_MARKERS.get(name, "D"), "-"
            source = names.on_leaderboard(feature, method)
            if method == "random":
                source, color, marker, dashes = ("none", method), drawing.GREY, "x", ":"
            points = line(names.survey_task(task), *source, truth, metric)
            drawn = {"color": color, "marker": marker, "linestyle": dashes if joined else ""}
            axes.plot(list(points), list(points.values()), label=name, markersize=4, **drawn)
        axes.set(title=title, xlabel=varied)
        if shares:
            axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    drawing.shared_legend(figure)
    results.remarks += [f"{label(feature)}; truth {truth}."] * bool(truth)
    return figure
