"""The auto method: a probe and neighbour votes, mixed as best predicts held-out user tags.

A score is 0 at the mean of the photos without the tag and about 1 where the tag is right, whether
its word is frequent or rare.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from tagvote.compiled import kernel
from tagvote.neighbors.points import Block, Table
from tagvote.parallel import thread_map
from tagvote.progress import with_progress
from tagvote.relevance import tally
from tagvote.relevance.learner import Learner, candidate_ks
from tagvote.relevance.probe import TUNING_WORDS

SUPPORTERS = tuple(f"supporter_{place}" for place in range(1, 6))
ABLATIONS = ("without_votes", "without_probe", "without_scaling")
VOTE_WEIGHTS = (0.0, 0.1, 0.25, 0.5, 0.75, 1.0)
_LEAST_LEVEL = 2  # standard deviations; keeps words with little evidence near zero
_STANDOUT = 0.95
_NULL_QUANTILES = np.linspace(0, 1, 101)


@dataclass(frozen=True)
class AutoScores:
    """pairs: a row per pair: `score`; `votes` and `expected_votes` among its `voters`; the rows
        of the nearest that agree, or -1 (SUPPORTERS); and the scores without a part (ABLATIONS).
    words: a row per word: `tag`, `photos`, `owners`, and if learnable `auc` (how well the score
        predicts who uses it), `null` (percentiles of the score on photos without it) and
        `standout` (the share of its uses above the 95th).
    choices: the `k`, `vote_weight` and `penalty` that were chosen.
    """

    pairs: pd.DataFrame
    words: pd.DataFrame
    choices: dict[str, float]


@dataclass(frozen=True)
class _Signal:
    """Evidence for some pairs, and for every word on the sample photos that lack it."""

    columns: np.ndarray
    of_pairs: np.ndarray
    of_sample: np.ndarray  # words × sample
    lacking: np.ndarray  # likewise

    def standardized(self, scaled: bool = True) -> "_Signal":
        counts = np.maximum(self.lacking.sum(axis=1), 1).astype(np.float32)
        means = (self.of_sample * self.lacking).sum(axis=1) / counts
        centred = self.of_sample - means[:, None]
        spreads = np.sqrt((np.square(centred) * self.lacking).sum(axis=1) / counts)
        spreads = np.where((spreads > 1e-7) & scaled, spreads, 1)
        of_pairs = (self.of_pairs - means[self.columns]) / spreads[self.columns]
        return _Signal(self.columns, of_pairs, centred / spreads[:, None], self.lacking)

    def levelled(self) -> "_Signal":
        """From standard deviations to shares of the level that a word's right tags reach.

        That level is the mean of its tags' values weighted by themselves, which wrong tags,
        being near zero, hardly move.
        """
        signal = self.standardized()
        above, words = np.maximum(signal.of_pairs, 0), len(self.lacking)
        squares, sums = (np.bincount(self.columns, v, words) for v in (above**2, above))
        levels = np.maximum(squares / np.maximum(sums, 1e-9), _LEAST_LEVEL).astype(np.float32)
        of_pairs = signal.of_pairs / levels[self.columns]
        return _Signal(self.columns, of_pairs, signal.of_sample / levels[:, None], self.lacking)

    def mixed(self, other: "_Signal", weight: float) -> "_Signal":
        return _Signal(
            self.columns,
            (1 - weight) * self.of_pairs + weight * other.of_pairs,
            (1 - weight) * self.of_sample + weight * other.of_sample,
            self.lacking,
        )

    def background(self) -> tuple[np.ndarray, np.ndarray]:
        """Each word's values on photos without it, sorted, and how many there are."""
        return np.sort(np.where(self.lacking, self.of_sample, np.inf)), self.lacking.sum(axis=1)

    def beaten(self) -> np.ndarray:
        return _share_beaten(self.of_pairs, self.columns, *self.background())

    def mean_by_word(self, values: np.ndarray) -> np.ndarray:
        uses = np.bincount(self.columns, minlength=len(self.lacking))
        return np.bincount(self.columns, values, len(uses)) / np.maximum(uses, 1)

    def aucs(self) -> np.ndarray:
        return self.mean_by_word(self.beaten())


@threadpool_limits.wrap(1, user_api="blas")
def score_automatically(learner: Learner, table: Table, most_k: int) -> AutoScores:
    """`table` holds every photo's neighbours under `learner.rules`."""
    tags = learner.folksonomy.tags
    ks = candidate_ks(most_k)
    votes, voters, supporters, sample_neighbors = _count_votes(learner, table, ks)
    shares = votes / np.maximum(voters, 1)
    learnable = np.flatnonzero((learner.columns[tags.ids] >= 0) & (voters[:, 0] > 0))
    columns = learner.columns[tags.ids[learnable]]
    predicted, sample_predicted = learner.held_out_predictions(learnable)
    lacking = learner.labels[learner.sample].T.toarray() == 0

    def signal(of_pairs: np.ndarray, of_sample: np.ndarray) -> _Signal:
        kept = columns < of_sample.shape[1]
        by_word = np.ascontiguousarray(of_sample.T)
        return _Signal(columns[kept], of_pairs[kept], by_word, lacking[: len(by_word)])

    def voted(place: int, words: int | None = None) -> _Signal:
        return signal(
            shares[learnable, place], learner.vote_shares(sample_neighbors[:, : ks[place]], words)
        )

    frequent = signal(predicted, sample_predicted[:, :TUNING_WORDS]).standardized()

    def try_weights(place: int) -> list[np.ndarray]:
        by_votes = voted(place, TUNING_WORDS).standardized()
        return [frequent.mixed(by_votes, weight).aucs() for weight in VOTE_WEIGHTS]

    places = range(len(ks))[::-1]  # a tie goes to the larger k
    aucs = np.array(list(thread_map(try_weights, places, learner.threads)))
    # Words count by their use and by how well pixels predict them, since only those get verdicts.
    uses = np.bincount(frequent.columns, minlength=len(frequent.lacking))
    quality = aucs @ (uses * np.maximum(aucs.max(axis=(0, 1)) - 0.5, 0) ** 2)
    # Part of what votes add is one photographer's series repeating its tags, right or wrong. So
    # they get the least weight that yields half of their gain.
    gains = quality.max(axis=0) - quality[0, 0]
    column = int(np.argmax(gains >= gains.max() / 2))
    place, weight = places[int(np.argmax(quality[:, column]))], VOTE_WEIGHTS[column]
    best_for_votes_alone = places[int(np.argmax(quality[:, -1]))]

    by_probe, by_votes = signal(predicted, sample_predicted), voted(place)
    best = by_probe.standardized().mixed(by_votes.standardized(), weight).levelled()
    expected = voters[:, -1] * _chance_of_a_vote(learner)
    # Rare words have only their votes. The added 1 keeps a lone vote from looking decisive.
    by_count = (votes[:, -1] - expected) / np.sqrt(expected + 1)
    by_count /= np.maximum(by_count, 0) + _LEAST_LEVEL  # on the others' scale, and below 1

    def scores(learned: _Signal) -> np.ndarray:
        combined = by_count.copy()
        combined[learnable] = learned.of_pairs
        return combined

    ablated = (
        by_probe.levelled(),
        voted(best_for_votes_alone).levelled(),
        by_probe.mixed(by_votes, weight).standardized(scaled=False),
    )
    pairs = {
        "score": scores(best),
        "votes": votes[:, -1],
        "expected_votes": expected,
        "voters": voters[:, -1],
        **dict(zip(SUPPORTERS, supporters.T, strict=True)),
        **dict(zip(ABLATIONS, map(scores, ablated), strict=True)),
    }
    choices = {"k": ks[place], "vote_weight": weight, "penalty": learner.probe.penalty}
    return AutoScores(pd.DataFrame(pairs), _describe_words(learner, best), choices)


def _count_votes(learner: Learner, table: Table, ks: list[int]) -> list[np.ndarray]:
    """One pass: votes and voters (pairs × ks), supporters, and the sample's neighbours."""
    folksonomy, tags, sample = learner.folksonomy, learner.folksonomy.tags, learner.sample

    def count_block(block: Block) -> tuple[np.ndarray, ...]:
        neighbors, rows = block.load(max(ks)), block.queries
        seeds = tags.rows[tags.pairs(rows)] - rows.start
        pairs, ranks = folksonomy.votes_among(neighbors)
        votes = tally.sum_votes(pairs, ranks, np.ones(len(pairs)), np.array(ks), len(seeds))
        sampled = sample[(sample >= rows.start) & (sample < rows.stop)] - rows.start
        return (
            votes.astype(np.int32),
            np.minimum(neighbors.voters[seeds, None], ks).astype(np.int32),
            _first_voters(pairs, neighbors.rows[seeds[pairs], ranks], len(seeds)),
            neighbors.rows[sampled],
        )

    counted = with_progress(thread_map(count_block, table, learner.threads), len(table))
    return [np.concatenate(parts) for parts in zip(*counted, strict=True)]


def _chance_of_a_vote(learner: Learner) -> np.ndarray:
    """For each pair, the chance that a random photo of a random other owner carries its word."""
    tags, owners = learner.folksonomy.tags, learner.rules.owners
    if owners is None:
        return (tags.counts[tags.ids] - 1) / max(tags.photos - 1, 1)
    sizes, owner = np.bincount(owners), owners[tags.rows]
    uses = pd.Series(1 / sizes[owner])
    by_others = uses.groupby(tags.ids).transform("sum") - uses.groupby([tags.ids, owner]).transform(
        "sum"
    )
    return by_others.to_numpy() / max(np.count_nonzero(sizes) - 1, 1)


def _describe_words(learner: Learner, scores: _Signal) -> pd.DataFrame:
    tags = learner.folksonomy.tags
    ordered, sizes = scores.background()
    places = np.rint(np.maximum(sizes - 1, 0)[:, None] * _NULL_QUANTILES).astype(int)
    nulls = list(np.take_along_axis(ordered, places, axis=1))
    beaten = scores.beaten()
    auc, standout = (scores.mean_by_word(values) for values in (beaten, beaten > _STANDOUT))
    learned = pd.DataFrame({"auc": auc, "standout": standout, "null": nulls}, index=learner.words)
    counted = {"tag": tags.words, "photos": tags.counts, "owners": learner.owner_counts}
    return pd.DataFrame(counted).join(learned)


@kernel
def _share_beaten(
    values: np.ndarray, columns: np.ndarray, ordered: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """The share of its word's background that each value beats, with ties counting half."""
    shares = np.full(len(values), 0.5)
    for pair, column in enumerate(columns):
        if sizes[column]:
            others, value = ordered[column, : sizes[column]], np.float32(values[pair])
            below = np.searchsorted(others, value) + np.searchsorted(others, value, side="right")
            shares[pair] = below / (2 * sizes[column])
    return shares


@kernel
def _first_voters(pairs: np.ndarray, voters: np.ndarray, size: int) -> np.ndarray:
    first = np.full((size, len(SUPPORTERS)), -1, np.int32)
    counts = np.zeros(size, np.int64)
    for vote, pair in enumerate(pairs):
        if counts[pair] < len(SUPPORTERS):
            first[pair, counts[pair]] = voters[vote]
            counts[pair] += 1
    return first
