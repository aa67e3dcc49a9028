"""A worked example of voting: one photo, a few neighbours, and every number."""

from dataclasses import dataclass
from typing import cast

import numpy as np
import pandas as pd

from tagvote.collection.tags import TagIndex
from tagvote.methods.ballots import Ballots
from tagvote.methods.folksonomy import Folksonomy
from tagvote.methods.registry import LEE_METHODS, METHODS
from tagvote.methods.voting import Voting
from tagvote.neighbors.points import Block, Points
from tagvote.neighbors.search import search

NEIGHBORS = 8
_CANDIDATES = 200


@dataclass(frozen=True)
class Vote:
    pair: int
    judgement: str
    method: str
    weights: np.ndarray  # one per neighbour; zero where it lacks the tag
    score: float


@dataclass(frozen=True)
class Example:
    row: int
    neighbors: np.ndarray
    similarities: np.ndarray
    votes: list[Vote]


def worked_example(points: Points, tags: TagIndex, judged: pd.DataFrame, seed: int) -> Example:
    """Of some random photos, preferably with a right and a wrong tag, the one with most votes."""
    kinds = judged.groupby("row")["relevant"].nunique()
    pool = kinds.index[kinds == 2] if (kinds == 2).any() else np.unique(tags.rows)
    rows = np.sort(np.random.default_rng(seed).permutation(pool)[:_CANDIDATES])
    keys = np.vstack([block.keys() for block in search(points[rows], points, NEIGHBORS)])
    folksonomy = Folksonomy(points, tags)
    options = [
        Block(range(row, row + 1), keys[place : place + 1].copy).load()
        for place, row in enumerate(rows)
    ]
    ballots = max(map(Ballots.of(folksonomy, folksonomy.own), options), key=lambda b: len(b.pairs))
    neighbors, pairs, ranks = ballots.neighbors, ballots.pairs, ballots.ranks
    first = tags.pairs(neighbors.queries).start
    methods = {name: cast(Voting, METHODS[name].load()(folksonomy)) for name in LEE_METHODS}
    scores = [m.score_ballots(ballots, np.array([NEIGHBORS]), None) for m in methods.values()]
    relevant = dict(zip(judged["pair"] - first, judged["relevant"], strict=True))
    received = np.bincount(pairs, minlength=len(scores[0]))
    by_votes = sorted(range(len(received)), key=lambda pair: -received[pair])
    # The most voted tag of each kind: relevant, not relevant, and not judged.
    shown = sorted(
        {relevant.get(pair): pair for pair in reversed(by_votes)}.values(), key=by_votes.index
    )
    votes = []
    for pair in shown:
        judgement = {True: "relevant", False: "not relevant", None: "not judged"}[
            relevant.get(pair)
        ]
        carried = np.isin(np.arange(NEIGHBORS), ranks[pairs == pair])
        for method, score in zip(LEE_METHODS, scores, strict=True):
            weights = methods[method].weights(neighbors)
            votes.append(
                Vote(first + pair, judgement, method, weights.ravel() * carried, score[pair, 0])
            )
    real = neighbors.rows[0] >= 0
    return Example(
        neighbors.queries.start, neighbors.rows[0][real], neighbors.similarities[0], votes
    )
