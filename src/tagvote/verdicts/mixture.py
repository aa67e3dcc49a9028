"""The chance that a tag is wrong, from how far its photo stands out among those without it.

A stray tag's `standing` is that of any photo: standard normal. A right tag's is its word's strength
times how plainly the photo shows it, and some right tags are hidden altogether. One word cannot
tell hidden tags from stray ones. But the rate of stray tags is much the same for all words, so the
words that hide the fewest give it away.
"""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import numpy as np
from scipy import sparse, special

from tagvote.parallel import blocks

_EDGES = np.r_[np.arange(-1.5, 4, 0.25), 4, 4.5, 5, 5.5, 6, 7, 8, 10, 12, 16]
_STRENGTHS = np.array([0, 0.5, 1, 1.5, 2, 2.5, 3, 4, 5, 6.5, 8, 11, 16])
_VISUAL_STRENGTH = 1
_SHAPES = (5, 20)  # of the gamma law of plainness
_SCATTER = 0.4  # of the tags that a photo shows equally plainly
_RATES = special.expit(np.arange(-7, 2.1, 0.35))
_USUAL_RATE, _RATE_DOUBT = 0.05, 2.0  # the doubt in log odds
_RATE_SPREAD = 0.3  # between the words of a collection, likewise
_MOST_USES = 200  # that count for one word, since the model is not exact
_PRIOR_WORDS = 4
_MOST_HIDING = 0.3  # of the words hide more than the least. Without a bound, any noise could hide
_ROUNDS = 30
# Some wrong tags are near misses, as `river` is on a lake. Nothing in a collection tells how many,
# so they never make a tag more than doubtful.
_NEAR_STRENGTH, _NEAREST, _MOST_FOR_A_NEAR_MISS = 0.3, 1.2, 0.65


@dataclass(frozen=True)
class Habits:
    """What is expected of tags before any are seen.

    hidden: the shares of a word's right tags that may be hidden, and `of_words`: for how many.
    near_misses: for each other tag.
    """

    hidden: tuple[float, ...]
    of_words: tuple[float, ...]
    near_misses: float

    def hiding_at_least(self, share: float) -> Self:
        return replace(self, hidden=tuple(max(hidden, share) for hidden in self.hidden))


KEYWORDS = Habits((0.02, 0.1, 0.25, 0.5), (0.7, 0.15, 0.1, 0.05), 0.25)
CLASSES = Habits((0.005, 0.03, 0.15), (0.7, 0.25, 0.05), 0.02)


@dataclass(frozen=True)
class Mixture:
    """wrong: words × bins of standing. visual: by word, the chance that pixels tell it.

    Each has a last row for a word that the collection lacks.
    """

    wrong: np.ndarray
    visual: np.ndarray
    rate: float

    def chances(self, words: np.ndarray, standings: np.ndarray) -> np.ndarray:
        """Straight between the middles of the bins."""
        middles = np.r_[_EDGES[0], (_EDGES[1:] + _EDGES[:-1]) / 2, _EDGES[-1]]
        middles[[0, -1]] += -1.5, 1
        place = np.interp(standings, middles, np.arange(len(middles)))
        below, rows = (
            np.minimum(place.astype(int), len(middles) - 2),
            np.minimum(words, len(self.wrong) - 1),
        )
        share = place - below
        return (1 - share) * self.wrong[rows, below] + share * self.wrong[rows, below + 1]


def fit_mixture(
    words: np.ndarray, standings: np.ndarray, owners: np.ndarray, groups: np.ndarray, habits: Habits
) -> Mixture:
    """From each pair's word and standing, and by word its number of `owners` and its group.

    Words of a group share their priors of strength and hiding. A new word is of group 0.
    """
    shape = (len(owners) + 1, len(_EDGES) + 1)
    counts = sparse.coo_array(
        (np.ones(len(words)), (words, np.searchsorted(_EDGES, standings))), shape
    ).toarray()
    # One owner's uses of a word are much alike, so they count as one.
    counts *= (
        np.minimum(np.append(owners, 0), _MOST_USES) / np.maximum(counts.sum(axis=1), 1)
    ).clip(max=1)[:, None]
    alike, places, sizes = np.unique(
        np.column_stack([np.append(groups, 0), counts]),
        axis=0,
        return_inverse=True,
        return_counts=True,
    )
    groups, counts = alike[:, 0].astype(int), alike[:, 1:]
    log_densities, wrong = _states(habits)

    def likelihoods(rows: range) -> np.ndarray:
        """Words × rates × strengths × shapes × hidden shares."""
        logs = counts[rows.start : rows.stop] @ log_densities.T
        scaled = np.exp(logs - logs.max(axis=1, keepdims=True))
        return scaled.reshape(len(rows), len(_RATES), len(_STRENGTHS), len(_SHAPES), -1)

    parts = blocks(len(counts), 256)
    summed = np.concatenate([likelihoods(rows).sum(axis=3, dtype=np.float32) for rows in parts])
    rate, of_rates, of_groups = _shared_priors(summed, groups, sizes, np.array(habits.of_words))
    chances, visual = [], []
    for rows in parts:
        posterior = likelihoods(rows) * of_rates[:, None, None, None]
        posterior *= of_groups[groups[rows.start : rows.stop]][:, None, :, None]
        posterior /= posterior.sum(axis=(1, 2, 3, 4), keepdims=True)
        chances.append(posterior.reshape(len(rows), -1) @ wrong)
        visual.append(posterior[:, :, _STRENGTHS >= _VISUAL_STRENGTH].sum(axis=(1, 2, 3, 4)))
    places = places.ravel()
    # A photo that fits worse is never the likelier to be right, though the laws' tails may cross.
    low, high = np.split(np.concatenate(chances), [np.searchsorted(_EDGES, 1.5)], axis=1)
    falling = np.hstack([low, np.minimum.accumulate(high, axis=1)])
    falling = np.maximum.accumulate(falling[:, ::-1], axis=1)[:, ::-1]
    return Mixture(falling[places], np.concatenate(visual)[places], rate)


def _shared_priors(
    likelihoods: np.ndarray, groups: np.ndarray, sizes: np.ndarray, usual_hiding: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    """The collection's rate, the prior of a word's rate, and groups × strengths × hidden shares.

    By expectation and maximisation, from words × rates × strengths × hidden shares.
    """
    odds = special.logit(_RATES)
    around = special.softmax(-0.5 * np.square((odds - odds[:, None]) / _RATE_SPREAD), axis=1)
    around = 0.98 * around + 0.02 / len(odds)  # one word may be full of wrong tags
    doubt = -0.5 * np.square((odds - special.logit(_USUAL_RATE)) / _RATE_DOUBT)
    members = (groups == np.arange(groups.max() + 1)[:, None]) * sizes
    usual = np.outer(np.full(len(_STRENGTHS), 1 / len(_STRENGTHS)), usual_hiding)
    flat, of_groups = (
        likelihoods.reshape(len(groups), len(odds), -1),
        np.stack([usual] * len(members)),
    )
    for _ in range(_ROUNDS):
        priors = of_groups[groups].reshape(len(groups), -1, 1).astype(np.float32)
        rates = special.softmax(sizes @ np.log((flat @ priors)[..., 0] @ around.T) + doubt)
        of_rates = rates @ around
        shares = (of_rates.astype(np.float32) @ flat) * priors[..., 0]
        found = (members @ (shares / shares.sum(axis=1, keepdims=True))).reshape(of_groups.shape)
        found += _PRIOR_WORDS * usual
        found /= found.sum(axis=(1, 2), keepdims=True)
        hiding = found.sum(axis=1, keepdims=True)
        hiding[..., 1:] *= np.minimum(_MOST_HIDING / (1 - hiding[..., :1]), 1)
        hiding[..., 0] = 1 - hiding[..., 1:].sum(axis=2)
        of_groups = found.sum(axis=2, keepdims=True) * hiding
    return float(rates @ _RATES), of_rates, of_groups


@lru_cache(maxsize=4)
def _states(habits: Habits) -> tuple[np.ndarray, np.ndarray]:
    """States × bins: the log density, and the chance of being wrong."""

    def normal(means: np.ndarray, spreads: np.ndarray | float = 1) -> np.ndarray:
        edges = np.r_[-np.inf, _EDGES, np.inf]
        return np.diff(special.ndtr((edges - means[..., None]) / spreads), axis=-1)

    steps, strengths = (np.arange(100) + 0.5) / 100, _STRENGTHS[:, None, None]
    plainness = np.array([special.gammaincinv(shape, steps) / shape for shape in _SHAPES])
    scatter = np.interp(strengths, [0, 1], [1, _SCATTER])[..., None]
    shown = normal(strengths * plainness, scatter).mean(axis=2)
    # A few photos stand out far more than a normal law allows.
    stray = 0.995 * normal(np.zeros(())) + 0.005 * shown[:, 0].mean(axis=0)
    hidden, rates = np.array(habits.hidden)[:, None], _RATES[:, None, None, None, None]
    densities = rates * stray + (1 - rates) * ((1 - hidden) * shown[:, :, None] + hidden * stray)
    near = habits.near_misses * normal(np.minimum(_NEAR_STRENGTH * strengths, _NEAREST), 1.2)
    wrong = np.maximum(rates * stray / densities, _MOST_FOR_A_NEAR_MISS * near / (near + densities))
    return np.log(densities).reshape(-1, len(stray)), wrong.reshape(-1, len(stray))
