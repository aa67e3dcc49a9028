"""Correcting the chances by people's judgements."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse, special

# How far the log odds may be off: for all tags, in their slope, and for one word.
_DOUBT_OF_ALL, _DOUBT_OF_SLOPE, _DOUBT_OF_WORD = 1.0, 0.25, 1.0


@dataclass(frozen=True)
class Correction:
    """A logistic regression on the log odds."""

    words: np.ndarray  # the judged ones, sorted
    weights: np.ndarray

    @classmethod
    def fit(cls, chances: np.ndarray, words: np.ndarray, wrong: np.ndarray) -> Self:
        """It holds however the judged tags were chosen, if by their chances or words."""
        return cls._fit(chances, words, wrong, np.ones(len(words)), for_all=True)

    @classmethod
    def fit_to_picked(cls, chances: np.ndarray, words: np.ndarray, wrong: np.ndarray) -> Self:
        """For tags that were picked with the photo in sight, which say nothing of other words.

        People pick out the wrong and pass over the right. So a word's wrong marks together
        weigh at most one more than its right ones.
        """
        wrongs, rights = (np.bincount(words, side)[words] for side in (wrong, ~wrong))
        counts = np.where(wrong, np.minimum((rights + 1) / np.maximum(wrongs, 1), 1), 1)
        return cls._fit(chances, words, wrong, counts, for_all=False)

    @classmethod
    def _fit(
        cls,
        chances: np.ndarray,
        words: np.ndarray,
        wrong: np.ndarray,
        counts: np.ndarray,
        for_all: bool,
    ) -> Self:
        from scipy import optimize  # late, as it is slow to load and most runs have no judgements

        judged = np.unique(words)
        odds, terms = _terms(chances, words, judged)
        terms = terms * np.append([for_all] * 2, np.ones(len(judged)))

        def cost(weights: np.ndarray) -> tuple[float, np.ndarray]:
            shifted = odds + terms @ weights
            misfit = counts @ (np.logaddexp(0, shifted) - wrong * shifted) + weights @ weights / 2
            return misfit, terms.T @ (counts * (special.expit(shifted) - wrong)) + weights

        return cls(
            judged, optimize.minimize(cost, np.zeros(terms.shape[1]), jac=True, method="L-BFGS-B").x
        )

    def __call__(self, chances: np.ndarray, words: np.ndarray) -> np.ndarray:
        odds, terms = _terms(chances, words, self.words)
        shifts = terms @ self.weights
        return np.where(shifts == 0, chances, special.expit(odds + shifts))


def _terms(
    chances: np.ndarray, words: np.ndarray, judged: np.ndarray
) -> tuple[np.ndarray, sparse.csr_array]:
    """The log odds, and a column for each weight, scaled so that its prior is standard normal."""
    odds, rows = special.logit(chances.clip(1e-4, 1 - 1e-4)), np.flatnonzero(np.isin(words, judged))
    by_word = sparse.coo_array(
        (np.full(len(rows), _DOUBT_OF_WORD), (rows, np.searchsorted(judged, words[rows]))),
        (len(words), len(judged)),
    )
    for_all = np.column_stack([np.full(len(odds), _DOUBT_OF_ALL), _DOUBT_OF_SLOPE * odds])
    return odds, sparse.hstack([sparse.coo_array(for_all), by_word], format="csr")
