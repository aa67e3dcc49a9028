"""SemanticField (Zhu, Ngo and Jiang): a right tag is like the photo's other tags."""

from functools import cached_property

import numpy as np

from tagvote.methods.folksonomy import Queries
from tagvote.methods.scorer import Scorer
from tagvote.methods.survey.pairs import beside
from tagvote.methods.survey.similarity import Similarity
from tagvote.parallel import blocks, thread_map

_PAIRS_AT_ONCE = 2**14


class SemanticField(Scorer):
    """The word's mean similarity to the photo's tags, or 0 if there are none."""

    @cached_property
    def similarity(self) -> Similarity:
        return Similarity(self.folksonomy)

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
