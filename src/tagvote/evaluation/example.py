"""A worked example of voting: one photo, a few neighbours, and every number."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tagvote.collection.tags import TagIndex
from tagvote.neighbors.points import Block, Points
from tagvote.neighbors.search import search
from tagvote.relevance.methods import LEE_METHODS, METHODS
from tagvote.relevance.voting import Folksonomy, score_block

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
    neighbors = max(options, key=lambda option: len(folksonomy.votes_among(option)[0]))
    pairs, ranks = folksonomy.votes_among(neighbors)
    first = tags.pairs(neighbors.queries).start
    scores = score_block(folksonomy, neighbors, LEE_METHODS, [NEIGHBORS])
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
            weights = METHODS[method].weigh(neighbors.similarities, np.arange(1, NEIGHBORS + 1))
            votes.append(
                Vote(first + pair, judgement, method, weights.ravel() * carried, score[pair, 0])
            )
    real = neighbors.rows[0] >= 0
    return Example(
        neighbors.queries.start, neighbors.rows[0][real], neighbors.similarities[0], votes
    )
