"""Exact top-k search by cosine similarity, tile by tile."""

import threading
from collections.abc import Sequence
from functools import partial

import numpy as np

from tagvote.features.products import grid_products
from tagvote.neighbors import keys as key_loops
from tagvote.neighbors.points import NO_RULES, NeighborBlock, OwnerRules, Points, Table, block_size
from tagvote.parallel import blocks, thread_map
from tagvote.progress import with_progress

DEFAULT_MEMORY_MB = 1024
_TILE = 1008  # photos a side. Rows of 1,024 would all fall on the same places of the cache
_SAMPLE = 768  # photos from which cutoffs are guessed
_LAST_ROW = 2**31 - 1
_SAFETY = 3  # standard deviations, so that about one guess in 500 is too high


def search(
    queries: Points,
    database: Points,
    k: int,
    rules: OwnerRules = NO_RULES,
    threads: int = 1,
    memory_mb: int = DEFAULT_MEMORY_MB,
) -> Table:
    """The k nearest voters of each query. `memory_mb` bounds the candidates held at a time."""
    keys_that_fit = memory_mb * 2**20 // 8
    roomy, tight = (k + spare + key_loops.STRIDE for spare in (k, k // 4))
    if queries is database and (capacity := min(roomy, keys_that_fit // len(queries))) >= tight:
        return _search_self(database, k, capacity, rules, threads)

    def search_block(block: range) -> np.ndarray:
        candidates = _Candidates(queries[block], k, roomy, rules)
        candidates.offer_all(database)
        return candidates.best()

    size = min(_TILE, max(1, keys_that_fit // (4 * threads * roomy)))
    return [
        NeighborBlock(block, partial(search_block, block)) for block in blocks(len(queries), size)
    ]


def _search_self(points: Points, k: int, capacity: int, rules: OwnerRules, threads: int) -> Table:
    """Similarity is symmetric, so each tile serves its rows and its columns: half the products."""
    parts = blocks(len(points), _TILE)
    candidates = [_Candidates(points[part], k, capacity, rules) for part in parts]
    if guesses := _worth_guessing(len(points), k, rules):
        sample = points[np.sort(np.random.default_rng(0).choice(len(points), _SAMPLE, False))]
        list(thread_map(lambda c: c.guess_cutoffs(sample, k / len(points)), candidates, threads))

    def share_tile(pair: tuple[_Candidates, _Candidates]) -> None:
        first, second = pair
        products = _products(first.queries, second.queries)
        first.offer(products, second.queries)
        if first is not second:
            second.offer(np.ascontiguousarray(products.T), first.queries)

    # Along the diagonals, so that threads seldom wait for the same candidates.
    pairs = (
        p for gap in range(len(parts)) for p in zip(candidates, candidates[gap:], strict=False)
    )
    tiles = len(parts) * (len(parts) + 1) // 2
    for _ in with_progress(thread_map(share_tile, pairs, threads), tiles):
        pass
    if guesses:
        list(thread_map(lambda found: found.make_up_for_guesses(points), candidates, threads))
    return [
        NeighborBlock(
            part[block.start : block.stop], partial(found.best, slice(block.start, block.stop))
        )
        for part, found in zip(parts, candidates, strict=True)
        for block in blocks(len(part), block_size(k))
    ]


def _worth_guessing(photos: int, k: int, rules: OwnerRules) -> bool:
    """A sample costs its products, and cannot tell how deep k different owners lie."""
    return k >= _SAMPLE and photos >= max(3 * k, 8 * _SAMPLE) and not len(rules.thinned_by)


def merge(tables: Sequence[np.ndarray], k: int, rules: OwnerRules = NO_RULES) -> np.ndarray:
    """Reduce the keys that the same queries found in different parts of the database."""
    keys = np.sort(np.hstack(tables))
    return _sorted_best(keys, (keys != key_loops.EMPTY).sum(axis=1), k, rules)


def _sorted_best(keys: np.ndarray, counts: np.ndarray, k: int, rules: OwnerRules) -> np.ndarray:
    best = key_loops.best_keys(keys, counts, k, rules.thinned_by, rules.scratch())
    best.sort()
    return best


def _products(queries: Points, database: Points) -> np.ndarray:
    return grid_products(queries.vectors, database.vectors)


class _Candidates:
    """The best keys so far for a block of queries."""

    def __init__(self, queries: Points, k: int, capacity: int, rules: OwnerRules) -> None:
        self.queries = queries
        self._k = k
        self._rules = rules
        self._kept = np.empty((len(queries), capacity), np.int64)
        self._counts = np.zeros(len(queries), np.int64)
        self._cutoffs = np.full(len(queries), key_loops.EMPTY)
        self._lock = threading.Lock()

    def offer(self, products: np.ndarray, database: Points) -> None:
        queries, rules = self.queries, self._rules
        with self._lock:
            key_loops.collect(
                products,
                queries.norms,
                rules.groups(queries.rows),
                database.norms,
                rules.groups(database.rows),
                database.rows,
                self._k,
                rules.thinned_by,
                rules.scratch(),
                self._kept,
                self._counts,
                self._cutoffs,
            )

    def offer_all(self, database: Points) -> None:
        for tile in blocks(len(database), 2 * _TILE):
            part = database[tile]
            self.offer(_products(self.queries, part), part)

    def guess_cutoffs(self, sample: Points, share: float) -> None:
        """Start from what a little over that share of the sample reach, and spare the thinning."""
        expected = share * len(sample)
        place = len(sample) - 1 - int(expected + _SAFETY * (expected * (1 - share)) ** 0.5)
        scaled = _products(self.queries, sample) / np.maximum(sample.norms, 1).astype(np.float32)
        groups = self._rules.groups
        scaled[groups(self.queries.rows)[:, None] == groups(sample.rows)] = -np.inf
        scaled[:, sample.norms == 0] = -np.inf
        scaled.partition(place)
        least = scaled[:, place] / np.maximum(self.queries.norms, 1) - 1e-6  # lets ties in
        self._cutoffs[:] = [key_loops.pack(similarity, _LAST_ROW) for similarity in least]

    def make_up_for_guesses(self, database: Points) -> None:
        """Search again wherever fewer than k beat the guess. So no result depends on one."""
        if len(short := np.flatnonzero((self._counts < self._k) & (self.queries.norms > 0))):
            again = _Candidates(self.queries[short], self._k, self._kept.shape[1], self._rules)
            again.offer_all(database)
            self._kept[short], self._counts[short] = again._kept, again._counts

    def best(self, part: slice = slice(None)) -> np.ndarray:
        return _sorted_best(self._kept[part], self._counts[part], self._k, self._rules)
