"""Suggestions by the auto method: the chance that someone would give a photo each word."""

from itertools import product

import numpy as np
from threadpoolctl import threadpool_limits

from tagvote.neighbors.points import Block, Points, Table
from tagvote.neighbors.search import search
from tagvote.parallel import thread_map
from tagvote.relevance.auto import VOTE_WEIGHTS
from tagvote.relevance.learner import Learner, candidate_ks

_JUDGED_TOP = 5


class Suggester:
    """Chooses k and the weight of votes by how many held-out user tags reach the top five."""

    @threadpool_limits.wrap(1, user_api="blas")
    def __init__(self, learner: Learner, most_k: int) -> None:
        self._learner, self._fit = learner, learner.probe.fit()
        points, tags = learner.folksonomy.points, learner.folksonomy.tags
        tagged = max(np.count_nonzero(np.diff(tags.starts)), 1)
        self._rates = (tags.counts[learner.words] / tagged).astype(np.float32)
        self.k, self.vote_weight = most_k, 1.0
        if not len(learner.words) or not len(learner.sample):
            return
        by_probe = learner.held_out_predictions(np.empty(0, int))[1] + self._rates
        table = search(points[learner.sample], points, most_k, learner.rules)
        neighbors = np.vstack(list(thread_map(lambda b: b.load().rows, table, learner.threads)))
        given = learner.labels[learner.sample].toarray() > 0

        def hits(k: int) -> list[int]:
            by_votes = learner.vote_shares(neighbors[:, :k])
            mixes = ((1 - weight) * by_probe + weight * by_votes for weight in VOTE_WEIGHTS)
            return [np.take_along_axis(given, _best(m, _JUDGED_TOP)[0], 1).sum() for m in mixes]

        ks = candidate_ks(most_k)[::-1]
        best = int(np.argmax(list(thread_map(hits, ks, learner.threads))))
        self.k, self.vote_weight = list(product(ks, VOTE_WEIGHTS))[best]

    def suggest(self, queries: Points, table: Table, top: int) -> tuple[np.ndarray, np.ndarray]:
        """As `voting.suggest_words`, among the words that are frequent enough to learn."""
        learner, weight = self._learner, self.vote_weight

        def suggest_block(block: Block) -> tuple[np.ndarray, np.ndarray]:
            seeds = queries[block.queries]
            chances = weight * learner.vote_shares(block.load(self.k).rows)
            chances += (1 - weight) * (self._fit(seeds) + self._rates)
            known = np.flatnonzero(seeds.rows < learner.labels.shape[0])
            places, carried = learner.labels[seeds.rows[known]].nonzero()
            chances[known[places], carried] = -np.inf
            chances[seeds.norms == 0] = -np.inf
            columns, scores = _best(chances, top)
            return np.where(scores > -np.inf, learner.words[columns], -1), scores

        words, scores = zip(*thread_map(suggest_block, table, learner.threads), strict=True)
        return np.vstack(words), np.vstack(scores)


def _best(chances: np.ndarray, top: int) -> tuple[np.ndarray, np.ndarray]:
    """The best columns of each row and their values, the lower on a tie. Overwrites `chances`."""
    shape = (len(chances), min(top, chances.shape[1]))
    columns, scores, rows = np.empty(shape, int), np.empty(shape), np.arange(len(chances))
    for place in range(shape[1]):
        columns[:, place] = chances.argmax(axis=1)
        scores[:, place] = chances[rows, columns[:, place]]
        chances[rows, columns[:, place]] = -np.inf
    return columns, scores
