"""Lee's experiments for any registered method, all under both owner rules."""

from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
import pandas as pd

from tagvote.collection.photos import Collection
from tagvote.evaluation import recommendation
from tagvote.evaluation.asking import ks_to_try, score_pairs
from tagvote.evaluation.estimates import Bootstrap, Estimates
from tagvote.evaluation.scores import evaluate_scores
from tagvote.methods.folksonomy import Folksonomy
from tagvote.methods.registry import AUTO, METHODS


def compare_methods(
    feature: str,
    folksonomy: Folksonomy,
    collection: Collection,
    judged: pd.DataFrame,
    test: np.ndarray,
    methods: Sequence[str],
    ks: Sequence[int],
    k: int,
    by_auto: Iterable[tuple[str, int, np.ndarray]],
    bootstrap: Bootstrap,
) -> Estimates:
    """`by_auto` has the scores that the verdicts' model gave, and those of its ablations."""
    tried = {name: ks_to_try(name, ks, k) for name in methods}
    others = {name: sizes for name, sizes in tried.items() if name != AUTO}
    scored = chain(by_auto, score_pairs(folksonomy, np.unique(judged["pair"]), others))
    estimates = evaluate_scores(feature, scored, judged, bootstrap, collection.owners)
    alike: dict[tuple[int, ...], list[str]] = {}  # which can share a search
    for name, sizes in tried.items():
        if METHODS[name].adds_tags and not METHODS[name].needs_tags:
            alike.setdefault(tuple(sizes), []).append(name)
    vectors, rules, threads = folksonomy.points.vectors, folksonomy.rules, folksonomy.threads
    for shared, names in alike.items():
        recommended = recommendation.recommend(
            vectors, collection.tags, test, rules, names, shared, bootstrap.seed, threads
        )
        estimates |= recommendation.evaluate_recommendations(
            feature, recommended, test, bootstrap, collection.owners
        )
    return estimates
