"""What a job asks of its machine, from the size of its input. A retry asks for more."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

from tagvote.errors import InputError
from tagvote.features.registry import ENCODERS, parts
from tagvote.papers.catalogue import ITEMS
from tagvote.workflow.run_setup import RunSetup

_BASE_MB = 600  # Python and its libraries
_TORCH_MB = 1200
_TABLE_BYTES_PER_PHOTO = 1500  # its row, and about ten tags
_PAIR_BYTES_PER_NEIGHBOR = 130  # about two shared tags
_GFLOPS_PER_CORE = 20  # a third of what a current core does
_APPROXIMATE_SHARE = 0.1  # of the time of an exact search

Request = Callable[..., int]


class JobNeeds:
    def __init__(self, setup: RunSetup) -> None:
        self._setup = setup
        self._photos = setup.outline.photos
        # Small jobs are mostly start-up time, so they are better run side by side.
        self.threads = 1 if self._photos < 5000 else 4

    def memory(
        self, tables: float = 1, vectors: float = 0, pairs: float = 0, extra_mb: float = 0
    ) -> Request:
        """Room for that many copies of the tables, the job's feature, and Kennedy's pairs."""
        kennedy = self._setup.settings.kennedy
        neighbors = min(kennedy.queries or self._photos, self._photos) * kennedy.neighbors
        extra_mb += pairs * neighbors * _PAIR_BYTES_PER_NEIGHBOR / 2**20

        def request(wildcards: Any, attempt: int) -> int:
            features = [wildcards.feature] if wildcards.get("feature") else self._setup.features
            widest = max(map(self._dimensions, features))
            per_photo = tables * _TABLE_BYTES_PER_PHOTO + vectors * 2 * widest
            return attempt * math.ceil(_BASE_MB + extra_mb + self._photos * per_photo / 2**20)

        return request

    def extraction_memory(self, wildcards: Any, attempt: int) -> int:
        encoder = ENCODERS[wildcards.feature]
        weights = encoder.pretrained.megabytes if encoder.pretrained else 0
        torch = _TORCH_MB * (encoder.extra == "deep")
        return self.memory(extra_mb=400 + torch + weights)(wildcards, attempt)

    def item_memory(self, wildcards: Any, attempt: int) -> int:
        return self.items_memory([wildcards.item])(wildcards, attempt)

    def items_memory(self, names: list[str]) -> Request:
        inputs = {kind for name in names for kind in ITEMS[name].inputs}
        features = len(self._setup.single_features)
        pairs = max(3 * ("pairs" in inputs), (features + 1) * ("all_pairs" in inputs))
        only_estimates = all(name.endswith("_estimates") for name in inputs)
        return self.memory(0 if only_estimates else 1, pairs=pairs)

    def neighbors_mb(self, queries: int, k: int) -> float:
        """For a neighbour table that a job keeps, and its copy while it is put together."""
        return 16 * min(queries, self._photos) * k / 2**20

    def search_memory(self, wildcards: Any, attempt: int) -> int:
        queries, database = self._search_size(wildcards)
        search, k = self._setup.settings.search, self._setup.tables[wildcards.table].k
        candidates = min(search.memory_mb, 32 * queries * (k + 32) / 2**20)
        vectors = (queries + database) / self._photos
        return self.memory(0.1, vectors, extra_mb=candidates + 200)(wildcards, attempt)

    def search_minutes(self, wildcards: Any, attempt: int, threads: int) -> int:
        queries, database = self._search_size(wildcards)
        operations = 2.0 * queries * database * self._dimensions(wildcards.feature)
        operations *= _APPROXIMATE_SHARE if self._setup.approximate else 1
        return attempt * math.ceil(10 + operations / (60e9 * _GFLOPS_PER_CORE * threads))

    def _search_size(self, wildcards: Any) -> tuple[float, float]:
        setup, table = self._setup, wildcards.table
        queries = setup.tables[table].queries or self._photos
        return queries / setup.query_shards(table), self._photos / setup.database_shards

    def _dimensions(self, feature: str) -> int:
        known = {name: encoder.dimensions for name, encoder in ENCODERS.items()}
        known["bovw"] = self._setup.settings.bovw.words
        files = self._setup.located.embeddings
        return sum(_width(files[p]) if p in files else known[p] for p in parts(feature))


@cache
def _width(path: str) -> int:
    from tagvote.formats.embeddings import embedding_shape  # late: it loads NumPy

    try:
        return embedding_shape(path)[1]
    except InputError:  # the job that loads the file reports it
        return 1024
