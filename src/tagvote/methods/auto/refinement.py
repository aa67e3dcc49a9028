"""The method auto-refine, which ranks any words for a photo by its pixels and its other tags."""

import numpy as np

from tagvote.methods.auto.assessment import Assessment
from tagvote.methods.auto.learner import Learner
from tagvote.methods.auto.scorer import Auto
from tagvote.methods.folksonomy import Folksonomy, Queries
from tagvote.methods.survey.tag_arrays import PairValues, as_matrix, beside, only
from tagvote.methods.survey.training import fit_log_odds
from tagvote.parallel import blocks

_GIVEN = 2  # the log odds that the owner's giving a word adds
_WEIGHT_OF_COMPANY = 0.25
_PRIOR_PHOTOS = 10  # that a word's rate counts as, beside the photos with another word


class AutoRefine(Auto):
    """Auto's score as log odds, and what the photo's tags add. Its suggestions are auto's."""

    def score(self, queries: Queries) -> np.ndarray:
        by_pixels = _as_log_odds(self.learner, self.assessment, queries, super().score(queries))
        return by_pixels + by_tags(self.folksonomy, queries)


def _as_log_odds(
    learner: Learner, assessment: Assessment, queries: Queries, scores: np.ndarray
) -> np.ndarray:
    """That a photo with such a score is given the word, if the ones weighed as the zeros do."""
    folksonomy, words = learner.folksonomy, learner.words
    counts, photos = folksonomy.counts(queries), folksonomy.tags.photos
    heavier = photos * max(len(words), 1) / max(counts[words].sum(), 1)
    priors = np.log(heavier * (counts + 1) / (photos - counts + 1))
    uses = assessment.pairs["score"].groupby(folksonomy.tags.ids)
    lines = np.zeros((len(words), 2))
    for line, word in zip(lines, words, strict=True):
        given, null = uses.get_group(word).to_numpy(), np.asarray(assessment.words["null"][word])
        line[:] = _fit(given, null, photos - len(given), heavier, priors[word])
    # A word that is too rare to learn takes the others' usual line.
    every = np.tile(np.median(lines, axis=0) if len(words) else [1.0, 0], (len(counts), 1))
    every[words] = lines
    slopes, offsets = every[queries.asked.ids].T
    return np.maximum(slopes, 0.01) * scores + offsets + priors[queries.asked.ids]


def _fit(
    given: np.ndarray, null: np.ndarray, lacking: int, heavier: float, prior: float
) -> tuple[float, float]:
    """The slope, and the offset beyond the prior. Percentiles stand for the photos without it."""
    if not np.isfinite(null).all():  # no photo of the sample lacks the word
        return 1, 0
    sizes = len(given), len(null)
    targets = np.repeat([(len(given) + 1) / (len(given) + 2), 1 / (lacking + 2)], sizes)
    weights = np.repeat([heavier, lacking / (len(null) - 1)], sizes)
    weights[[len(given), -1]] /= 2
    slope, offset = fit_log_odds(np.r_[given, null].astype(float), targets, weights, 0.0, prior)
    return slope, offset - prior


def by_tags(folksonomy: Folksonomy, queries: Queries) -> np.ndarray:
    """What the photo's own tags add: the word itself, and those in whose company it is usual."""
    tags, asked, carried = folksonomy.tags, queries.asked, queries.carried
    both = (as_matrix(only(tags, np.isin(tags.ids, asked.ids))).T @ as_matrix(tags)).tocoo()
    together, counts = PairValues(both.row, both.col, both.data), folksonomy.counts(queries)
    own, fitted = folksonomy.own_uses(queries), folksonomy.is_fitted(queries.points)[asked.rows]
    rates = (counts[asked.ids] - own + 1) / (tags.photos - fitted + 1)
    added = np.empty(len(asked.ids))
    for block in blocks(len(added), 2**14):
        pairs, others = beside(asked, carried, block)
        words = asked.ids[pairs]
        shared = (together.at(words, others) - own[pairs]) / rates[pairs]
        lifts = (shared + _PRIOR_PHOTOS) / (counts[others] - fitted[pairs] + _PRIOR_PHOTOS)
        given, number, company = (
            np.bincount(pairs - block.start, values, len(block))
            for values in (words == others, words != others, np.log(lifts) * (words != others))
        )
        # Tags repeat each other, so their evidence grows only with the root of their number.
        tempered = company / np.sqrt(np.maximum(number, 1))
        added[block.start : block.stop] = _GIVEN * given + _WEIGHT_OF_COMPANY * tempered
    return added
