"""The chance that a photo's one label is wrong, where the classes compete.

P(true class | photo) is a softmax of a held-out ridge regression, the fit of the class's name, a
user's own prediction and the class's frequency. A confusion matrix gives P(label | true class). EM
fits both to the labels, and the ridge is then fitted again to the inferred classes, so that it
unlearns consistent mistakes. With a weak feature EM takes the ridge's mistakes for the labels',
so there the share of wrong labels is assumed, and not fitted.
"""

import numpy as np
from scipy import sparse, special

from tagvote.methods.auto.learner import Learner
from tagvote.methods.auto.probe import FOLDS, Probe
from tagvote.methods.folksonomy import Queries
from tagvote.methods.scorer import best_columns
from tagvote.neighbors.points import Points
from tagvote.parallel import blocks

_CANDIDATES = 10  # classes for each photo, so that nothing is photos × classes
_REFITS, _ROUNDS = 2, 20
_CAUTION = 4  # times the penalty that predicts the labels best, which would follow their mistakes
_NAME_SPREAD = 0.02  # of the cosines of photos to a word
_PRIOR_PHOTOS = 50  # of each class, whose wrong labels follow the classes' sizes
_LEAST_PREDICTED = 1e-3  # since networks are overconfident
_SUREST = 0.995  # since the model is not exact
_LEAST_LEVEL = 0.25  # of a class, as a share of that of all
_MOST_WRONG, _ASSUMED_RATE = 0.5, 0.05
# The mean chance of a photo's likeliest class. Less will do with names, which saw no label.
_SURE, _SURE_BY_NAMES, _TELLING_SLOPE = 0.8, 0.55, 0.5

Contest = tuple[np.ndarray, np.ndarray, np.ndarray]


class Classes:
    """Fitted on the photos with one label. A class is a word of the folksonomy.

    With `predictions`, as `verdicts.predictions` gives them, it judges only the fitted photos.
    """

    def __init__(self, learner: Learner, predictions: np.ndarray | None = None) -> None:
        self._predictions = predictions
        self._probe: Probe
        self._learner, folksonomy = learner, learner.folksonomy
        tags, points, meanings = folksonomy.tags, folksonomy.points, folksonomy.meanings
        weights = learner.weights * (np.diff(tags.starts) == 1)
        rows, size = np.flatnonzero(weights), len(tags.words)
        given = tags.ids[tags.starts[rows]]
        counts = np.bincount(given, minlength=size)
        weights[rows] *= np.sqrt(counts.max() / counts[given])  # or large classes drown the small
        with np.errstate(divide="ignore"):
            self._frequencies = np.log(counts)
        sample = learner.sample
        self._centre = meanings and meanings.sides_of(points[sample]).sum(0) / max(len(sample), 1)
        self.rate_is_assumed = False
        if np.count_nonzero(counts) > 1 and not self._learn(rows, given, weights):
            self.rate_is_assumed = True
            self._learn(rows, given, weights)

    def _learn(self, rows: np.ndarray, given: np.ndarray, weights: np.ndarray) -> bool:
        """Returns whether the photos tell the classes apart well enough to believe the fit."""
        folksonomy, folds = self._learner.folksonomy, self._learner.folds
        points, shape = folksonomy.points, (folksonomy.tags.photos, len(self._frequencies))
        self._levels, self._slopes = np.ones(shape[1]), np.array([4.0, 1.0, 0.5])
        classes, truth, penalty = given[:, None], np.ones((len(rows), 1)), None
        for _ in range(_REFITS):
            places = np.repeat(rows, classes.shape[1]), classes.ravel()
            targets = sparse.csr_array((truth.ravel(), places), shape)
            self._probe = Probe(points, targets, weights, folds, folksonomy.threads, penalty)
            self._probe.penalty = penalty = penalty or _CAUTION * self._probe.penalty
            classes, terms = self._candidates(points, rows, given)
            by_photo = self._fit(classes, terms)
            truth = self._infer(classes, by_photo)
            if self._rate > _MOST_WRONG:
                return False
        names_tell = folksonomy.meanings and self._slopes[1] >= _TELLING_SLOPE
        return by_photo.max(axis=1).mean() >= (_SURE_BY_NAMES if names_tell else _SURE)

    def judge(self, queries: Queries) -> Contest:
        """For each pair the chance that it is wrong, the likeliest other class, and its chance.

        They are NaN and -1 for a photo with several labels, or a label that no fitted photo has.
        """
        tags, known = queries.asked, np.append(np.isfinite(self._frequencies), False)
        alone = (np.diff(tags.starts) == 1)[tags.rows]
        pairs = np.flatnonzero(alone & known[np.minimum(tags.ids, len(known) - 1)])
        wrong, rivals, of_rivals = np.full((3, len(tags.ids)), [[np.nan], [-1], [np.nan]])
        if len(pairs) and known.sum() > 1:
            classes, terms = self._candidates(queries.points, tags.rows[pairs], tags.ids[pairs])
            truth = self._infer(classes, self._by_photo(classes, terms))
            best = np.arange(len(pairs)), 1 + truth[:, 1:].argmax(axis=1)
            wrong[pairs], rivals[pairs], of_rivals[pairs] = (
                _SUREST * (1 - truth[:, 0]),
                classes[best],
                truth[best],
            )
        return wrong, rivals.astype(int), of_rivals

    def _candidates(
        self, points: Points, rows: np.ndarray, given: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Photos × classes, the given first, and for each the softmax's three terms."""
        folksonomy, size = self._learner.folksonomy, len(self._frequencies)
        meanings, count = (
            folksonomy.meanings,
            min(_CANDIDATES, np.isfinite(self._frequencies).sum()),
        )
        folds = np.append(self._learner.folds, FOLDS)[
            points.rows[rows].clip(max=len(folksonomy.points))
        ]
        classes, terms = np.empty((len(rows), count), int), np.empty((len(rows), count, 3))
        for fold in np.unique(folds):
            fit, members = (
                self._probe.fit(fold if fold < FOLDS else None),
                np.flatnonzero(folds == fold),
            )
            for block in blocks(len(members), 1024):
                part = members[block.start : block.stop]
                photos, own = points[rows[part]], np.zeros((len(part), size, 3), np.float32)
                own[..., 0] = fit(photos)
                if meanings:
                    sides = (meanings.sides_of(photos) - self._centre) / _NAME_SPREAD
                    own[..., 1] = sides @ meanings.vectors.T
                if self._predictions is not None:
                    predicted = self._predictions[rows[part]] + _LEAST_PREDICTED
                    own[..., 2] = np.nan_to_num(np.log(predicted))
                odds = self._odds(np.arange(size), own)
                odds[np.arange(len(part)), given[part]] = 1e9
                classes[part] = best_columns(odds, count)[0]
                terms[part] = np.take_along_axis(own, classes[part, :, None], axis=1)
        return classes, terms

    def _fit(self, classes: np.ndarray, terms: np.ndarray) -> np.ndarray:
        """Returns the chance of each candidate, given the photo alone."""
        size, labels = len(self._levels), np.repeat(classes[:, 0], classes.shape[1])
        # A ridge predicts less for a small or noisy class. Its level is that of its own photos.
        own = np.maximum(terms[:, 0, 0], 0)
        squares, sums = (np.bincount(classes[:, 0], v, size) + 1e-9 for v in (own**2, own))
        self._levels = np.maximum(
            squares / (sums + 1e-3), _LEAST_LEVEL * squares.sum() / sums.sum()
        )
        levelled = np.dstack([terms[..., 0] / self._levels[classes], terms[..., 1:]])
        self._rate = _ASSUMED_RATE if self.rate_is_assumed else 0.2
        self._confusions = sparse.csr_array((size, size))
        for _ in range(_ROUNDS):
            by_photo = self._by_photo(classes, terms)
            truth = self._infer(classes, by_photo)
            if not self.rate_is_assumed:
                self._rate = (len(truth) - truth[:, 0].sum() + 0.5) / (len(truth) + 10)
                self._confusions = sparse.csr_array(
                    (truth.ravel(), (classes.ravel(), labels)), (size, size)
                )
            # A step of Newton's method, under a standard normal prior scaled by 10.
            apart = levelled - np.einsum("pc,pct->pt", by_photo, levelled)[:, None]
            curvature = np.einsum("pc,pct,pcu->tu", by_photo, apart, apart) + 0.01 * np.eye(3)
            slope = np.einsum("pc,pct->t", truth, apart) - 0.01 * self._slopes
            change = np.linalg.solve(curvature, slope)
            self._slopes = np.maximum(self._slopes + change / max(np.abs(change).max(), 1), 0)
        return self._by_photo(classes, terms)

    def _odds(self, classes: np.ndarray, terms: np.ndarray) -> np.ndarray:
        by_ridge, by_name, by_prediction = self._slopes
        ridge = terms[..., 0] / self._levels[classes]
        others = by_name * terms[..., 1] + by_prediction * terms[..., 2]
        return by_ridge * ridge + others + self._frequencies[classes]

    def _by_photo(self, classes: np.ndarray, terms: np.ndarray) -> np.ndarray:
        return special.softmax(self._odds(classes, terms), axis=1)

    def _infer(self, classes: np.ndarray, by_photo: np.ndarray) -> np.ndarray:
        given, shares = classes[:, :1], special.softmax(self._frequencies)
        counted = self._confusions[classes.ravel(), np.repeat(given, classes.shape[1])]
        usual = np.where(
            classes == given, 1 - self._rate, self._rate * shares[given] / (1 - shares[classes])
        )
        joint = by_photo * (counted.reshape(classes.shape) + _PRIOR_PHOTOS * usual)
        joint /= self._confusions.sum(axis=1)[classes] + _PRIOR_PHOTOS
        return joint / joint.sum(axis=1, keepdims=True)
