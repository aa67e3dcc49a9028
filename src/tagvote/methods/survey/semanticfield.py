"""SemanticField (Zhu, Ngo and Jiang), and the similarity of words that other methods use too."""

from functools import cached_property

import numpy as np

from tagvote.methods.folksonomy import Folksonomy, Queries
from tagvote.methods.scorer import Scorer
from tagvote.methods.survey.tag_arrays import PairValues, as_matrix, beside, only
from tagvote.parallel import blocks, thread_map

FEWEST_OWNERS = 10
_PAIRS_AT_ONCE = 2**14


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
    """The word's mean similarity to the photo's tags, or 0 if there are none."""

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
