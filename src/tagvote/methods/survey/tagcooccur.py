"""TagCooccur (Sigurbjörnsson and van Zwol), and TagCooccur+ (Li, Snoek and Worring)."""

from functools import cached_property

import numpy as np

from tagvote.methods.ballots import Ballots
from tagvote.methods.folksonomy import Queries
from tagvote.methods.scorer import Scorer
from tagvote.methods.survey.tag_arrays import (
    PairValues,
    as_matrix,
    most_used,
    narrowed,
    runs,
    votes_for_all,
)
from tagvote.methods.voting import Baseline
from tagvote.neighbors.points import Block
from tagvote.parallel import blocks, thread_map

_COMPANIONS = 25
_DESCRIPTIVE, _STABLE = 11, 9  # the log₂ of the counts at which a word and a tag weigh most


class TagCooccur(Scorer):
    """Each of the photo's tags votes for the 25 words that it most often comes with."""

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
    """Divided by the word's place under TagVote: 1, plus the much used words that beat it."""

    def score(self, queries: Queries) -> np.ndarray:
        voters, baseline = self.folksonomy, Baseline(self.folksonomy)
        words = most_used(voters.tags, fewest=1)
        rivals, cast = narrowed(voters.tags, words), Ballots.of(voters, queries)

        def place_block(block: Block) -> np.ndarray:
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
