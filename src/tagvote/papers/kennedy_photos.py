"""Kennedy's galleries of mined pairs: Figs. 1 and 6."""

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure, SubFigure

from tagvote.collection.photos import Collection
from tagvote.features.registry import label
from tagvote.methods.reliable_pairs import rarest_first
from tagvote.papers import style
from tagvote.papers.gallery import shortened, show_photo
from tagvote.papers.printed_values import KENNEDY_CATEGORY_SHARES
from tagvote.papers.results import Results
from tagvote.papers.study import CATEGORIES, UNCATEGORIZED, rare_pairs, read_categories


def kennedy_fig1(results: Results) -> Figure:
    pairs = rarest_first(results.frame("pairs")).drop_duplicates("tag")
    figure = Figure((9, 6.2), layout="constrained")
    figure.suptitle(f"Neighbours by {label(results.context['feature'])}", fontsize=9)
    _gallery(figure.subfigures(3, 3, wspace=0.06).flat, results.collection, pairs)
    return figure


def kennedy_fig6(results: Results) -> Figure:
    paths = [*results.files["categories"], *results.context["categories"]["paths"]]
    pairs = rare_pairs(results.frame("pairs"), read_categories(paths))
    known = pairs[pairs["category"] != UNCATEGORIZED]
    shares = known["category"].value_counts(normalize=True).reindex(CATEGORIES, fill_value=0)
    pictured = list(KENNEDY_CATEGORY_SHARES) if results.about["side"] else []
    figure = Figure((9, 2.8 + 1.85 * len(pictured)), layout="constrained")
    heights = [2.5, *[1.85] * len(pictured)]
    top, *strips = figure.subfigures(len(heights), 1, height_ratios=heights, squeeze=False).flat
    bars = pd.DataFrame({"Ours": shares, "Paper (printed, approximate)": KENNEDY_CATEGORY_SHARES})
    bars = bars.reindex(CATEGORIES).reset_index(names="kind").melt("kind", var_name="source")
    axes = top.subplots()
    sns.barplot(bars, x="kind", y="value", hue="source", palette=[style.BLUE, "0.7"], ax=axes)
    title = f"{len(known):,} of the {len(pairs):,} pairs with a rare tag are categorised"
    axes.set(xlabel=None, ylabel="Share of pairs", title=title)
    axes.legend(title=None)
    for category, strip in zip(pictured, strips, strict=True):
        strip.supylabel(category, weight="bold")
        mine = known[known["category"] == category].drop_duplicates("tag")
        _gallery(strip.subfigures(1, 3, wspace=0.06).flat, results.collection, mine)
    return figure


def _gallery(places: np.flatiter, collection: Collection, pairs: pd.DataFrame) -> None:
    cells: list[SubFigure] = list(places)
    if pairs.empty:
        style.say(cells[0].subplots(), "No such pair was found.")
    for cell, pair in zip(cells, pairs.head(len(cells)).to_dict("records"), strict=False):
        for axes, row in zip(cell.subplots(1, 2), (pair["row"], pair["neighbor"]), strict=True):
            show_photo(axes, collection, row)
        spelling = shortened(collection.tags["spelling"].iloc[pair["pair"]], 26)
        detail = f"on {pair['tag_photos']:,} photos; distance {pair['distance']:.2f}"
        cell.suptitle(f"{spelling}\n{detail}", fontsize=8)
