"""Verdicts on real photos whose clean labels were replaced at a known rate."""

import numpy as np
import pandas as pd
from judges import JUDGES, QUALITY, nus_sample, quality, tagged_mirflickr
from measuring import report

from tagvote.features.grid import unit_length

RATES = (0, 0.05, 0.1, 0.2)
KEYWORD_PHOTOS = 600


def planted(data):
    for title, (photos, labels, possible) in label_sets(data).items():
        noises = {f"{rate:.0%}": with_noise(labels, possible, rate) for rate in RATES}
        if labels["row"].is_unique:
            noises["30%, to the nearest class"] = confused(photos, labels, 0.3)
        rows = [
            (noise, name, *quality(judge(photos, noisy), noisy["wrong"]))
            for noise, noisy in noises.items()
            for name, judge in JUDGES.items()
        ]
        report(title, ["Noise", "Judge", *QUALITY], rows)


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
    for half, start in (("design", 0), ("held out", KEYWORD_PHOTOS)):
        rows = photos.table.index[start : start + KEYWORD_PHOTOS]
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


def confused(photos, labels, rate, seed=0):
    """As people err: always for the most similar class, and the more so as a photo resembles it."""
    vectors, tags = pd.DataFrame(unit_length(photos.vectors("siglip2"))), labels["tag"].to_numpy()
    centres = vectors.groupby(tags).mean() - vectors.mean()
    centres[:] = unit_length(centres.to_numpy())
    nearest = (centres @ centres.T - 2 * np.eye(len(centres))).idxmax()[tags].to_numpy()
    likeness = (vectors * centres.loc[nearest].to_numpy()).sum(axis=1).groupby(tags).rank(pct=True)
    wrong = np.random.default_rng(seed).random(len(tags)) < 2 * rate * likeness.to_numpy()
    return labels.assign(tag=np.where(wrong, nearest, tags), wrong=wrong)
