"""The chance that a keyword is wrong, from how far its photo stands out among those without it.

A stray tag's `standing` is that of any photo: standard normal. A right tag's is its word's strength
times how plainly the photo shows it. Some words are not visual, and some are venues, half of whose
right tags do not show. The rate of stray tags and the prior of strength and plainness are shared by
the words, and fitted by EM.
"""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from scipy import sparse, special

_GRID = np.r_[-2.5:5:0.25, 5:9:0.5, 9:17]  # of standings
_STRENGTHS = np.geomspace(1.5, 14, 12)
_SHAPES = (2, 5, 12, 30)  # of the gamma law of plainness
_SCATTER = 0.5  # of the tags that photos show equally plainly
_FAINT, _HIDDEN = 0.08, 0.005  # of any word's right tags show a little, and not at all
_VENUES = 0.03  # of the visual words. Fitted, this share could explain any noise away
_LEAST_RATE = 0.02  # or a lone blunder would pass for a faint tag
_MOST_USES = 200  # that count for one word, since the model is not exact
_ROUNDS = 40
# The log odds of a near miss, as `river` is on a lake: a constant, per unit of score, and per
# e-fold of the word's share of the photos. No collection tells them; they are from people's tags.
_NEAR_MISS = (-3.0, -3.0, -0.7)
_LEAST_SHARE = 0.005
# A word's state: not visual, or else each strength and shape as a plain word, and as a venue.
_UNSHOWN = np.r_[1, np.repeat([0, 0.5], len(_STRENGTHS) * len(_SHAPES))][:, None]


@dataclass(frozen=True)
class Keywords:
    """rate: of stray tags. prior: of each strength and shape.

    counts: words × standings, of the fitted tags. The last row is for any other word.
    missed: the share of seemingly stray tags that are right, as the feature is weak.
    """

    rate: float
    prior: np.ndarray
    counts: sparse.csr_array
    missed: float = 0

    @classmethod
    def fit(
        cls, words: np.ndarray, standings: np.ndarray, weights: np.ndarray, concrete: np.ndarray
    ) -> Self:
        """From each pair's word, standing and weight, and each word's prior of being visual."""
        nearest = np.rint(np.interp(standings, _GRID, np.arange(len(_GRID)))).astype(int)
        counts = sparse.csr_array((weights, (words, nearest)), (len(concrete) + 1, len(_GRID)))
        uses, kinds = counts.sum(axis=1), len(_UNSHOWN) // 2
        counts = sparse.diags_array(_MOST_USES / np.maximum(uses, _MOST_USES)) @ counts
        # From a low rate, EM would take the words of a noisy collection for venues.
        model, used = cls(0.4, np.full(kinds, 1 / kinds), counts), np.flatnonzero(uses)
        for _ in range(_ROUNDS if len(used) else 1):
            states, stray = model._states(used, concrete)[:, 1:], model._shares(model.rate)[1:]
            found = states.T @ counts[used]  # visual states × standings
            prior = (np.minimum(uses[used], 1) @ states).reshape(2, -1).sum(axis=0) + 0.05
            rate = max((found * stray).sum() / (found.sum() + 1), _LEAST_RATE)
            model = cls(rate, prior / prior.sum(), counts)
        return model

    def judge(self, words: np.ndarray, standings: np.ndarray, concrete: np.ndarray) -> np.ndarray:
        """Three chances for each pair: that its word is visual, that the tag is stray, and that it
        is right although its word is not one that the photo must show.
        """
        asked, words = np.unique(words, return_inverse=True)
        states, place = (
            self._states(asked, concrete),
            np.interp(standings, _GRID, range(len(_GRID))),
        )
        below = np.minimum(place.astype(int), len(_GRID) - 2)
        chances = [1 - states[words, 0]]
        for part in (self.rate * (1 - self.missed), (1 - self.rate) * _UNSHOWN):
            # A photo that fits better is never the likelier to be wrong, though tails may cross.
            table = states @ np.minimum.accumulate(self._shares(part), axis=1)
            low, high = table[words, below], table[words, below + 1]
            chances.append(low + (place - below) * (high - low))
        return np.array(chances)

    def _states(self, words: np.ndarray, concrete: np.ndarray) -> np.ndarray:
        """Words × states: the posterior."""
        visual = np.outer(concrete[words], np.outer([1 - _VENUES, _VENUES], self.prior))
        counts = self.counts[np.minimum(words, self.counts.shape[0] - 1)]
        priors = np.column_stack([1 - concrete[words], visual])
        return special.softmax(np.log(priors) + counts @ np.log(self._mixed()).T, axis=1)

    def _mixed(self) -> np.ndarray:
        """States × standings: the density of all tags."""
        return self.rate * _densities()[0] + (1 - self.rate) * _densities()

    def _shares(self, part: float | np.ndarray) -> np.ndarray:
        """States × standings: the share there of a `part` of all tags that stands as any photo."""
        return part * _densities()[0] / self._mixed()


def near_misses(scores: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The odds for tags with these auto scores, whose words are on these shares of the photos."""
    constant, per_score, per_share = _NEAR_MISS
    rarity = np.log(np.maximum(shares, _LEAST_SHARE))
    return np.exp(constant + per_score * np.maximum(scores, 0) + per_share * rarity)


@cache
def _densities() -> np.ndarray:
    """States × standings, of right tags."""

    def normal(means: np.ndarray, spread: float) -> np.ndarray:
        edges = np.r_[-np.inf, (_GRID[1:] + _GRID[:-1]) / 2, np.inf]
        return np.diff(special.ndtr((edges - means[..., None]) / spread), axis=-1)

    steps, strengths = (np.arange(200) + 0.5) / 200, _STRENGTHS[:, None, None]
    plainness = np.array([special.gammaincinv(shape, steps) / shape for shape in _SHAPES])
    plain = normal(strengths * plainness, _SCATTER).mean(axis=2)
    faint = normal(strengths * steps, 1).mean(axis=2)
    stray = 0.99 * normal(np.zeros(()), 1) + 0.01 * plain.mean(axis=(0, 1))  # some are lucky
    shown = ((1 - _FAINT - _HIDDEN) * plain + _FAINT * faint + _HIDDEN * stray).reshape(
        -1, len(_GRID)
    )
    return _UNSHOWN * stray + (1 - _UNSHOWN) * np.vstack([stray, shown, shown])
