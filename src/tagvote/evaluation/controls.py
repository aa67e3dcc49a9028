"""The papers' experiments on shuffled vectors, where a feature can tell nothing about a photo."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from tagvote.collection.photos import Collection
from tagvote.collection.tags import TagIndex
from tagvote.collection.truth import GroundTruth
from tagvote.evaluation.estimates import Bootstrap, Estimate, Estimates
from tagvote.evaluation.kennedy import Mined, PairTruth, evaluate_pairs
from tagvote.evaluation.lee import evaluate_recommendations, recommend
from tagvote.evaluation.metrics import evaluate_scores
from tagvote.evaluation.names import SHUFFLED, SHUFFLED_WITHIN, controlled
from tagvote.evaluation.scoring import score_pairs
from tagvote.methods.folksonomy import Folksonomy
from tagvote.methods.registry import LEE_METHODS
from tagvote.methods.reliable_pairs import by_different_owners, shared_tags
from tagvote.neighbors.points import Table
from tagvote.neighbors.shards import query_rows

_RULES = ("shared_tag", "different_owners", "reliable")  # which the claims are about
_RECOMMENDATION_SHUFFLES = 5
_STREAM = 1  # keeps a shuffle apart from the other draws under the same seed


def lee_on_shuffled(
    feature: str,
    folksonomy: Folksonomy,
    collection: Collection,
    judged: pd.DataFrame,
    test: np.ndarray,
    ks: list[int],
    bootstrap: Bootstrap,
) -> Estimates:
    """Scores take one shuffle: its luck differs between concepts, so their intervals include it.

    In recommendation a shuffle's luck is shared by all photos that have the same neighbours, so
    the resamples take turns among several.
    """
    name, owners, seed = controlled(feature), collection.owners, bootstrap.seed
    runs: list[Estimates] = []
    for order in _shuffles(np.zeros(len(collection)), _RECOMMENDATION_SHUFFLES, seed):
        shuffled = replace(folksonomy, points=folksonomy.points[order].numbered_from(0))
        if not runs:
            pairs = np.unique(judged["pair"])
            scored = score_pairs(shuffled, pairs, dict.fromkeys(LEE_METHODS, ks))
            estimates = evaluate_scores(name, scored, judged, bootstrap, owners)
        found = recommend(shuffled, collection.tags, test, LEE_METHODS, ks)
        runs.append(evaluate_recommendations(name, found[found["k"] > 0], test, bootstrap, owners))
    for key in runs[0]:
        values = np.array([run[key].values for run in runs])
        turns = np.arange(1, values.shape[1])
        estimates[key] = Estimate(np.r_[values[:, 0].mean(), values[turns % len(runs), turns]])
    return estimates


def kennedy_on_shuffled(
    feature: str,
    collection: Collection,
    table: Table,
    truth: GroundTruth,
    truths: list[str],
    bootstrap: Bootstrap,
    *,
    neighbors: int,
    queries: int | None,
    max_distance: float | None,
    shuffles: int,
) -> Estimates:
    """Shuffling within each query keeps what tells queries apart, and nothing else."""
    searched = query_rows(len(collection), queries, bootstrap.seed)
    judgements = {name: PairTruth(truth, name, collection.tags) for name in truths}
    controls = {SHUFFLED: np.zeros(len(collection), np.int64)}
    if len(truth.queries):
        controls[SHUFFLED_WITHIN] = _query_groups(truth.queries, len(collection))
    estimates: Estimates = {}
    for control, groups in controls.items():
        runs = (
            mine_shuffled(collection, photos, searched, table, neighbors, max_distance)
            for photos in _shuffles(groups, shuffles, bootstrap.seed)
        )
        name = controlled(feature, control)
        estimates |= evaluate_pairs(
            name, runs, collection, neighbors, judgements, bootstrap, _RULES
        )
    return estimates


def _shuffles(groups: np.ndarray, count: int, seed: int) -> Iterator[np.ndarray]:
    """Each gives every vector a photo of its own group."""
    rng = np.random.default_rng([seed, _STREAM])
    places = np.argsort(groups, kind="stable")
    for _ in range(count):
        photos = np.empty(len(groups), np.int64)
        photos[places] = np.lexsort((rng.random(len(groups)), groups))
        yield photos


def _query_groups(queries: pd.DataFrame, photos: int) -> np.ndarray:
    """Each photo's first query as a number, or -1."""
    first, groups = queries.drop_duplicates("row"), np.full(photos, -1)
    groups[first["row"]] = pd.factorize(first["query"], sort=True)[0]
    return groups


def mine_shuffled(
    collection: Collection,
    photos: np.ndarray,
    queries: np.ndarray,
    table: Table,
    k: int,
    max_distance: float | None,
) -> Mined:
    """The pairs if vector i were that of `photos[i]`. The search need not be repeated for that."""
    tags = collection.index
    sizes = np.diff(tags.starts)[photos]
    starts = np.r_[0, np.cumsum(sizes)]
    moved = np.arange(starts[-1]) + np.repeat(tags.starts[photos] - starts[:-1], sizes)
    found = shared_tags(TagIndex(starts, tags.ids[moved], tags.words), queries, table, k)
    pairs = found.assign(
        row=photos[found["row"]], neighbor=photos[found["neighbor"]], pair=moved[found["pair"]]
    )
    near = pairs["distance"] <= (np.inf if max_distance is None else max_distance)
    others = by_different_owners(pairs, collection.owners)
    return pairs.assign(near=near, different_owners=others, reliable=near & others), photos[queries]
