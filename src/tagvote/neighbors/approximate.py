"""Approximate search: faiss proposes candidates, and exact similarities rank them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import faiss
import numpy as np

from tagvote.compiled import kernel
from tagvote.neighbors import keys as key_loops
from tagvote.neighbors.points import NeighborBlock, OwnerRules, Points, Table
from tagvote.neighbors.search import merge, search
from tagvote.parallel import blocks, thread_map

_SAMPLE = 500
_BLOCK = 2048
_MARGIN = 0.01  # tuning aims above the target, because it sees only a sample
_CODES_PER_CANDIDATE = 150  # that faiss scans in the time it takes to keep and rank one candidate

_Setting = tuple[int, int]  # lists probed, and candidates ranked exactly


@dataclass(frozen=True)
class Recall:
    """The share of the exact neighbours found, on queries that tuning did not see."""

    value: float
    queries: int
    lists: int
    probes: int
    candidates: int


def search_approximately(
    queries: Points,
    database: Points,
    k: int,
    rules: OwnerRules,
    target_recall: float,
    seed: int,
    threads: int,
) -> tuple[Table, Recall]:
    """Search ever more widely until a sample of the photos reaches `target_recall`."""
    rng = np.random.default_rng(seed)
    index = _Index(database, k, rules, rng, threads)
    chosen = rng.permutation(len(database))[: 2 * _SAMPLE]  # the queries may be too few
    tuning, measuring = (database[half] for half in np.array_split(chosen, 2))

    def exact_keys(sample: Points) -> np.ndarray:
        return np.vstack([block.keys() for block in search(sample, database, k, rules)])

    wanted, held_back = thread_map(exact_keys, (tuning, measuring), threads)
    probes, candidates = _cheapest_setting(
        lambda *setting: _recall(index.keys(tuning, *setting), wanted),
        min(target_recall + _MARGIN, 1),
        least=(1, min(2 * k + 1, len(database))),
        most=(index.lists, len(database)),
    )
    measured = _recall(index.keys(measuring, probes, candidates), held_back)
    table = [
        NeighborBlock(block, partial(index.keys, queries[block], probes, candidates))
        for block in blocks(len(queries), max(1, min(_BLOCK, 2**22 // candidates)))
    ]
    return table, Recall(measured, len(measuring), index.lists, probes, candidates)


def _cheapest_setting(
    recall_at: Callable[[int, int], float], target: float, least: _Setting, most: _Setting
) -> _Setting:
    """Raise the probes or the candidates by half, whichever buys more recall for its cost."""
    lists, photos = most
    setting, recall = least, recall_at(*least)
    while recall < target and setting != most:
        probes, candidates = setting
        more_probes = min((probes + 1) // 2, lists - probes)
        more_candidates = min((candidates + 1) // 2, photos - candidates)
        costs = {
            (probes + more_probes, candidates): more_probes * photos / lists,
            (probes, candidates + more_candidates): more_candidates * _CODES_PER_CANDIDATE,
        }
        recalls = {wider: recall_at(*wider) for wider, cost in costs.items() if cost}
        _, setting = max(((recalls[wider] - recall) / costs[wider], wider) for wider in recalls)
        recall = recalls[setting]
    return setting


def _recall(found: np.ndarray, exact: np.ndarray) -> float:
    real = exact != key_loops.EMPTY
    hits = sum(np.isin(e[r], f).sum() for f, e, r in zip(found, exact, real, strict=True))
    return float(hits / real.sum()) if real.any() else 1.0


@contextmanager
def _faiss_threads(count: int) -> Iterator[None]:
    before = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(count)
    try:
        yield
    finally:
        faiss.omp_set_num_threads(before)


class _Index:
    """An inverted file of 4-bit product codes: a quarter of a byte per dimension.

    The codes are of the vectors, not of their residuals, so one lookup table serves all of a
    query's lists. That takes more candidates, and a third of the time.
    """

    def __init__(
        self, database: Points, k: int, rules: OwnerRules, rng: np.random.Generator, threads: int
    ) -> None:
        self._database, self._k, self._rules = database, k, rules
        self.lists = max(1, min(round(2 * len(database) ** 0.5), len(database) // 40))
        sample = _unit_of_even_width(database[rng.permutation(len(database))[: 64 * self.lists]])
        width = sample.shape[1]
        self._faiss = faiss.index_factory(width, f"IVF{self.lists},PQ{width // 2}x4fs")
        # A zero vector is nearer than any photo with a cosine below a half, and would crowd it out.
        nonzero = np.flatnonzero(database.norms > 0)
        with _faiss_threads(threads):
            self._faiss.train(sample)
            for block in blocks(len(nonzero), 65536):
                places = nonzero[block.start : block.stop]
                self._faiss.add_with_ids(_unit_of_even_width(database[places]), places)

    @_faiss_threads(1)  # blocks are spread over threads instead
    def keys(self, queries: Points, probes: int, candidates: int) -> np.ndarray:
        options = faiss.SearchParametersIVF()
        options.nprobe = probes
        _, places = self._faiss.search(_unit_of_even_width(queries), candidates, params=options)
        database, rules = self._database, self._rules
        keys = _exact_keys(
            places, queries.vectors, queries.norms, database.vectors, database.norms, database.rows
        )
        own = rules.groups(database.rows[places]) == rules.groups(queries.rows)[:, None]
        keys[own] = key_loops.EMPTY
        return merge([keys], self._k, rules)


def _unit_of_even_width(points: Points) -> np.ndarray:
    return np.pad(points.unit(np.float32), ((0, 0), (0, points.vectors.shape[1] % 2)))


@kernel
def _exact_keys(
    places: np.ndarray,
    queries: np.ndarray,
    query_norms: np.ndarray,
    vectors: np.ndarray,
    norms: np.ndarray,
    rows: np.ndarray,
) -> np.ndarray:
    keys = np.full(places.shape, key_loops.EMPTY)
    for query in range(len(places)):
        for rank, place in enumerate(places[query]):
            # faiss pads a short list with -1, which as an index would mean the last photo.
            if place >= 0 and query_norms[query] > 0:
                product = np.int32(0)
                for axis in range(vectors.shape[1]):
                    product = np.int32(product + queries[query, axis] * vectors[place, axis])
                similarity = product / (query_norms[query] * norms[place])
                keys[query, rank] = key_loops.pack(similarity, rows[place])
    return keys
