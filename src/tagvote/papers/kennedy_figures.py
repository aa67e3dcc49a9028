"""Kennedy's Figs. 1 and 4 to 7, and precision against yield."""

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from tagvote.collection.photos import Collection
from tagvote.evaluation.kennedy import PairTruth, precision_by_query, under_rule
from tagvote.evaluation.names import QUERIES
from tagvote.features.registry import label
from tagvote.methods.reliable_pairs import rarest_first
from tagvote.neighbors.shards import query_rows
from tagvote.papers import drawing
from tagvote.papers.drawing import shortened, show_photo
from tagvote.papers.photos import public_pairs
from tagvote.papers.printed_values import KENNEDY_CATEGORY_SHARES
from tagvote.papers.results import WorkflowResults
from tagvote.papers.study import CATEGORIES, UNCATEGORIZED, rare_pairs, read_categories

_MOST_NAMED = 25
_FREQUENCY_EDGES = (1, 3, 10, 30, 100, 300, 1000, 3000, 10_000, 100_000, np.inf)


def kennedy_fig4(results: WorkflowResults) -> Figure:
    truths = {name: truth for name, truth in _judgements(results).items() if name != QUERIES}
    figure, grid = drawing.panels(len(truths), len(results.features), 3.3, 3.3)
    for (feature, pairs), column in zip(results.frames("all_pairs").items(), grid.T, strict=True):
        reliable = under_rule(pairs, "reliable")
        for (name, truth), axes in zip(truths.items(), column, strict=True):
            precision = precision_by_query(truth.counts(reliable, _searched(results)))
            if precision.empty:
                drawing.say(axes, f"{label(feature)}: no query has ten reliable photos.")
                continue
            (_named_queries if len(precision) <= _MOST_NAMED else _many_queries)(axes, precision)
            gain = "{user:.3f} → {reliable:.3f}".format(**precision.mean())
            axes.set_title(f"{label(feature)} ({name})\n{gain} over {len(precision)} queries")
    drawing.shared_legend(figure)
    return figure


def kennedy_yield(results: WorkflowResults) -> Figure:
    truths = _judgements(results)
    figure, grid = drawing.panels(len(truths), len(results.features), 3.2, 2.6)
    searched = _searched(results)
    for (feature, pairs), column in zip(results.frames("all_pairs").items(), grid.T, strict=True):
        rules = {"Any neighbour": (under_rule(pairs, "shared_tag"), drawing.BLUE)}
        if results.about["owners"]:
            rules["Different owners"] = (under_rule(pairs, "different_owners"), drawing.RED)
        for (name, truth), axes in zip(truths.items(), column, strict=True):
            axes.sharey(grid[list(truths).index(name), 0])
            for rule, (kept, color) in rules.items():
                curve = truth.precision_against_yield(kept, len(searched))
                curve = curve.iloc[:: -max(1, len(curve) // 500)].iloc[::-1]  # keeps its end
                axes.plot(curve["yield"], curve["precision"], color=color, label=rule)
            _mark_limits(axes, curve)
            everything = truth.items.loc[truth.items["row"].isin(searched), "relevant"].mean()
            axes.axhline(everything, color=drawing.GREY, linestyle=":", label="No confirmation")
            axes.set(title=f"{label(feature)} ({name})", xlim=(0, None), ylabel="Precision")
            axes.set_xlabel("Yield: photos with a match")
    drawing.shared_legend(figure)
    return figure


def _mark_limits(axes: Axes, curve: pd.DataFrame) -> None:
    """At even steps of the yield, so that the labels stay apart."""
    placed, step = -np.inf, 0.3 * axes.get_xlim()[1]
    for mark in curve.iloc[len(curve) // 10 :].to_dict("records"):
        if mark["yield"] >= placed + step:
            placed, text = mark["yield"], f"≤ {mark['distance']:.2f}"
            place = (placed, mark["precision"])
            axes.plot(*place, "o", color="black", markersize=3)
            box = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 1}
            axes.annotate(
                text, place, (0, 6), textcoords="offset points", size=7, ha="center", bbox=box
            )


def kennedy_fig5(results: WorkflowResults) -> Figure:
    counts = np.sort(results.collection.index.counts)[::-1]
    ranks = np.unique(np.geomspace(1, len(counts), 400).round().astype(int))
    figure, [[axes]] = drawing.panels(1, 1, height=3.2)
    sns.scatterplot(x=ranks, y=counts[ranks - 1], s=9, linewidth=0, label="Words", ax=axes)
    if len(ranks) > 2:
        slope, level = np.polyfit(np.log(ranks), np.log(counts[ranks - 1]), 1)
        fit = np.exp(level) * ranks**slope
        axes.plot(ranks, fit, "--", color=drawing.GREY, label=f"Power law, exponent {-slope:.2f}")
    about = results.about
    title = f"{about['words']:,} words; {about['tags'] / about['photos']:.1f} tags a photo"
    axes.set(title=title, xlabel="Rank", ylabel="Photos with the tag")
    drawing.plain_log_axis(axes, "x", "y")
    drawing.shared_legend(figure)
    return figure


def kennedy_fig7(results: WorkflowResults) -> Figure:
    tags = results.collection.index
    if results.files["study_tags"]:
        by_source = results.frame("study_tags").groupby("source")["photos"]
        players = f"{results.context['players'].capitalize()} players"
        names = {"players": players, "mined": "Photographers (mined)"}
        samples = {names[source]: photos.to_numpy() for source, photos in by_source}
    else:
        reliable = results.frame("pairs").query("reliable").drop_duplicates("pair")
        samples = {"Reliable tags": reliable["tag_photos"], "All tags": tags.counts[tags.ids]}
        results.remarks += _specificity(*samples.values())
    edges = [edge for edge in _FREQUENCY_EDGES if edge < tags.counts.max()]
    starts = [0, *(edge + 1 for edge in edges)]
    bins = [f"{start:,}–{edge:,}" for start, edge in zip(starts, edges, strict=False)]
    bins.append(f"{starts[-1]:,}+")
    shares = pd.DataFrame(index=pd.Index(bins, name="bin"))
    for name, photos in samples.items():
        counts = np.bincount(np.searchsorted(edges, photos), minlength=len(bins))
        shares[f"{name} ({len(photos):,})"] = counts / max(len(photos), 1)
    figure, [[axes]] = drawing.panels(1, 1, height=3.0)
    if shares.empty:
        drawing.say(axes, "Mining found no pair with a rare tag, so there was nothing to play.")
        return figure
    bars = shares.reset_index().melt("bin", var_name="source")
    sns.barplot(bars, x="bin", y="value", hue="source", ax=axes)
    axes.tick_params(axis="x", labelsize=7)
    axes.set(xlabel="Photos that carry the tag (specific on the left)", ylabel="Share of tags")
    drawing.shared_legend(figure)
    return figure


def _specificity(reliable: np.ndarray, every: np.ndarray) -> list[str]:
    if not len(reliable):
        return []
    ours, usual = np.median(reliable), np.median(every)
    text = f"The median reliable tag is on {ours:,.0f} photos, and the median tag on {usual:,.0f}."
    if ours > usual:
        text = (
            f"A negative result: mining favours common words. {text} A common word meets itself "
            "among the neighbours more easily. The paper compares rare mined tags with those of "
            "players, which this does not test."
        )
    return [text]


def _searched(results: WorkflowResults) -> np.ndarray:
    return query_rows(results.about["photos"], results.context["queries"], results.context["seed"])


def _judgements(results: WorkflowResults) -> dict[str, PairTruth]:
    tags = results.collection.tags
    return {name: PairTruth(results.truth, name, tags) for name in results.context["judged_by"]}


def _named_queries(axes: Axes, precision: pd.DataFrame) -> None:
    ordered = precision.sort_values("user", kind="stable")
    places = np.arange(len(ordered))
    axes.hlines(places, ordered["user"], ordered["reliable"], color="0.8", zorder=0)
    sns.scatterplot(x=ordered["user"].array, y=places, marker="s", label="User tags", ax=axes)
    sns.scatterplot(
        x=ordered["reliable"].array, y=places, color=drawing.RED, label="Reliable tags", ax=axes
    )
    axes.set_yticks(places, [shortened(query, 18) for query in ordered.index])
    axes.set(xlabel="Precision of ten photos", xlim=(0, 1.04))


def _many_queries(axes: Axes, precision: pd.DataFrame) -> None:
    axes.plot((0, 1), (0, 1), ":", color=drawing.GREY, label="No change")
    sns.scatterplot(
        precision, x="user", y="reliable", color=drawing.RED, s=14, label="A query", ax=axes
    )
    axes.set(xlabel="Precision of user tags", ylabel="Precision of reliable tags", aspect="equal")


def kennedy_fig1(results: WorkflowResults) -> Figure:
    pairs = rarest_first(results.frame("pairs"))
    figure = Figure((9, 6.2), layout="constrained")
    figure.suptitle(f"Neighbours by {label(results.context['feature'])}", fontsize=9)
    _gallery(figure.subfigures(3, 3, wspace=0.06).flat, results.collection, pairs)
    return figure


def kennedy_fig6(results: WorkflowResults) -> Figure:
    mined = results.frame("pairs")
    categories = read_categories(results.files["categories"], mined["tag"][mined["rare"]].unique())
    pairs = rare_pairs(results.collection, mined, categories)
    known = pairs[pairs["category"] != UNCATEGORIZED]
    shares = known["category"].value_counts(normalize=True).reindex(CATEGORIES, fill_value=0)
    pictured = list(KENNEDY_CATEGORY_SHARES) if results.about["side"] else []
    figure = Figure((9, 2.8 + 1.85 * len(pictured)), layout="constrained")
    heights = [2.5, *[1.85] * len(pictured)]
    top, *strips = figure.subfigures(len(heights), 1, height_ratios=heights, squeeze=False).flat
    bars = pd.DataFrame({"Ours": shares, "Paper (printed, approximate)": KENNEDY_CATEGORY_SHARES})
    bars = bars.reindex(CATEGORIES).reset_index(names="kind").melt("kind", var_name="source")
    axes = top.subplots()
    sns.barplot(bars, x="kind", y="value", hue="source", palette=[drawing.BLUE, "0.7"], ax=axes)
    title = f"{len(known):,} of the {len(pairs):,} pairs with a rare tag are categorised"
    axes.set(xlabel=None, ylabel="Share of pairs", title=title)
    axes.legend(title=None)
    for category, strip in zip(pictured, strips, strict=True):
        strip.supylabel(category, weight="bold")
        mine = known[known["category"] == category]
        _gallery(strip.subfigures(1, 3, wspace=0.06).flat, results.collection, mine)
    return figure


def _gallery(places: np.flatiter, collection: Collection, pairs: pd.DataFrame) -> None:
    """The first pair of each tag."""
    cells: list[SubFigure] = list(places)
    pairs = public_pairs(collection, pairs).drop_duplicates("tag")
    if pairs.empty:
        drawing.say(cells[0].subplots(), "There is no such pair to show.")
    for cell, pair in zip(cells, pairs.head(len(cells)).to_dict("records"), strict=False):
        for axes, row in zip(cell.subplots(1, 2), (pair["row"], pair["neighbor"]), strict=True):
            show_photo(axes, collection, row)
        spelling = shortened(collection.tags["spelling"].iloc[pair["pair"]], 26)
        detail = f"on {pair['tag_photos']:,} photos; distance {pair['distance']:.2f}"
        cell.suptitle(f"{spelling}\n{detail}", fontsize=8)
