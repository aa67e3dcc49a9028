"""Asking any registered method for just the scores that an experiment needs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from tagvote.collection.tags import TagIndex
from tagvote.errors import InputError
from tagvote.methods.folksonomy import Folksonomy, Queries
from tagvote.methods.registry import METHODS, K
from tagvote.neighbors.points import NeighborBlock, OwnerRules, Points, Table, block_size
from tagvote.neighbors.search import search
from tagvote.parallel import blocks, thread_map


def searched_once(
    queries: Points, database: Points, k: int, rules: OwnerRules, threads: int
) -> Callable[[], Table]:
    """Searches on the first call, and keeps the result for every method and k."""

    @cache
    def table() -> Table:
        depth = min(max(k, 1), len(database))
        lazy = search(queries, database, depth, rules, threads)
        keys = np.vstack(list(thread_map(lambda block: block.keys(), lazy, threads)))
        parts = blocks(len(keys), block_size(depth))
        return [NeighborBlock(part, keys[part.start : part.stop].view) for part in parts]

    return table


def ks_to_try(name: str, ks: Sequence[int], k: int) -> list[int]:
    """Every k of the sweep, unless the method finds its own within `k`, is slow, or has none."""
    method = METHODS[name]
    if method.k is K.UNUSED:
        return [0]
    return list(ks) if method.k is K.GIVEN and not method.slow else [k]


def scores_of(name: str, voters: Folksonomy, k: int, queries: Queries, unseen: bool) -> np.ndarray:
    scorer = METHODS[name].load()(replace(voters, wanted_k=k or None))
    asked = replace(queries, k=scorer.folksonomy.usable_k(unseen))
    scores = np.asarray(scorer.score(asked), float)
    if scores.shape != queries.asked.ids.shape or not np.isfinite(scores).all():
        raise InputError(
            f"The method {name} must give {len(queries.asked.ids):,} finite scores, one for each "
            f"asked pair. It gave the shape {scores.shape}, with "
            f"{np.count_nonzero(~np.isfinite(scores)):,} that are not finite."
        )
    return scores


def score_pairs(
    folksonomy: Folksonomy, pairs: np.ndarray, ks_by_method: dict[str, list[int]]
) -> Iterator[tuple[str, int, np.ndarray]]:
    """A method, a k, and scores of the fitted tags: NaN but for the sorted, distinct `pairs`."""
    if not len(pairs) or not ks_by_method:
        return
    tags, rows = folksonomy.tags, np.unique(folksonomy.tags.rows[pairs])

    def of_those_photos(chosen: np.ndarray) -> TagIndex:
        starts = np.r_[np.searchsorted(tags.rows[chosen], rows), len(chosen)]
        return TagIndex(starts, tags.ids[chosen], tags.words)

    points, depth = folksonomy.points[rows], max(map(max, ks_by_method.values()))
    find = searched_once(points, folksonomy.points, depth, folksonomy.rules, folksonomy.threads)
    carried = of_those_photos(np.flatnonzero(np.isin(tags.rows, rows)))
    queries = Queries(points, carried, of_those_photos(pairs), depth, find)
    for name, ks in ks_by_method.items():
        for k in ks:
            scores = np.full(len(tags.ids), np.nan)
            scores[pairs] = scores_of(name, folksonomy, k, queries, unseen=False)
            yield name, k, scores
