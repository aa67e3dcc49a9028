"""What every method is fitted on, and what it is then asked about."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from tagvote.collection.tags import TagIndex
from tagvote.methods.k_values import default_k
from tagvote.neighbors.points import NO_RULES, OwnerRules, Points, Table, part_of
from tagvote.neighbors.search import search
from tagvote.parallel import blocks
from tagvote.progress import listener


@dataclass(frozen=True)
class Meanings:
    """A vector for each word, to compare with the photos' columns from `first_column` on.

    table: those vectors, and a last column with how abstract each word is.
    """

    table: np.ndarray
    first_column: int = 0

    @property
    def vectors(self) -> np.ndarray:
        return self.table[:, :-1]

    @property
    def abstractness(self) -> np.ndarray:
        return self.table[:, -1]

    @property
    def columns(self) -> slice:
        return slice(self.first_column, self.first_column + self.vectors.shape[1])

    def sides_of(self, points: Points) -> np.ndarray:
        """The photos' side of the comparison."""
        return Points.of(points.vectors[:, self.columns]).unit(np.float32)

    def of_pairs(self, points: Points, places: np.ndarray, words: np.ndarray) -> np.ndarray:
        fits = np.empty(len(places), np.float32)
        for block in blocks(len(places), 1024):
            part = slice(block.start, block.stop)
            sides = self.sides_of(points[places[part]])
            fits[part] = np.einsum("ij,ij->i", sides, self.vectors[words[part]])
        return fits


@dataclass(frozen=True)
class Queries:
    """Photos, and the words to score for each.

    points: a fitted photo has its row in the folksonomy, and an unseen one a row beyond those.
    carried, asked: the photos' own tags, and the pairs to score. A word has its id in the
        folksonomy, or one beyond those if no fitted photo carries it.
    k: how many neighbours count. `neighbors` may hold more.
    meanings: of all those words, if the feature knows words.
    """

    points: Points
    carried: TagIndex
    asked: TagIndex
    k: int
    find_neighbors: Callable[[], Table]
    meanings: Meanings | None = None

    @cached_property
    def neighbors(self) -> Table:
        return self.find_neighbors()

    def __getitem__(self, part: range) -> Self:
        tags = self.carried.part(part), self.asked.part(part)
        return type(self)(
            self.points[part], *tags, self.k, lambda: part_of(self.neighbors, part), self.meanings
        )

    def asking(self, asked: TagIndex) -> Self:
        return replace(self, asked=asked, find_neighbors=lambda: self.neighbors)


@dataclass(frozen=True)
class Folksonomy:
    """The photos that vote, with their tags. For one of them, Φ is all the others.

    wanted_k: None follows the number of photos.
    found: the photos' neighbours, if they were searched for elsewhere.
    samples_prior: whether voting draws its prior (Lee's Algorithm 1) in place of taking its mean.
    """

    points: Points
    tags: TagIndex
    rules: OwnerRules = NO_RULES
    wanted_k: int | None = None
    seed: int = 0
    threads: int = 1
    found: Table | None = None
    samples_prior: bool = False
    meanings: Meanings | None = None

    @cached_property
    def k(self) -> int:
        return self.usable_k(unseen=False)

    def usable_k(self, unseen: bool) -> int:
        """At most the voters that there are, and at least 1."""
        wanted = self.wanted_k or default_k(len(self.points))
        return max(min(wanted, int(self.rules.most_voters(self.points, unseen))), 1)

    def notice_lowered_k(self, unseen: bool = False) -> None:
        voters = self.rules.most_voters(self.points, unseen)
        if self.wanted_k and self.wanted_k > voters:
            listener().notice(f"k={self.wanted_k} is lowered to the {voters} voters there are.")

    @cached_property
    def own(self) -> Queries:
        """Its own photos and tags. Nothing in it refers back here, so both are freed at once."""
        points, found = self.points, self.found
        find = partial(search, points, points, self.k, self.rules, self.threads)
        neighbors = (lambda: found) if found else find
        return Queries(points, self.tags, self.tags, self.k, neighbors, self.meanings)

    def among_own(self, rows: np.ndarray, tags: TagIndex) -> Queries:
        """Some of its own photos, with other tags."""
        find = partial(search, self.points[rows], self.points, self.k, self.rules, self.threads)
        return Queries(self.points[rows], tags, tags, self.k, find, self.meanings)

    def unseen(self, points: Points, tags: TagIndex | None = None) -> Queries:
        """Photos by someone who owns none of the fitted ones."""
        points = points.numbered_from(len(self.points))
        rules = self.rules.with_strangers(len(points))
        if tags is None:
            tags = TagIndex.empty(self.tags.words, len(points))
        k = self.usable_k(unseen=True)
        find = partial(search, points, self.points, k, rules, self.threads)
        return Queries(points, tags, tags, k, find, self.meanings)

    @cached_property
    def carriers(self) -> np.ndarray:
        """The rows of the photos with each word, word after word."""
        return self.tags.rows[np.argsort(self.tags.ids, kind="stable")].astype(np.int32)

    def is_fitted(self, points: Points) -> np.ndarray:
        return points.rows < len(self.points)

    def counts(self, queries: Queries) -> np.ndarray:
        """For each word that the queries know, how many fitted photos carry it."""
        return np.pad(self.tags.counts, (0, len(queries.asked.words) - len(self.tags.words)))

    def own_uses(self, queries: Queries) -> np.ndarray:
        """Which asked pairs are among the fitted tags, and so must not vouch for themselves."""
        asked, carried = queries.asked, queries.carried
        fitted = self.is_fitted(queries.points)[asked.rows]
        if asked is carried:
            return fitted
        words = len(asked.words)
        return fitted & np.isin(asked.rows * words + asked.ids, carried.rows * words + carried.ids)
