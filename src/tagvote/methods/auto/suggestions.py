"""Suggestions by the auto method: the chance that someone would give a photo each word."""

from itertools import product

import numpy as np
import pandas as pd

from tagvote.methods.auto.assessment import VOTE_WEIGHTS
from tagvote.methods.auto.learner import Learner, candidate_ks
from tagvote.methods.auto.probe import Fit
from tagvote.methods.folksonomy import Queries
from tagvote.methods.scorer import Suggestions, best_columns, best_lacking
from tagvote.neighbors.points import NeighborBlock
from tagvote.neighbors.search import search
from tagvote.parallel import one_blas_thread, thread_map
from tagvote.progress import with_progress

_JUDGED_TOP = 5


@one_blas_thread
def choose_mix(learner: Learner, most_k: int) -> tuple[int, float]:
    """The k and the weight of votes by which most held-out user tags reach the top five."""
    if not len(learner.words) or not len(learner.sample):
        return most_k, 1.0
    points, threads = learner.folksonomy.points, learner.folksonomy.threads
    by_probe = learner.sample_predictions + learner.rates
    table = search(points[learner.sample], points, most_k, learner.folksonomy.rules)
    neighbors = np.vstack(list(thread_map(lambda block: block.load().rows, table, threads)))
    given = learner.labels[learner.sample].toarray() > 0

    def hits(k: int) -> list[int]:
        by_votes = learner.vote_shares(neighbors[:, :k])
        mixes = ((1 - weight) * by_probe + weight * by_votes for weight in VOTE_WEIGHTS)
        return [np.take_along_axis(given, best_columns(m, _JUDGED_TOP)[0], 1).sum() for m in mixes]

    ks = candidate_ks(most_k)[::-1]
    return list(product(ks, VOTE_WEIGHTS))[int(np.argmax(list(thread_map(hits, ks, threads))))]


def suggest(
    learner: Learner,
    fit: Fit,
    k: int,
    vote_weight: float,
    rare: pd.DataFrame | None,
    queries: Queries,
    top: int,
) -> Suggestions:
    """`rare` words are as `describe_by_meaning` gives them."""

    def suggest_block(block: NeighborBlock) -> Suggestions:
        part = queries[block.queries]
        chances = vote_weight * learner.vote_shares(block.load(k).rows)
        chances += (1 - vote_weight) * (fit(part.points) + learner.rates)
        if rare is None:
            return best_lacking(chances, learner.words, part, top)
        words = np.concatenate([learner.words, rare.index])
        return best_lacking(np.hstack([chances, _by_meaning(rare, part)]), words, part, top)

    table = queries.neighbors
    found = with_progress(thread_map(suggest_block, table, learner.folksonomy.threads), len(table))
    words, scores = zip(*found, strict=True)
    return np.vstack(words), np.vstack(scores)


def _by_meaning(rare: pd.DataFrame, queries: Queries) -> np.ndarray:
    """Queries × words: a word's chance where the photo fits it as well as its usual use does."""
    assert queries.meanings
    fits = queries.meanings.sides_of(queries.points) @ queries.meanings.vectors[rare.index].T
    least = ((rare["least_score"] - rare["offset"]) / rare["per_meaning"]).to_numpy(np.float32)
    return np.where(fits >= least, rare["chance"].to_numpy(np.float32), -np.inf)
