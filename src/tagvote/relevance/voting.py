"""Neighbour voting (Lee, De Neve and Ro): votes for a tag, less what chance would give it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tagvote.collection.tags import TagIndex
from tagvote.neighbors.points import Block, Neighbors, Points, Table
from tagvote.parallel import thread_map
from tagvote.progress import with_progress
from tagvote.relevance import tally
from tagvote.relevance.methods import METHODS, Method


@dataclass(frozen=True)
class Folksonomy:
    """The photos that vote, with their tags. For one of them, Φ is all the others."""

    points: Points
    tags: TagIndex

    @cached_property
    def unit_sums(self) -> np.ndarray:
        points, tags = self.points, self.tags
        return tally.sum_unit_vectors(
            points.vectors, points.norms, tags.rows, tags.ids, len(tags.words)
        )

    def votes_among(self, neighbors: Neighbors) -> tuple[np.ndarray, np.ndarray]:
        """Every vote for the seeds' own tags: its pair within the block, and its rank from 0."""
        tags = self.tags
        first = neighbors.queries.start
        return tally.find_votes(neighbors.rows, first, tags.starts, tags.ids, tags.counts)


def score_pairs(
    folksonomy: Folksonomy,
    table: Table,
    methods: Sequence[str],
    ks: Sequence[int],
    threads: int = 1,
    sampling_seed: int | None = None,
) -> dict[str, np.ndarray]:
    """For each method, the relevance of every (photo, tag) pair at every k: pairs × ks.

    With `sampling_seed`, the prior is the vote of random photos (Algorithm 1), not its mean.
    """
    if any(METHODS[name].visual_prior for name in methods):
        _ = folksonomy.unit_sums  # once, before the threads ask for it

    def score(block: Block) -> list[np.ndarray]:
        return score_block(folksonomy, block.load(max(ks)), methods, ks, sampling_seed)

    scores = {name: np.empty((len(folksonomy.tags.ids), len(ks))) for name in methods}
    scored = with_progress(thread_map(score, table, threads), len(table))
    for block, parts in zip(table, scored, strict=True):
        for name, part in zip(methods, parts, strict=True):
            scores[name][folksonomy.tags.pairs(block.queries)] = part
    return scores


def score_block(
    folksonomy: Folksonomy,
    neighbors: Neighbors,
    methods: Sequence[str],
    ks: Sequence[int],
    sampling_seed: int | None = None,
) -> list[np.ndarray]:
    chosen, sizes = [METHODS[name] for name in methods], np.array(ks, np.int64)
    votes = _weighted_votes(folksonomy, neighbors, chosen, sizes)
    if sampling_seed is None:
        priors = [_expected_votes(folksonomy, neighbors, method, sizes) for method in chosen]
    else:
        random = _random_neighbors(folksonomy.points, neighbors, sampling_seed)
        drawn = _weighted_votes(folksonomy, random, chosen, sizes)
        priors = [sums * method.subtracts_prior for sums, method in zip(drawn, chosen, strict=True)]
    return [vote - prior for vote, prior in zip(votes, priors, strict=True)]


def suggest_words(
    folksonomy: Folksonomy, queries: Points, table: Table, name: str, k: int, top: int, threads: int
) -> tuple[np.ndarray, np.ndarray]:
    """The ids and scores of each query's best words that it lacks: queries × top, padded by -1."""
    method, tags = METHODS[name], folksonomy.tags
    sums = folksonomy.unit_sums if method.visual_prior else np.empty((0, 0))
    # By Cauchy and Schwarz, with room for rounding.
    least_priors = (
        -1.000001 * np.sqrt(np.einsum("ij,ij->i", sums, sums))
        if method.visual_prior
        else tags.counts.astype(np.float64)
    )
    by_least_prior = np.argsort(least_priors, kind="stable")

    def suggest_block(block: Block) -> tuple[np.ndarray, np.ndarray]:
        neighbors, seeds = block.load(k), queries[block.queries]
        others = np.maximum(tags.photos - (seeds.rows < tags.photos), 1)
        return tally.best_words(
            neighbors.rows,
            np.array(
                np.broadcast_to(_weights(method, neighbors), neighbors.rows.shape), float, order="C"
            ),
            _prior_weight(method, neighbors, np.array([k]))[:, 0] / others,
            seeds.rows,
            seeds.unit(),
            tags.starts,
            tags.ids,
            sums,
            least_priors,
            by_least_prior,
            top,
        )

    words, scores = zip(*thread_map(suggest_block, table, threads), strict=True)
    return np.vstack(words), np.vstack(scores)


def _weights(method: Method, neighbors: Neighbors) -> np.ndarray:
    ranks = np.arange(1, neighbors.rows.shape[1] + 1)
    return np.atleast_2d(method.weigh(neighbors.similarities, ranks))


def _seeds(tags: TagIndex, neighbors: Neighbors) -> np.ndarray:
    """For each pair of the block, its photo's place in the block."""
    return tags.rows[tags.pairs(neighbors.queries)] - neighbors.queries.start


def _weighted_votes(
    folksonomy: Folksonomy, neighbors: Neighbors, methods: Sequence[Method], ks: np.ndarray
) -> list[np.ndarray]:
    pairs, ranks = folksonomy.votes_among(neighbors)
    seeds = _seeds(folksonomy.tags, neighbors)
    totals = []
    for method in methods:
        weights = _weights(method, neighbors)
        cast = weights[0][ranks] if len(weights) == 1 else weights[seeds[pairs], ranks]
        totals.append(tally.sum_votes(pairs, ranks, cast.astype(np.float64), ks, len(seeds)))
    return totals


def _prior_weight(method: Method, neighbors: Neighbors, ks: np.ndarray) -> np.ndarray:
    """What multiplies a tag's share of Φ in the prior, given who really voted: queries × ks."""
    voters = np.minimum(neighbors.voters[:, None], ks)
    if method.visual_prior or not method.subtracts_prior:
        return voters * method.subtracts_prior
    running = np.pad(np.cumsum(_weights(method, neighbors), axis=1, dtype=float), ((0, 0), (1, 0)))
    return np.take_along_axis(running, voters, axis=1)


def _expected_votes(
    folksonomy: Folksonomy, neighbors: Neighbors, method: Method, ks: np.ndarray
) -> np.ndarray:
    points, tags = folksonomy.points, folksonomy.tags
    pairs = tags.pairs(neighbors.queries)
    if method.visual_prior:
        carriers = tally.similarity_to_others(
            points.vectors, points.norms, tags.rows[pairs], tags.ids[pairs], folksonomy.unit_sums
        )
    else:
        carriers = tags.counts[tags.ids[pairs]] - 1
    weight = _prior_weight(method, neighbors, ks)[_seeds(tags, neighbors)]
    return weight * carriers[:, None] / max(tags.photos - 1, 1)


def _random_neighbors(points: Points, like: Neighbors, seed: int) -> Neighbors:
    """For each seed, as many photos as voted, drawn from Φ without replacement."""
    rows, similarities = np.full_like(like.rows, -1), np.zeros_like(like.similarities)
    for place, (row, voters) in enumerate(zip(like.queries, like.voters, strict=True)):
        drawn = np.random.default_rng([seed, row]).choice(len(points) - 1, voters, replace=False)
        others = points[drawn + (drawn >= row)]
        products = others.vectors.astype(np.float32) @ points.vectors[row].astype(np.float32)
        rows[place, :voters] = others.rows
        similarities[place, :voters] = products / np.maximum(points.norms[row] * others.norms, 1)
    return Neighbors(like.queries, rows, similarities)
