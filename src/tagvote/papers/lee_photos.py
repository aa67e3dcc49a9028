"""Lee's figures with photos: the worked example (Figs. 1 and 2) and Fig. 5."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from tagvote.collection.tags import usual_spellings
from tagvote.features.registry import label
from tagvote.neighbors.points import Points
from tagvote.papers import style
from tagvote.papers.gallery import shortened, show_photo
from tagvote.papers.labels import method_label
from tagvote.papers.lee_example import NEIGHBORS, worked_example
from tagvote.papers.results import Results

_PHOTOS = 4


def lee_example(results: Results) -> Figure:
    collection, path = results.collection, results.files["vectors"][0]
    judged = results.truth.judged
    judged = judged[judged["truth"].isin(results.truths[:1])]
    points = Points.of(np.load(path, mmap_mode="r"))
    example = worked_example(points, collection.index, judged, results.context["seed"])
    lines = len(example.votes)
    figure = Figure((11, 2.0 + 0.27 * lines), layout="constrained")
    columns = NEIGHBORS + 3.4
    strip, table = figure.subplots(2, height_ratios=[1.3, 0.27 * (lines + 1)], sharex=True)
    strip.set_axis_off()
    strip.set_xlim(0, columns)
    for rank, row in enumerate([example.row, *example.neighbors]):
        left = rank + 1.04 if rank else 0.2
        axes = strip.inset_axes((left / columns, 0.05, 0.92 / columns, 0.75))
        show_photo(axes, collection, row)
        title = f"Seed ({label(Path(path).stem)})"
        if rank:
            title = f"Rank {rank}\nsim {example.similarities[rank - 1]:.2f}"
        axes.set_title(title, fontsize=8)
    table.set_ylim(lines - 0.4, -1.2)
    table.set_axis_off()
    table.text(columns - 0.02, -0.9, "votes − prior = score", ha="right", size=7, color=style.GREY)
    for line, vote in enumerate(example.votes):
        name = method_label(vote.method)
        color = style.METHOD_COLORS[name]
        if line == 0 or vote.pair != example.votes[line - 1].pair:
            table.axhline(line - 0.5, color="0.8", linewidth=0.6)
            spelling = shortened(collection.tags["spelling"].iloc[vote.pair], 13)
            table.text(0, line, spelling, va="center", weight="bold")
            table.text(0, line + 1, vote.judgement, va="center", color=style.GREY)
        table.text(1.3, line, name, va="center", color=color)
        for rank, weight in enumerate(vote.weights):
            text = f"{weight:.2f}" if weight else "·"
            table.text(rank + 2.5, line, text, ha="center", va="center", color=color)
        total = vote.weights.sum()
        sum_text = f"{total:.2f} − {total - vote.score:.2f} = {vote.score:.2f}"
        sum_text = sum_text.replace("− -", "+ ").replace("-", "−")
        table.text(columns - 0.02, line, sum_text, ha="right", va="center", color=color, size=8)
    return figure


def lee_fig5(results: Results) -> Figure:
    collection, k = results.collection, results.context["k"]
    recommended = results.frame("recommendations").query("k == @k")
    spellings = usual_spellings(collection.tags)
    rng = np.random.default_rng(results.context["seed"])
    rows = np.sort(rng.permutation(pd.unique(recommended["row"]))[:_PHOTOS])
    figure, grid = style.panels(3, _PHOTOS, 1.9, 1.35)
    for axes in grid.flat:
        axes.set_axis_off()
    if not len(rows):
        style.say(grid[1, 1], "No photo has five tags.")
    for row, (photo, *lists) in zip(rows, grid.T, strict=False):
        photo.set_axis_on()
        show_photo(photo, collection, row)
        for method, axes in zip(("baseline", "visual"), lists, strict=True):
            name = method_label(method)
            axes.text(0.15, 0.9, name, color=style.METHOD_COLORS[name], weight="bold")
            mine = recommended[(recommended["row"] == row) & (recommended["method"] == method)]
            for place, (tag, right) in enumerate(mine[["tag", "right"]].to_numpy()):
                text = shortened(spellings[tag], 18) + " ✓" * right
                axes.text(0.15, 0.72 - 0.16 * place, text, color="black" if right else style.GREY)
    figure.suptitle(f"{label(results.features[0])}, k = {k:,}", fontsize=9)
    return figure
