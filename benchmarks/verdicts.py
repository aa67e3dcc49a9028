"""Verdicts on people's own tags."""

from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from judges import (
    JUDGES,
    QUALITY,
    cifar10n,
    cleanlab,
    judged_mirflickr,
    looking,
    nus_sample,
    ours,
    quality,
    tagged_mirflickr,
)
from measuring import report

import tagvote
from tagvote.evaluation.estimates import Bootstrap
from tagvote.evaluation.metrics import refinement_metrics

VERDICTS = ("keep", "review", "remove", "unknown")


def real_classes(data):
    photos, labels = cifar10n(data)
    for half, some in (("design", labels[:2500]), ("held out", labels[2500:])):
        rows = []
        for column in ("truth", "aggre", "random1", "worst"):
            tags, wrong = (
                pd.DataFrame({"row": some.index, "tag": some[column]}),
                some[column] != some["truth"],
            )
            for name, judge in JUDGES.items():
                found = quality(judge(photos[some.index], tags), wrong)
                rows.append((column, f"{wrong.mean():.0%}", name, *found))
        report(f"CIFAR-10N, {half}", ["Labels", "Wrong", "Judge", *QUALITY], rows)


def weak_classes(data):
    """The held-out half, without meanings. A random projection weakens SigLIP 2 by degrees."""
    photos, labels = cifar10n(data)
    some, rng, rows = labels[2500:], np.random.default_rng(0), []
    strong = photos[some.index].vectors("siglip2").astype(np.float32)
    strong -= strong.mean(axis=0)
    features = {"scd": photos[some.index].vectors("scd")}
    for width in (12, 32, 96):
        features[f"{width} columns"] = strong @ rng.normal(size=(strong.shape[1], width))
    features["all columns"] = strong
    for name, column in product(features, ("truth", "random1")):
        checked = tagvote.TagModel().fit(features[name], some[column].tolist()).check()
        rows.append((name, column, *quality(checked, some[column] != some["truth"])))
    report("CIFAR-10N with weaker features", ["Feature", "Labels", *QUALITY], rows)


def real_keywords(data):
    """One run on all tags. The design half is the photos in even rows."""
    photos, tags, _ = nus_sample(data)
    truth = pd.read_csv(data / "nus-sample/truth81.csv").melt("image", None, "tag", "shown")
    truth["row"], rows = pd.Index(photos.table["image"]).get_indexer(truth.pop("image")), []
    for name, judge in (JUDGES | {"cleanlab": partial(cleanlab, words=set(truth["tag"]))}).items():
        known = judge(photos, tags).merge(truth)
        halves = {"design": known["row"] % 2 == 0, "held out": known["row"] % 2 == 1}
        for half, some in [*((half, known[mine]) for half, mine in halves.items()), ("all", known)]:
            rows.append((half, name, *quality(some, some["shown"] == 0)))
    report("nus-sample against NUS-WIDE's truth", ["Half", "Judge", *QUALITY], sorted(rows))


def judged_keywords(data):
    photos, tags = judged_mirflickr(data)
    judges = JUDGES | {"tagvote, a second look at 250": partial(ours, looks=250)}
    rows = []
    for name, judge in judges.items():
        known = judge(photos, tags)[["row", "tag", "p_wrong", "verdict"]].merge(tags)
        rows.append((name, *quality(known, ~known["relevant"])))
    report("MIRFLICKR-500 against model-labelled truth", ["Judge", *QUALITY], rows)


def coverage(data):
    photos, tags, _ = nus_sample(data)
    rng, rows = np.random.default_rng(1), []
    for size in (len(photos.table), 300):
        chosen = np.sort(rng.permutation(photos.table.index)[:size])
        given = tags[tags["row"].isin(chosen)]
        tagged = given["row"].unique()
        moved = given["row"].map(dict(zip(tagged, rng.permutation(tagged), strict=True)))
        shuffled = given.assign(row=moved).sort_values("row", kind="stable")
        for name, pairs in (("as given", given), ("shuffled", shuffled)):
            for judge_name, judge in JUDGES.items():
                verdicts = judge(photos[chosen], pairs)["verdict"]
                rows.append(
                    (size, name, judge_name, *(f"{(verdicts == v).mean():.1%}" for v in VERDICTS))
                )
    report("nus-sample", ["Photos", "Tag lists", "Judge", *VERDICTS], rows)


def features(data):
    mirflickr(data, {"siglip2+dinov2": partial(ours, feature="siglip2+dinov2")})


def mirflickr(data, only=None):
    """Collections are runs of photo numbers, less the untagged. Their tags share one threshold."""
    photos, tags, truth = tagged_mirflickr(data)
    judged = truth.judged.query("truth == 'potential'")[["row", "tag", "relevant"]]
    concepts = sorted(judged["tag"].unique())
    halves = {"all": concepts, "design": concepts[::2], "held out": concepts[1::2]}
    judges = {"tagvote": ours, "cleanlab": partial(cleanlab, words=set(concepts))}
    judges["tagvote, by p_wrong after a second look"] = lambda *given: by_chance(looking(*given))
    judges["tagvote, vectors shuffled"] = lambda some, pairs: ours(shuffled_pixels(some), pairs)
    judges, caught, chances = only or judges, [], []
    for size, name in product((250, 1000, 25_000), judges):
        parts = (pairs for _, pairs in tags.groupby(tags["row"] // size))
        checked = pd.concat(judges[name](photos[pairs["row"].unique()], pairs) for pairs in parts)
        known = judged.merge(checked, on=["row", "tag"])
        removed = known[known["verdict"] == "remove"]
        caught.append(
            (
                size,
                name,
                *(caught_among(known[known["tag"].isin(half)]) for half in halves.values()),
                f"{(checked['verdict'] == 'remove').mean():.2%}",
                f"{(~removed['relevant']).sum()} of {len(removed)}",
            )
        )
        if name == "tagvote":
            chances.append(
                (size, *(miscalibration(known[known["tag"].isin(h)]) for h in halves.values()))
            )
    headings = [
        "Photos",
        "Judge",
        *halves,
        "`remove`, of all tags",
        "Judged removals that are wrong",
    ]
    report("MIRFLICKR: caught for 10% of the right tags", headings, caught)
    if chances:
        report("MIRFLICKR: mean gap of p_wrong over its deciles", ["Photos", *halves], chances)


def by_chance(checked):
    return checked.assign(score=-checked["p_wrong"].fillna(0))


def shuffled_pixels(photos):
    table = photos.table.sample(frac=1, random_state=0)
    return type(photos)(table.set_axis(photos.table.index))


def caught_among(known):
    columns = (known[name].to_numpy() for name in ("score", "relevant", "row"))
    found = refinement_metrics(*columns, Bootstrap(1000, 0))["caught"]
    return "{:.3f} [{:.2f}, {:.2f}]".format(found.value, *found.interval)


def miscalibration(known):
    known = known.dropna(subset="p_wrong")
    deciles = known.groupby(pd.qcut(known["p_wrong"].rank(method="first"), 10), observed=True)
    return float((deciles["p_wrong"].mean() - (1 - deciles["relevant"].mean())).abs().mean())
