"""A ridge regression from the feature to each tag, judged only on owners that it has not seen."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from tagvote.neighbors.points import Points, narrowed, usable_width
from tagvote.parallel import blocks, one_blas_thread, thread_map

FOLDS = 10
_TUNING_FOLDS = 3
_TUNING_PHOTOS = 3000
TUNING_WORDS = 200
_PENALTIES = 2.0 ** np.arange(-3, 11)  # in units of the photos' total variance


@dataclass(frozen=True)
class Fit:
    """Predicts how far above its average a photo's chance of each word is."""

    coefficients: np.ndarray  # words × dimensions
    centre: np.ndarray

    def __call__(self, points: Points) -> np.ndarray:
        return self._centred(points) @ self.coefficients.T

    def of_pairs(self, points: Points, places: np.ndarray, columns: np.ndarray) -> np.ndarray:
        predicted = np.empty(len(places), np.float32)
        for block in blocks(len(places), 1024):
            part = slice(block.start, block.stop)
            centred = self._centred(points[places[part]])
            predicted[part] = np.einsum("ij,ij->i", centred, self.coefficients[columns[part]])
        return predicted

    def _centred(self, points: Points) -> np.ndarray:
        return narrowed(points, len(self.centre)).unit(np.float32) - self.centre


@dataclass(frozen=True)
class _Moments:
    """Weighted sums over some photos: of 1, x, xxᵀ, y and yxᵀ."""

    weight: float
    x: np.ndarray
    xx: np.ndarray
    y: np.ndarray
    yx: np.ndarray

    def plus(self, other: "_Moments", sign: int = 1) -> "_Moments":
        mine, theirs = vars(self).values(), vars(other).values()
        return _Moments(*(a + sign * b for a, b in zip(mine, theirs, strict=True)))

    def centred(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        mean = self.x / max(self.weight, 1e-9)
        return mean, self.xx - np.outer(self.x, mean), self.yx - np.outer(self.y, mean)


class Probe:
    """`labels` is photos × words, most frequent word first. A weight of zero leaves a photo out."""

    def __init__(
        self,
        points: Points,
        labels: sparse.csr_array,
        weights: np.ndarray,
        folds: np.ndarray,
        threads: int,
        penalty: float | None = None,
    ) -> None:
        self._points = narrowed(points, usable_width(points))
        self._labels, self._weights = labels, weights
        self._members = [np.flatnonzero((folds == f) & (weights > 0)) for f in range(FOLDS)]
        moments = thread_map(self._moments, range(FOLDS), threads)
        self._total = next(moments)
        for fold in moments:
            self._total = self._total.plus(fold)
        _, scatter, _ = self._total.centred()
        self._variance = max(np.trace(scatter) / max(self._total.weight, 1e-9), 1e-9)
        if penalty is None:
            errors = sum(thread_map(self._errors, range(_TUNING_FOLDS), threads))
            penalty = float(_PENALTIES[np.argmin(errors)])
        self.penalty = penalty

    @one_blas_thread
    def fit(self, without_fold: int | None = None) -> Fit:
        mean, scatter, covariances = self._training(without_fold).centred()
        scatter[np.diag_indices_from(scatter)] += self.penalty * self._variance
        coefficients = linalg.cho_solve(linalg.cho_factor(scatter), covariances.T).T
        return Fit(coefficients.astype(np.float32), mean.astype(np.float32))

    def _training(self, without_fold: int | None) -> _Moments:
        if without_fold is None:
            return self._total
        return self._total.plus(self._moments(without_fold), -1)

    def _moments(self, fold: int) -> _Moments:
        members = self._members[fold]
        size, words = self._points.vectors.shape[1], self._labels.shape[1]
        xx, yx = np.zeros((size, size)), np.zeros((words, size))
        x, y = np.zeros(size), np.zeros(words)
        for block in blocks(len(members), 4096):
            rows = members[block.start : block.stop]
            roots = np.sqrt(self._weights[rows])
            scaled = self._points[rows].unit() * roots[:, None]
            carried = self._labels[rows].T * roots
            xx += scaled.T @ scaled
            yx += carried @ scaled
            x += roots @ scaled
            y += carried @ roots
        return _Moments(float(self._weights[members].sum()), x, xx, y, yx)

    def _errors(self, fold: int) -> np.ndarray:
        """For each penalty, the fold's squared error on the frequent words, each counting alike."""
        rows = self._members[fold][:_TUNING_PHOTOS]
        mean, scatter, covariances = self._training(fold).centred()
        rates = self._total.y[:TUNING_WORDS] / max(self._total.weight, 1e-9)
        strengths, axes = np.linalg.eigh(scatter)
        photos = (self._points[rows].unit() - mean) @ axes
        words = covariances[:TUNING_WORDS] @ axes
        wanted = self._labels[rows][:, :TUNING_WORDS].toarray() - rates
        errors = []
        for penalty in _PENALTIES:
            predicted = photos @ (words / (strengths + penalty * self._variance)).T
            per_word = self._weights[rows] @ np.square(predicted - wanted)
            errors.append((per_word / np.maximum(rates, 1e-9)).sum())
        return np.array(errors)
