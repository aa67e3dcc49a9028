"""What a search takes and gives: photos as points, the rules on who may vote, and neighbours."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Self

import numpy as np
import pandas as pd

from tagvote.features.grid import to_grid
from tagvote.neighbors import keys as key_loops
from tagvote.parallel import blocks

_GLANCE = 16  # columns, which with the length tell nearly all photos apart
WIDEST = 3072
NARROW = 2048
_SEED = b"tagvote projection 1"  # saved models depend on it
_BLOCK_VALUES = 2**22


@dataclass(frozen=True)
class Points:
    """Grid vectors with their lengths and their rows in the collection."""

    vectors: np.ndarray
    norms: np.ndarray
    rows: np.ndarray

    @classmethod
    def of(cls, vectors: np.ndarray, rows: np.ndarray | range | None = None) -> Self:
        """The given rows of `vectors` (all by default). A range is not copied."""
        rows = range(len(vectors)) if rows is None else rows
        chosen = np.asarray(
            vectors[rows.start : rows.stop] if isinstance(rows, range) else vectors[rows]
        )
        norms = np.empty(len(chosen))
        for block in blocks(len(chosen), 4096):
            part = chosen[block.start : block.stop].astype(np.float32)
            norms[block.start : block.stop] = np.einsum("ij,ij->i", part, part)
        return cls(chosen, np.sqrt(norms), np.array(rows, np.int32))

    def numbered_from(self, first: int) -> Self:
        """The same points on new rows. Unseen queries take the rows after the collection's."""
        return type(self)(self.vectors, self.norms, first + np.arange(len(self), dtype=np.int32))

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, part: range | np.ndarray) -> Self:
        chosen = slice(part.start, part.stop) if isinstance(part, range) else part
        return type(self)(self.vectors[chosen], self.norms[chosen], self.rows[chosen])

    def unit(self, dtype: type = np.float64) -> np.ndarray:
        return self.vectors * (1 / np.maximum(self.norms, 1)).astype(dtype)[:, None]


@dataclass(frozen=True)
class OwnerRules:
    """The two rules of Li, Snoek and Worring. `owners` numbers the owner of every row."""

    owners: np.ndarray | None = None
    exclude_own: bool = True
    one_vote_each: bool = True

    def groups(self, rows: np.ndarray) -> np.ndarray:
        """Photos of one group are never each other's neighbours."""
        if self.owners is None or not self.exclude_own:
            return rows
        return self.owners[rows]

    def with_strangers(self, photos: int) -> Self:
        """With that many more rows, by someone who owns none of the others."""
        if self.owners is None:
            return self
        strangers = np.full(photos, self.owners.max() + 1, np.int32)
        return replace(self, owners=np.concatenate([self.owners, strangers]))

    @cached_property
    def thinned_by(self) -> np.ndarray:
        """The owners if each has one vote, else nothing."""
        if self.owners is None or not self.one_vote_each:
            return np.empty(0, np.int32)
        return self.owners

    @cached_property
    def _owner_count(self) -> int:
        return int(self.thinned_by.max(initial=-1)) + 1

    def scratch(self) -> np.ndarray:
        return np.full(self._owner_count, key_loops.EMPTY)

    def most_voters(self, points: Points, unseen: bool = False) -> int:
        """How many of `points` can vote on the best-placed seed: one of them, or an unseen one."""
        rows = points.rows[points.norms > 0]
        if len(self.thinned_by):
            sizes = np.unique(self.thinned_by[rows], return_counts=True)[1]
            loses_one = not unseen and (self.exclude_own or sizes.max(initial=0) == 1)
            return max(len(sizes) - loses_one, 0)
        sizes = np.unique(self.groups(rows), return_counts=True)[1]
        return len(rows) if unseen or not len(rows) else len(rows) - int(sizes.min())


NO_RULES = OwnerRules()


@dataclass(frozen=True)
class Neighbors:
    """For a run of queries, the rows and similarities of their neighbours, nearest first."""

    queries: range
    rows: np.ndarray
    similarities: np.ndarray

    @cached_property
    def voters(self) -> np.ndarray:
        """How many neighbours each query has; the rest of its row is padding."""
        return (self.rows >= 0).sum(axis=1)


@dataclass(frozen=True)
class NeighborBlock:
    """Part of a neighbour table, found or read only when `keys` is called."""

    queries: range
    keys: Callable[[], np.ndarray]

    def load(self, k: int | None = None) -> Neighbors:
        keys = np.ascontiguousarray(self.keys()[:, :k])
        return Neighbors(self.queries, *key_loops.unpack(keys))


Table = Sequence[NeighborBlock]


def part_of(table: Table, queries: range) -> Table:
    """Those queries' neighbours, as a table whose queries are numbered from 0."""

    def rows_of(block: NeighborBlock, shared: range) -> np.ndarray:
        return block.keys()[shared.start - block.queries.start : shared.stop - block.queries.start]

    part = []
    for block in table:
        if shared := range(
            max(block.queries.start, queries.start), min(block.queries.stop, queries.stop)
        ):
            renumbered = range(shared.start - queries.start, shared.stop - queries.start)
            part.append(NeighborBlock(renumbered, partial(rows_of, block, shared)))
    return part


def block_size(k: int) -> int:
    """How many queries make a block whose keys stay in the processor's cache."""
    return min(max(2**18 // k, 16), 4096)


def first_copies(points: Points) -> np.ndarray:
    """For each point, the place of the first with its vector. Zero vectors are not copies."""
    first, seen = np.arange(len(points)), dict[bytes, int]()
    glance = pd.DataFrame(points.vectors[:, :_GLANCE]).assign(norm=points.norms)
    for place in np.flatnonzero(glance.duplicated(keep=False) & (points.norms > 0)):
        digest = hashlib.sha256(points.vectors[place].tobytes()).digest()
        first[place] = seen.setdefault(digest, int(place))
    return first


def narrowed(points: Points, width: int) -> Points:
    """Each column is added, with a random sign, to one of `width` columns: a count sketch.

    Cosines are kept to about 1 / √width. The sums are of integers, and depend on no other photo.
    """
    columns = points.vectors.shape[1]
    if columns == width:
        return points
    order, signs = _sketch(columns)
    grid = np.empty((len(points), width), np.int16)
    for block in blocks(len(points), max(_BLOCK_VALUES // columns, 1)):
        rows = slice(block.start, block.stop)
        signed = points.vectors[rows].take(order, axis=1) * signs
        padded = np.pad(signed, ((0, 0), (0, -columns % width)))
        grid[rows] = to_grid(padded.reshape(len(block), -1, width).sum(axis=1))
    return Points(grid, Points.of(grid).norms, points.rows)


def usable_width(points: Points) -> int:
    columns = points.vectors.shape[1]
    return columns if columns <= WIDEST else NARROW


@cache
def _sketch(columns: int) -> tuple[np.ndarray, np.ndarray]:
    """From a hash, since NumPy does not promise the same random numbers in every version."""
    draws = np.frombuffer(hashlib.shake_128(_SEED).digest(8 * columns), "<u8")
    return np.argsort(draws, kind="stable"), np.where(draws % 2, 1, -1).astype(np.int16)


def same_points(known: Points, given: Points) -> np.ndarray:
    """For each given point the place of a known one with its vector, or -1. Its own place first."""
    if known.vectors.shape[1] != given.vectors.shape[1]:
        return np.full(len(given), -1)
    found, places = np.full(len(given), -1), dict[bytes, list[int]]()
    for place in np.flatnonzero(np.isin(known.norms, given.norms) & (known.norms > 0)).tolist():
        places.setdefault(hashlib.sha256(known.vectors[place].tobytes()).digest(), []).append(place)
    for place in np.flatnonzero(np.isin(given.norms, known.norms)).tolist():
        same = places.get(hashlib.sha256(given.vectors[place].tobytes()).digest(), [-1])
        found[place] = place if place in same else same[0]
    return found
