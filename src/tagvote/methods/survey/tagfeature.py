"""TagFeature (Chen, Xu, Tsang and Luo): the chances of frequent tags are a feature for any word."""

from functools import cached_property, partial

import numpy as np

from tagvote.methods.survey.classifiers import (
    BAG,
    FEWEST_EXAMPLES,
    Classifiers,
    Trainer,
    calibrated_mean,
    draw,
    with_bias,
)
from tagvote.methods.survey.sigmoid import sigmoid
from tagvote.methods.survey.similarity import Similarity
from tagvote.methods.survey.svm import fit_svm
from tagvote.methods.survey.vocabulary import most_used
from tagvote.neighbors.points import Points

_FEATURE_WORDS = 400
_BAGS = 5
_RELATED, _RELATED_SHARE = 100, 0.1


class TagFeature(Classifiers):
    def trainer(self, words: np.ndarray) -> Trainer:
        return partial(self._train, self.inputs(self.folksonomy.points), self._similarity)

    def inputs(self, points: Points) -> np.ndarray:
        if not len(planes := self._feature_planes()):
            return with_bias(points)
        # In float64, a photo's rounded chances do not depend on which photos stand beside it.
        chances = sigmoid(with_bias(points) @ planes.T.astype(float))
        return with_bias(points, chances / chances.sum(axis=1, keepdims=True))

    def _feature_planes(self) -> np.ndarray:
        if "feature" not in self.learned:
            voters = self.folksonomy
            words = np.intersect1d(most_used(voters.tags, _FEATURE_WORDS), self.learnable)
            trainer = partial(self._train, with_bias(voters.points), self._similarity)
            self.learned["feature"] = self.train(words, trainer)
        return self.learned["feature"]

    def _train(
        self,
        inputs: np.ndarray,
        similarity: Similarity,
        word: int,
        carriers: np.ndarray,
        others: np.ndarray,
        rng: np.random.Generator,
    ) -> np.ndarray:
        others = self._unrelated(others, word, similarity)
        bags = [(draw(carriers, BAG, rng), draw(others, BAG, rng)) for _ in range(_BAGS)]
        alike = max(len(carriers), len(others)) <= BAG
        planes = [fit_svm(inputs, *bag) for bag in bags[: 1 if alike else _BAGS]]
        positives, negatives = (np.unique(side) for side in zip(*bags, strict=True))
        return calibrated_mean(inputs, planes, positives, negatives)

    def _unrelated(self, rows: np.ndarray, word: int, similarity: Similarity) -> np.ndarray:
        """Those without the word's nearest. In a small vocabulary 100 would leave no photo."""
        tags, common = self.folksonomy.tags, np.flatnonzero(similarity.common)
        alike = similarity.between(np.full(len(common), word), common) * (common != word)
        nearest = np.argsort(-alike, kind="stable")[
            : int(min(_RELATED, _RELATED_SHARE * len(common)))
        ]
        related = np.zeros(len(tags.words), bool)
        related[common[nearest]] = alike[nearest] > 0
        kept = rows[np.bincount(tags.rows[related[tags.ids]], minlength=tags.photos)[rows] == 0]
        return kept if len(kept) >= FEWEST_EXAMPLES else rows

    @cached_property
    def _similarity(self) -> Similarity:
        return Similarity(self.folksonomy)
