"""Correcting the chances by people's judgements."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse, special

# How far the log odds may be off: for all tags, in their slope, and for one word.
_DOUBT_OF_ALL, _DOUBT_OF_SLOPE, _DOUBT_OF_WORD = 1.0, 0.25, 1.0


@dataclass(frozen=True)
class Correction:
    """A logistic regression on the log odds. It holds however the judged tags were chosen, if by
    their chances or words.
    """

    words: np.ndarray  # the judged ones, sorted
    weights: np.ndarray

    @classmethod
    def fit(cls, chances: np.ndarray, words: np.ndarray, wrong: np.ndarray) -> Self:
        from scipy import optimize  # late, as it is slow to load and most runs have no judgements

        judged = np.unique(words)
        odds, terms = _terms(chances, words, judged)

        def cost(weights: np.ndarray) -> tuple[float, np.ndarray]:
            shifted = odds + terms @ weights
            misfit = (np.logaddexp(0, shifted) - wrong * shifted).sum() + weights @ weights / 2
            return misfit, terms.T @ (special.expit(shifted) - wrong) + weights

        return cls(
            judged, optimize.minimize(cost, np.zeros(terms.shape[1]), jac=True, method="L-BFGS-B").x
        )

    def __call__(self, chances: np.ndarray, words: np.ndarray) -> np.ndarray:
        odds, terms = _terms(chances, words, self.words)
        return special.expit(odds + terms @ self.weights)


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
