"""Lee's experiments on the collection's own tags, for any method, with his recommendation."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, product

import numpy as np
import pandas as pd

from tagvote.collection.photos import Collection
from tagvote.collection.tags import TagIndex
from tagvote.evaluation.estimates import Bootstrap, Estimates, Key
from tagvote.evaluation.metrics import evaluate_scores, owners_of
from tagvote.evaluation.names import OWNER_TAGS
from tagvote.evaluation.scoring import ks_to_try, score_pairs, searched_once
from tagvote.methods.folksonomy import Folksonomy, Queries
from tagvote.methods.registry import AUTO, METHODS
from tagvote.model.fitted import FittedModel

TOP = 5


def choose_test_photos(tags: TagIndex, count: int, seed: int) -> np.ndarray:
    """Sorted rows of `count` photos with at least five tags, but at most a tenth of all."""
    eligible = np.flatnonzero(np.diff(tags.starts) >= TOP)
    shuffled = np.random.default_rng(seed).permutation(eligible)
    return np.sort(shuffled[: min(count, tags.photos // 10)])


def recommend(
    everyone: Folksonomy,
    tags: pd.DataFrame,
    test: np.ndarray,
    methods: Sequence[str],
    ks: Sequence[int],
) -> pd.DataFrame:
    """`method`, `k`, `row`, `tag` and `right`, with the five most frequent tags as a method."""
    rest, rules = np.setdiff1d(everyone.points.rows, test), everyone.rules
    known = tags[tags["row"].isin(rest)]
    index = TagIndex.from_table(known.assign(row=np.searchsorted(rest, known["row"])), len(rest))
    frequent = index.words[np.argsort(-index.counts, kind="stable")[:TOP]]
    everywhere = pd.DataFrame({"row": test}).merge(pd.DataFrame({"tag": frequent}), how="cross")
    found = [everywhere.assign(method="frequency", k=0)]
    if len(test):
        points = everyone.points[rest].numbered_from(0)
        queries = everyone.points[test].numbered_from(len(rest))
        if rules.owners is not None:
            rules = replace(rules, owners=rules.owners[np.r_[rest, test]])
        table = searched_once(queries, points, max(ks), rules, everyone.threads)
        nothing = TagIndex.empty(index.words, len(test))
        for method, k in product(methods, ks):
            voters = Folksonomy(points, index, rules, k or None, everyone.seed, everyone.threads)
            asked = Queries(queries, nothing, nothing, voters.usable_k(unseen=True), table)
            best = FittedModel(voters, method).suggest(asked, TOP)
            found.append(best.assign(row=test[best["row"]], method=method, k=k))
    recommended = pd.concat(found)[["method", "k", "row", "tag"]]
    matched = recommended.merge(tags[["row", "tag"]], how="left", indicator="right")
    return matched.assign(right=matched["right"] == "both")


def evaluate_recommendations(
    feature: str,
    recommended: pd.DataFrame,
    test: np.ndarray,
    bootstrap: Bootstrap,
    owners: np.ndarray | None,
    concepts: pd.DataFrame | None = None,
) -> Estimates:
    """With `concepts`, the recommended tags that name one are also judged by the photo."""
    estimates = {}
    for (method, k), rows in recommended.groupby(["method", "k"]):
        right = rows.groupby("row")["right"].sum().reindex(test, fill_value=0)
        used = "none" if method == "frequency" else feature
        key = Key("recommendation", used, method, k, OWNER_TAGS, "p_at_5")
        estimates[key] = bootstrap.mean(right / TOP, owners_of(test, owners))
        clusters = owners_of(rows["row"].to_numpy(), owners)
        for truth, showing in () if concepts is None else concepts.groupby("truth"):
            named = rows["tag"].isin(showing["tag"])
            shown = rows.merge(showing, how="left", indicator=True)["_merge"] == "both"
            key = key._replace(truth=str(truth))
            estimates[key._replace(metric="shown")] = bootstrap.ratio(shown, named, clusters)
            estimates[key._replace(metric="concept_share")] = bootstrap.mean(named, clusters)
    return estimates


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
    """For the leaderboard. `by_auto` has the scores of the verdicts' model and its ablations."""
    tried = {name: ks_to_try(name, ks, k) for name in methods}
    others = {name: sizes for name, sizes in tried.items() if name != AUTO}
    scored = chain(by_auto, score_pairs(folksonomy, np.unique(judged["pair"]), others))
    estimates = evaluate_scores(feature, scored, judged, bootstrap, collection.owners)
    alike: dict[tuple[int, ...], list[str]] = {}  # which can share a search
    for name, sizes in tried.items():
        if METHODS[name].adds_tags and not METHODS[name].needs_tags:
            alike.setdefault(tuple(sizes), []).append(name)
    for shared, names in alike.items():
        found = recommend(folksonomy, collection.tags, test, names, shared)
        estimates |= evaluate_recommendations(feature, found, test, bootstrap, collection.owners)
    return estimates
