"""Lee's protocol, in which judges look at every tag: their agreement, and a page for more."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from tagvote.collection.photos import Collection
from tagvote.collection.source import MODEL_LABELLED
from tagvote.formats.pages import render
from tagvote.papers.photos import jpeg_address, pixels_of
from tagvote.papers.printed_values import LEE_NOISE
from tagvote.papers.results import WorkflowResults
from tagvote.papers.tables import Row, Table


def agreement(first: pd.Series, second: pd.Series) -> Row:
    """Of two judges' answers, on the tags that both have. Kappa is Cohen's."""
    ones, others = (part.to_numpy(bool) for part in first.align(second, join="inner"))
    if not len(ones):
        return {"tags": 0}
    same, yes, other_yes = (ones == others).mean(), ones.mean(), others.mean()
    chance = yes * other_yes + (1 - yes) * (1 - other_yes)
    return {
        "tags": len(ones),
        "first_relevant": yes,
        "second_relevant": other_yes,
        "agreement": same,
        "kappa": (same - chance) / (1 - chance) if chance < 1 else np.nan,
    }


def lee_judges(results: WorkflowResults) -> Table:
    truths = dict(iter(results.truth.judged.set_index("pair").groupby("truth")))
    sample = truths.pop(MODEL_LABELLED)
    answers = sample["answers"].str
    judges = {f"Judge {n + 1}": answers[n] == "1" for n in range(answers.len().max())}
    rows = [
        {"first": a, "second": b} | agreement(judges[a], judges[b])
        for a, b in combinations(judges, 2)
    ]
    rows += [
        {"first": "Their majority", "second": name} | agreement(sample["relevant"], of["relevant"])
        for name, of in truths.items()
    ]
    shown = {
        "first": "First",
        "second": "Second",
        "tags": "Tags that both judged:,",
        "first_relevant": "Relevant to the first:.1%",
        "second_relevant": "To the second:.1%",
        "agreement": "Agreement:.1%",
        "kappa": "Cohen's kappa:.2f",
    }
    note = (
        f"{len(sample):,} tags of {sample['row'].nunique()} photos are judged, and the majority "
        f"finds {1 - sample['relevant'].mean():.1%} non-relevant. The paper prints {LEE_NOISE:.1%}."
    )
    return Table(rows, shown, (note,))


def judging_page(collection: Collection, judged: pd.DataFrame) -> str:
    """The tags that models judged, without their answers or any score."""
    sample = judged[judged["truth"] == MODEL_LABELLED]
    photos = [
        {
            **collection.photos.loc[row, ["image", "credit"]],
            "address": jpeg_address(pixels_of(collection, row, 400)),
            "tags": list(tags),
        }
        for row, tags in sample.groupby("row")["tag"]
    ]
    template = Path(__file__).parent / "templates/judges_page.html"
    return render(template, photos=photos, caveat=collection.about["caveat"])
