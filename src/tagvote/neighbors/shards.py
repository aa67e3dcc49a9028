"""A search in shards: which photos each job takes, and the files in which it leaves neighbours."""

import zlib
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from tagvote.formats.files import StrPath, write_rows, write_text
from tagvote.neighbors.points import NeighborBlock, OwnerRules, Points, Table, block_size
from tagvote.neighbors.search import merge
from tagvote.parallel import blocks, shard, thread_map
from tagvote.progress import with_progress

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


def write_table(path: StrPath, table: Table, threads: int) -> None:
    found = thread_map(lambda block: block.keys(), table, threads)
    write_rows(path, table[-1].queries.stop, with_progress(found, len(table)))


def keep_table(path: Path, table: Table, threads: int) -> None:
    """For a later run, and so with a checksum: the kernels trust every row that a key names."""
    write_table(path, table, threads)
    write_text(path.with_suffix(".crc32"), _checksum(path))


def has_table(path: Path) -> bool:
    """Whether `keep_table` wrote it, and it is undamaged."""
    try:
        return path.with_suffix(".crc32").read_bytes() == _checksum(path).encode()
    except OSError:
        return False


def _checksum(path: Path) -> str:
    checksum = 0
    with path.open("rb") as file:
        while part := file.read(2**20):
            checksum = zlib.crc32(part, checksum)
    return f"{checksum:08x}\n"


def read_table(paths: Sequence[StrPath]) -> Table:
    """The shards as one table, whose queries are numbered through."""
    table: list[NeighborBlock] = []
    for path in paths:
        offset = table[-1].queries.stop if table else 0
        size, k = np.load(path, mmap_mode="r").shape
        for block in blocks(size, block_size(k)):
            queries = range(offset + block.start, offset + block.stop)
            table.append(NeighborBlock(queries, partial(_read_keys, Path(path), block)))
    return table


def merge_tables(paths: Sequence[StrPath], k: int, rules: OwnerRules) -> Table:
    """One table from those of the same queries against different shards of the database."""

    def merge_blocks(parts: tuple[NeighborBlock, ...]) -> np.ndarray:
        return merge([part.keys() for part in parts], k, rules)

    aligned = zip(*(read_table([path]) for path in paths), strict=True)
    return [NeighborBlock(parts[0].queries, partial(merge_blocks, parts)) for parts in aligned]


def _read_keys(path: Path, block: range) -> np.ndarray:
    return np.array(np.load(path, mmap_mode="r")[block.start : block.stop])
