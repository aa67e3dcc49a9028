"""Verdicts on real photos whose clean labels were replaced at a known rate."""

import numpy as np
import pandas as pd
from judges import JUDGES, nus_sample, ours, tagged_mirflickr
from measuring import report

RATES = (0, 0.05, 0.2, 0.4)
HEADINGS = [
    "Noise",
    "Judge",
    "`remove`, of all tags",
    "Its precision",
    "Wrong tags in it",
    "In a list as long as our `remove` and `review`",
    "A second cleaning removes",
]


def planted(data):
    for title, labels in label_sets(data).items():
        report(title, HEADINGS, [row for rate in RATES for row in compare(*labels, rate)])


def label_sets(data):
    """Each has photos, their clean labels, and all that they may show, which is never planted."""
    photos, _, categories = nus_sample(data)
    single = categories.drop_duplicates("row", keep=False)
    names, sets = sorted(single["tag"].unique()), {}
    for half, chosen in (("design", names[::2]), ("held out", names[1::2])):
        labels = single[single["tag"].isin(chosen)].sort_values("row")
        sets[f"15 classes of nus-sample, {half}"] = photos[labels["row"]], labels, categories
    photos, _, truth = tagged_mirflickr(data)
    salient, potential = (
        truth.concepts.query("truth == @name") for name in ("salient", "potential")
    )
    keywords = pd.concat([salient, potential[~potential["tag"].isin(salient["tag"])]])
    for half, start in (("design", 0), ("held out", 1500)):
        rows = photos.table.index[start : start + 1500]
        labels = keywords[keywords["row"].isin(rows)].sort_values(["row", "tag"])
        sets[f"MIRFLICKR's 24 concepts as keywords, {half}"] = photos[rows], labels, truth.concepts
    return sets


def with_noise(labels, possible, rate, seed=0):
    """A wrong label is drawn as often as it is used, among those that its photo cannot show."""
    rng, shares = np.random.default_rng(seed), labels["tag"].value_counts().sort_index()
    taken, noisy = (
        possible.groupby("row")["tag"].agg(set).to_dict(),
        labels[["row", "tag"]].reset_index(drop=True),
    )
    noisy["wrong"] = rng.random(len(noisy)) < rate
    for pair in np.flatnonzero(noisy["wrong"]):
        shown = taken[noisy.at[pair, "row"]]
        free = shares[~shares.index.isin(shown)]
        noisy.at[pair, "tag"] = word = rng.choice(free.index, p=free / free.sum())
        shown.add(word)
    return noisy


def compare(photos, labels, possible, rate, judges=JUDGES):
    noisy = with_noise(labels, possible, rate)
    wrong, length = noisy["wrong"].to_numpy(), 0
    for name, judge in judges.items():
        checked = judge(photos, noisy)
        removed = (checked["verdict"] == "remove").to_numpy()
        if judge is ours:
            listed = np.flatnonzero(checked["verdict"].isin(["remove", "review"]))
            length = len(listed)
        else:
            listed = np.argsort(checked["score"].to_numpy(), kind="stable")[:length]
        again = (
            (judge(photos, noisy[~removed])["verdict"] == "remove").sum() if removed.any() else 0
        )
        yield (
            f"{rate:.0%}",
            name,
            f"{removed.mean():.1%} ({removed.sum()})",
            f"{wrong[removed].mean():.2f}" if removed.any() and rate else "",
            f"{removed[wrong].mean():.0%}" if rate else "",
            f"{wrong[listed].sum()} of {wrong.sum()}, in {length}",
            f"{again / len(noisy):.1%}",
        )
