"""Lee's figures with photos: the worked example of voting (Figs. 1 and 2) and Fig. 5."""

from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tagvote.collection.tags import usual_spellings
from tagvote.features.registry import label
from tagvote.methods.ballots import Ballots
from tagvote.methods.folksonomy import Folksonomy
from tagvote.methods.registry import LEE_METHODS, METHODS
from tagvote.methods.voting import Voting
from tagvote.neighbors.points import NeighborBlock, Points
from tagvote.neighbors.search import search
from tagvote.papers import drawing
from tagvote.papers.drawing import shortened, show_photo
from tagvote.papers.photos import is_public
from tagvote.papers.results import WorkflowResults, method_label

_NEIGHBORS = 8
_COLUMNS = _NEIGHBORS + 3.4
_CANDIDATES = 200
_PHOTOS = 4
_JUDGEMENTS = {True: "relevant", False: "not relevant", None: "not judged"}


def lee_example(results: WorkflowResults) -> Figure:
    collection, path = results.collection, results.files["vectors"][0]
    judged, public = results.truth.judged, is_public(collection)
    judged = judged[judged["truth"].isin(results.truths[:1]) & public[judged["row"]]]
    if not public[collection.index.rows].any():
        figure, [[axes]] = drawing.panels(1, 1)
        drawing.say(axes, "Every tagged photo is private.")
        return figure
    if not public.all():
        results.remarks.append("Private photos are passed over, as neighbours too.")
    folksonomy = Folksonomy(Points.of(np.load(path, mmap_mode="r")), collection.index)
    ballots = _most_voted_photo(folksonomy, judged, public, results.context["seed"])
    neighbors = ballots.neighbors
    first = collection.index.pairs(neighbors.queries).start
    relevant = dict(zip(judged["pair"] - first, judged["relevant"], strict=True))
    received = np.bincount(ballots.pairs, minlength=len(ballots.words))
    by_votes = sorted(range(len(received)), key=lambda pair: -received[pair])
    best_of_each_kind = {relevant.get(pair): pair for pair in reversed(by_votes)}.values()

    lines = len(best_of_each_kind) * len(LEE_METHODS)
    figure = Figure((11, 2.0 + 0.27 * lines), layout="constrained")
    strip, table = figure.subplots(2, height_ratios=[1.3, 0.27 * (lines + 1)], sharex=True)
    strip.set_axis_off()
    strip.set_xlim(0, _COLUMNS)
    for rank, row in enumerate([neighbors.queries.start, *neighbors.rows[neighbors.rows >= 0]]):
        left = rank + 1.04 if rank else 0.2
        axes = strip.inset_axes((left / _COLUMNS, 0.05, 0.92 / _COLUMNS, 0.75))
        show_photo(axes, collection, row)
        title = f"Rank {rank}\nsim {neighbors.similarities[0, rank - 1]:.2f}"
        axes.set_title(title if rank else f"Seed ({label(Path(path).stem)})", fontsize=8)
    table.set_ylim(lines - 0.4, -1.2)
    table.set_axis_off()
    heading = "votes − prior = score"
    table.text(_COLUMNS - 0.02, -0.9, heading, ha="right", size=7, color=drawing.GREY)
    for place, pair in enumerate(sorted(best_of_each_kind, key=by_votes.index)):
        top = place * len(LEE_METHODS)
        table.axhline(top - 0.5, color="0.8", linewidth=0.6)
        spelling = shortened(collection.tags["spelling"].iloc[first + pair], 13)
        table.text(0, top, spelling, va="center", weight="bold")
        table.text(0, top + 1, _JUDGEMENTS[relevant.get(pair)], va="center", color=drawing.GREY)
        for line, method in enumerate(LEE_METHODS, top):
            _write_votes(table, line, method, folksonomy, ballots, pair)
    return figure


def _most_voted_photo(
    folksonomy: Folksonomy, judged: pd.DataFrame, public: np.ndarray, seed: int
) -> Ballots:
    """Of some random photos, preferably with a right and a wrong tag."""
    points, tagged = folksonomy.points, np.unique(folksonomy.tags.rows)
    kinds = judged.groupby("row")["relevant"].nunique()
    pool = kinds.index[kinds == 2] if (kinds == 2).any() else tagged[public[tagged]]
    rows = np.sort(np.random.default_rng(seed).permutation(pool)[:_CANDIDATES])
    voters = points if public.all() else points[np.flatnonzero(public)]  # which copies them
    keys = np.vstack([block.keys() for block in search(points[rows], voters, _NEIGHBORS)])
    options = (
        NeighborBlock(range(row, row + 1), keys[[n]].copy).load() for n, row in enumerate(rows)
    )
    return max(map(Ballots.of(folksonomy, folksonomy.own), options), key=lambda b: len(b.pairs))


def _write_votes(
    table: Axes, line: int, method: str, folksonomy: Folksonomy, ballots: Ballots, pair: int
) -> None:
    voting, name = cast(Voting, METHODS[method].load()(folksonomy)), method_label(method)
    carried = np.isin(np.arange(_NEIGHBORS), ballots.ranks[ballots.pairs == pair])
    weights = voting.weights(ballots.neighbors).ravel() * carried
    score = voting.score_ballots(ballots, np.array([_NEIGHBORS]), None)[pair, 0]
    color, total = drawing.METHOD_COLORS[name], weights.sum()
    table.text(1.3, line, name, va="center", color=color)
    for rank, weight in enumerate(weights):
        text = f"{weight:.2f}" if weight else "·"
        table.text(rank + 2.5, line, text, ha="center", va="center", color=color)
    text = f"{total:.2f} − {total - score:.2f} = {score:.2f}".replace("− -", "+ ").replace("-", "−")
    table.text(_COLUMNS - 0.02, line, text, ha="right", va="center", color=color, size=8)


def lee_fig5(results: WorkflowResults) -> Figure:
    collection, k = results.collection, results.context["k"]
    recommended, public = results.frame("recommendations"), is_public(collection)
    recommended = recommended[(recommended["k"] == k) & public[recommended["row"]]]
    spellings = usual_spellings(collection.tags[public[collection.tags["row"]]])
    rng = np.random.default_rng(results.context["seed"])
    rows = np.sort(rng.permutation(pd.unique(recommended["row"]))[:_PHOTOS])
    figure, grid = drawing.panels(3, _PHOTOS, 1.9, 1.35)
    for axes in grid.flat:
        axes.set_axis_off()
    if not len(rows):
        drawing.say(grid[1, 1], "No photo with five tags can be shown.")
    for row, (photo, *lists) in zip(rows, grid.T, strict=False):
        photo.set_axis_on()
        show_photo(photo, collection, row)
        for method, axes in zip(("baseline", "visual"), lists, strict=True):
            name = method_label(method)
            axes.text(0.15, 0.9, name, color=drawing.METHOD_COLORS[name], weight="bold")
            mine = recommended[(recommended["row"] == row) & (recommended["method"] == method)]
            for place, (tag, right) in enumerate(mine[["tag", "right"]].to_numpy()):
                text = shortened(spellings.get(tag, "(a private tag)"), 18) + " ✓" * right
                axes.text(0.15, 0.72 - 0.16 * place, text, color="black" if right else drawing.GREY)
    figure.suptitle(f"{label(results.features[0])}, k = {k:,}", fontsize=9)
    return figure
