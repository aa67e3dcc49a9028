"""Evidence for words, measured against the photos that lack them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tagvote.compiled import kernel

LEAST_LEVEL = 2  # standard deviations; keeps words with little evidence near zero
_USUAL_LEVEL, _USUAL_USES = 3, 3
_NULL_QUANTILES = np.linspace(0, 1, 101)
TERMS = ("per_prediction", "per_vote_share", "per_meaning", "offset")


@dataclass(frozen=True)
class Signal:
    """Values for some pairs, and for every word on the sample photos.

    Each word's values are a linear function of the probe's prediction, the share of votes and the
    fit of its meaning. `terms` follows that function through every step, so that it can be
    applied to other photos.
    """

    columns: np.ndarray
    of_pairs: np.ndarray
    of_sample: np.ndarray  # words × sample
    lacking: np.ndarray  # likewise
    terms: np.ndarray  # words × TERMS

    def standardized(self, scaled: bool = True) -> Self:
        counts = np.maximum(self.lacking.sum(axis=1), 1).astype(np.float32)
        means = (self.of_sample * self.lacking).sum(axis=1) / counts
        centred = replace(
            self,
            of_pairs=self.of_pairs - means[self.columns],
            of_sample=self.of_sample - means[:, None],
            terms=self.terms - np.outer(means, [0, 0, 0, 1]),
        )
        spreads = np.sqrt((np.square(centred.of_sample) * self.lacking).sum(axis=1) / counts)
        return centred._divided(np.where((spreads > 1e-7) & scaled, spreads, 1))

    def levelled(self, drawn_to_usual: bool = False) -> Self:
        """From standard deviations to shares of the level that a word's right tags reach.

        That level is the mean of its tags' values weighted by themselves, which wrong tags,
        being near zero, hardly move. A few uses cannot tell it, so it may be `drawn_to_usual`.
        """
        signal = self.standardized()
        above, words = np.maximum(signal.of_pairs, 0), len(self.lacking)
        squares, sums = (np.bincount(self.columns, v, words) for v in (above**2, above))
        if drawn_to_usual:
            squares, sums = (
                squares + _USUAL_USES * _USUAL_LEVEL**2,
                sums + _USUAL_USES * _USUAL_LEVEL,
            )
        levels = np.maximum(squares / np.maximum(sums, 1e-9), LEAST_LEVEL).astype(np.float32)
        return signal._divided(levels)

    def mixed(self, other: Self, weight: float | np.ndarray) -> Self:
        """The other's `weight` is one for all words, or one for each."""
        by_pair = by_word = weight
        if isinstance(weight, np.ndarray):
            by_pair, by_word = weight[self.columns], weight[:, None]
        return replace(
            self,
            of_pairs=(1 - by_pair) * self.of_pairs + by_pair * other.of_pairs,
            of_sample=(1 - by_word) * self.of_sample + by_word * other.of_sample,
            terms=(1 - by_word) * self.terms + by_word * other.terms,
        )

    def beside(self, values: np.ndarray) -> Self:
        """With more sample photos, which lack every word and have these values for each."""
        more = np.tile(values, (len(self.lacking), 1))
        lacking = np.hstack([self.lacking, np.ones(more.shape, bool)])
        return replace(self, of_sample=np.hstack([self.of_sample, more]), lacking=lacking)

    def _divided(self, by_word: np.ndarray) -> Self:
        return replace(
            self,
            of_pairs=self.of_pairs / by_word[self.columns],
            of_sample=self.of_sample / by_word[:, None],
            terms=self.terms / by_word[:, None],
        )

    def background(self) -> tuple[np.ndarray, np.ndarray]:
        """Each word's values on photos without it, sorted, and how many there are."""
        return np.sort(np.where(self.lacking, self.of_sample, np.inf)), self.lacking.sum(axis=1)

    def nulls(self) -> list[np.ndarray]:
        """The percentiles of each word's background, from the 0th to the 100th."""
        ordered, sizes = self.background()
        places = np.rint(np.maximum(sizes - 1, 0)[:, None] * _NULL_QUANTILES).astype(int)
        return list(np.take_along_axis(ordered, places, axis=1))

    def beaten(self) -> np.ndarray:
        return _share_beaten(self.of_pairs, self.columns, *self.background())

    def mean_by_word(self, values: np.ndarray) -> np.ndarray:
        uses = np.bincount(self.columns, minlength=len(self.lacking))
        return np.bincount(self.columns, values, len(uses)) / np.maximum(uses, 1)

    def aucs(self) -> np.ndarray:
        return self.mean_by_word(self.beaten())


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
