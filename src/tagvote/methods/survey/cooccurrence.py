"""How alike two words are by the photos that carry both, and the methods that rest on that."""

from functools import cached_property

import numpy as np

from tagvote.methods.ballots import Ballots
from tagvote.methods.folksonomy import Folksonomy, Queries
from tagvote.methods.scorer import Scorer
from tagvote.methods.survey.tag_arrays import (
    PairValues,
    as_matrix,
    beside,
    most_used,
    narrowed,
    only,
    runs,
    votes_for_all,
)
from tagvote.methods.voting import Baseline
from tagvote.neighbors.points import NeighborBlock
from tagvote.parallel import blocks, thread_map

FEWEST_OWNERS = 10
_PAIRS_AT_ONCE = 2**14
_COMPANIONS = 25
_DESCRIPTIVE, _STABLE = 11, 9  # the log₂ of the counts at which a word and a tag weigh most


class WordSimilarity:
    """c(t, u) = exp(−d(t, u)), where d is the normalised Google distance.

    common: which words have owners enough to be like any other. Without owners, a photo is one.
    """

    def __init__(self, folksonomy: Folksonomy) -> None:
        tags, owners = folksonomy.tags, folksonomy.rules.owners
        groups = tags.rows if owners is None else owners[tags.rows]
        uses = PairValues(groups, tags.ids, np.ones(len(groups))).at(groups, tags.ids)
        owner_counts = np.rint(np.bincount(tags.ids, 1 / uses, len(tags.words)))
        self.common = owner_counts >= FEWEST_OWNERS
        carried = as_matrix(only(tags, self.common[tags.ids]))
        both = (carried.T @ carried).tocoo()
        self._tags, self._together = tags, PairValues(both.row, both.col, both.data)
        # The uses without which a word would be an owner short.
        needed = (owner_counts[tags.ids] == FEWEST_OWNERS) & (uses == 1)
        self._needed = PairValues.of_tags(only(tags, needed))

    def between(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        unseen = np.full(len(first), self._tags.photos)
        return self.without(unseen, first, second, np.zeros(len(first), bool))

    def without(
        self, rows: np.ndarray, first: np.ndarray, second: np.ndarray, has_first: np.ndarray
    ) -> np.ndarray:
        """Each with the photo of its row left out of the counts, if that is a fitted one.

        The photo carries the second word, and `has_first` tells if it is a fitted use of the first.
        """
        found = (first == second).astype(float)
        both = self._together.at(first, second) - has_first
        met = np.flatnonzero((both > 0) & (first != second))
        met = met[
            self._needed.at(rows[met], first[met]) + self._needed.at(rows[met], second[met]) == 0
        ]
        fitted, counts = rows[met] < self._tags.photos, self._tags.counts
        sizes = counts[first[met]] - has_first[met], counts[second[met]] - fitted
        apart = np.log(np.maximum(*sizes) / both[met])
        rarity = np.log((self._tags.photos - fitted) / np.minimum(*sizes))
        found[met] = np.exp(-apart / np.maximum(rarity, 1e-12))  # both are 0 for words on all
        return found


class SemanticField(Scorer):
    """Zhu, Ngo and Jiang: the word's mean similarity to the photo's tags, or 0 without any."""

    @cached_property
    def similarity(self) -> WordSimilarity:
        return WordSimilarity(self.folksonomy)

    def score(self, queries: Queries) -> np.ndarray:
        asked, carried, similarity = queries.asked, queries.carried, self.similarity
        own, sizes = self.folksonomy.own_uses(queries), np.diff(carried.starts)[asked.rows]

        def sum_block(block: range) -> np.ndarray:
            pairs, others = beside(asked, carried, block)
            rows = queries.points.rows[asked.rows[pairs]]
            alike = similarity.without(rows, asked.ids[pairs], others, own[pairs])
            return np.bincount(pairs - block.start, alike, len(block))

        sums = thread_map(sum_block, blocks(len(sizes), _PAIRS_AT_ONCE), self.folksonomy.threads)
        return np.concatenate([np.empty(0), *sums]) / np.maximum(sizes, 1)


class TagCooccur(Scorer):
    """Sigurbjörnsson and van Zwol: each tag votes for the 25 words that it most often meets."""

    def score(self, queries: Queries) -> np.ndarray:
        voters, counts, _ = self.folksonomy, self.folksonomy.counts(queries), self._companions
        parts = (queries[block] for block in blocks(len(queries.points), 1024))
        votes = thread_map(lambda part: self._mean_votes(part, counts), parts, voters.threads)
        others = counts[queries.asked.ids] - voters.own_uses(queries)
        return _bump(others, _DESCRIPTIVE) * np.concatenate([np.empty(0), *votes])

    def _mean_votes(self, queries: Queries, counts: np.ndarray) -> np.ndarray:
        (starts, companions, shared), carried = self._companions, queries.carried
        known = carried.ids < len(starts) - 1
        photos, tags = carried.rows[known], carried.ids[known]
        sizes = np.diff(carried.starts)[photos]
        fitted = self.folksonomy.is_fitted(queries.points)[photos]
        # Without the photo its own tags may drop in the order, and as many others rise.
        lengths = np.minimum(np.diff(starts)[tags], _COMPANIONS + sizes * fitted)
        run, places = runs(lengths)
        listed = starts[tags][run] + places
        words = companions[listed]
        together = shared[listed] - fitted[run] * PairValues.of_tags(carried).at(photos[run], words)
        order = np.lexsort((words, -together, places > 0, run))
        voting = (places < _COMPANIONS) & (together[order] > 0)
        weights = _bump(counts[tags] - fitted, _STABLE) / sizes
        votes = weights[run] * 4 / (4 + places)
        summed = PairValues(photos[run[voting]], words[order[voting]], votes[voting])
        return summed.at(queries.asked.rows, queries.asked.ids)

    @cached_property
    def _companions(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Where each word's list starts, the lists with the word itself first, and the counts."""
        carried = as_matrix(self.folksonomy.tags)
        both = (carried.T @ carried).tocsr()
        words, others = runs(np.diff(both.indptr))[0], both.indices
        order = np.lexsort((others, -both.data, others != words, words))
        return both.indptr, others[order], both.data[order]


class TagCooccurPlus(TagCooccur):
    """Li, Snoek and Worring: divided by the word's place under TagVote, among much used words."""

    def score(self, queries: Queries) -> np.ndarray:
        voters, baseline = self.folksonomy, Baseline(self.folksonomy)
        words = most_used(voters.tags, fewest=1)
        rivals, cast = narrowed(voters.tags, words), Ballots.of(voters, queries)

        def place_block(block: NeighborBlock) -> np.ndarray:
            neighbors, part = block.load(queries.k), queries[block.queries]
            scores = baseline.score_ballots(cast(neighbors), np.array([queries.k]), None)[:, 0]
            fitted, own = voters.is_fitted(part.points)[:, None], narrowed(part.carried, words)
            carriers = rivals.counts - fitted * as_matrix(own).toarray()
            priors = neighbors.voters[:, None] * carriers / np.maximum(rivals.photos - fitted, 1)
            votes = votes_for_all(neighbors.rows, np.ones(queries.k), rivals)
            by_photo = zip(
                np.sort(priors - votes), np.split(-scores, part.asked.starts[1:-1]), strict=True
            )
            return np.concatenate([1 + row.searchsorted(asked) for row, asked in by_photo])

        places = thread_map(place_block, queries.neighbors, voters.threads)
        return super().score(queries) / np.concatenate([np.empty(0), *places])


def _bump(counts: np.ndarray, peak: int) -> np.ndarray:
    return (counts > 0) * peak / (peak + np.abs(peak - np.log2(np.maximum(counts, 1))))
