"""Whether `remove` has its promised precision at any size, on simulated vectors."""

from itertools import product

import numpy as np
import pandas as pd
from judges import QUALITY, quality
from measuring import CORES, report

from tagvote.collection.marks import NO_MARKS
from tagvote.collection.tags import TagIndex, tag_table, usual_spellings
from tagvote.features.grid import to_grid
from tagvote.methods.folksonomy import Folksonomy, Meanings
from tagvote.model.fitted import FittedModel
from tagvote.neighbors.points import Points
from tagvote.verdicts.names import Goal
from tagvote.verdicts.vocabulary import Vocabulary

WORDS, WIDTH, RATE = 20, 48, 0.15


def promise(data, sizes=(200, 2000, 20_000, 100_000)):
    rows = []
    for tags_each, meanings, size in product((1, 3), (True, False), sizes):
        vectors, table, axes = simulate(size, tags_each)
        found = quality(check(vectors, table, axes if meanings else None), table["wrong"])
        rows.append((tags_each, "yes" if meanings else "no", f"{size:,}", *found))
    report("Simulated, 15% wrong", ["Tags a photo", "Meanings", "Photos", *QUALITY], rows)

    rows = []
    for tags_each in (1, 3):
        vectors, table, axes = simulate(2000, tags_each, spare_words=5000)
        flood = tag_table(np.full(5000, 1999), [f"w{word:04}" for word in range(5000)])
        both = pd.concat([table[table["row"] < 1999], flood], ignore_index=True)
        before, after = (
            check(vectors, tags, axes)["verdict"][tags["row"] < 1999] for tags in (table, both)
        )
        counts = (before == "remove").sum(), (after == "remove").sum(), (before != after).sum()
        rows.append((tags_each, *counts))
    headings = ["Tags a photo", "Others' removals before", "After", "Verdicts that change"]
    report("Simulated: one of 2,000 photos gets 5,000 tags", headings, rows)


def simulate(photos, tags_each, spare_words=0, seed=0):
    """Each photo shows some things, a tenth of them faintly. Words differ in how well they show."""
    rng = np.random.default_rng(seed)
    axes = np.linalg.qr(rng.normal(size=(WIDTH, WIDTH)))[0][:WORDS]
    order = rng.random((photos, WORDS)).argsort(axis=1)
    shown, absent = order[:, :tags_each], order[:, tags_each : 2 * tags_each]
    plainness = rng.gamma(12, 1 / 12, shown.shape)
    plainness *= np.where(rng.random(shown.shape) < 0.1, rng.random(shown.shape), 1)
    plainness *= np.linspace(4, 10, WORDS)[shown]
    vectors = np.einsum("pt,ptd->pd", plainness, axes[shown]) + rng.normal(size=(photos, WIDTH))
    wrong = rng.random(shown.shape) < RATE
    words = [f"w{word:04}" for word in np.where(wrong, absent, shown).ravel()]
    table = tag_table(np.repeat(np.arange(photos), tags_each), words).assign(wrong=wrong.ravel())
    axes = np.vstack([axes, np.zeros((spare_words, WIDTH))])
    return vectors, table, 0.15 * (axes + rng.normal(0, 0.08, axes.shape))


def check(vectors, table, axes):
    index, meanings = TagIndex.from_table(table, len(vectors)), None
    if axes is not None:  # and no word is abstract
        meanings = Meanings(np.pad(axes[: len(index.words)], [(0, 0), (0, 1)]).astype("f4"))
    points = Points.of(to_grid(vectors))
    folksonomy = Folksonomy(points, index, wanted_k=20, threads=CORES, meanings=meanings)
    model = FittedModel(folksonomy, "auto", None, Vocabulary(usual_spellings(table)))
    return model.check(NO_MARKS, Goal()).table
