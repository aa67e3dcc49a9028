"""Which photos are the queries, and which the database, of one search job."""

import numpy as np

from tagvote.neighbors.points import Points
from tagvote.parallel import shard

Shard = tuple[int, int]  # its number from 0, and how many there are


def query_rows(photos: int, sample: int | None, seed: int) -> np.ndarray:
    """The sorted rows that are searched for: all, or a seeded sample."""
    if sample is None or sample >= photos:
        return np.arange(photos)
    return np.sort(np.random.default_rng(seed).choice(photos, sample, replace=False))


def shard_points(
    vectors: np.ndarray,
    sample: int | None,
    seed: int,
    of_queries: Shard = (0, 1),
    of_database: Shard = (0, 1),
) -> tuple[Points, Points]:
    """The queries and the database: one object if they are the same, which halves the search."""
    database = Points.of(vectors, shard(len(vectors), *of_database))
    if sample is None and of_queries == of_database:
        return database, database
    rows = query_rows(len(vectors), sample, seed)
    return Points.of(vectors, rows[shard(len(rows), *of_queries)]), database
