"""TagFeature and RelExample, which train a linear classifier for each word."""

from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property, partial
from typing import Self

import numpy as np
import pandas as pd

from tagvote.methods.folksonomy import Queries
from tagvote.methods.scorer import Scorer
from tagvote.methods.survey.cooccurrence import SemanticField, WordSimilarity
from tagvote.methods.survey.tag_arrays import as_matrix, columns_of, most_used, only
from tagvote.methods.survey.training import (
    FOLDS,
    among,
    draw_folds,
    fit_sigmoid,
    fit_svm,
    folds_of_pairs,
    margins,
    sigmoid,
)
from tagvote.methods.voting import Baseline
from tagvote.neighbors.points import Points
from tagvote.parallel import blocks, one_blas_thread, thread_map
from tagvote.progress import with_progress

FEWEST_EXAMPLES = 5
BAG = 500

# From a word, the rows with it and without it, and a generator: the plane of its log odds.
Trainer = Callable[[int, np.ndarray, np.ndarray, np.random.Generator], np.ndarray]
_FEATURE_WORDS = 400
_BAGS = 5
_RELATED, _RELATED_SHARE = 100, 0.1
_ROUNDS = 10
_POOL, _HARDEST = 5000, 1000
_SKIPPED_SHARE = 0.01  # the very hardest mostly show the word, and only lack the tag


class Classifiers(Scorer):
    """A word is learned when it is first asked for. With too few photos on a side, it scores 0."""

    @abstractmethod
    def trainer(self, words: np.ndarray) -> Trainer:
        """For those words, on the `inputs` of the fitted photos."""

    def inputs(self, points: Points) -> np.ndarray:
        return with_bias(points)

    def learn(self) -> None:
        self._learn(np.arange(len(self.folksonomy.tags.words)))

    @one_blas_thread
    def score(self, queries: Queries) -> np.ndarray:
        asked, scores = queries.asked, np.zeros(len(queries.asked.ids))
        folds = folds_of_pairs(self._folds, queries)
        for fold in np.unique(folds):
            model, pairs = self._without[fold] if fold < FOLDS else self, folds == fold
            scores[pairs] = model._chances(queries.points, asked.rows[pairs], asked.ids[pairs])
        return scores

    def train(self, words: np.ndarray, trainer: Trainer) -> np.ndarray:
        """Words × inputs. Each word has a generator of its own, so no other word affects it."""
        voters = self.folksonomy
        carriers, usable = as_matrix(voters.tags).tocsc(), voters.points.norms > 0

        def train_word(word: int) -> np.ndarray:
            has = np.zeros(len(usable), bool)
            has[carriers.indices[slice(*carriers.indptr[word : word + 2])]] = True
            sides = np.flatnonzero(usable & has), np.flatnonzero(usable & ~has)
            return trainer(word, *sides, np.random.default_rng([voters.seed, word]))

        planes = thread_map(train_word, words.tolist(), voters.threads)
        return np.array(list(with_progress(planes, len(words))))

    @cached_property
    def learnable(self) -> np.ndarray:
        tags, usable = self.folksonomy.tags, self.folksonomy.points.norms > 0
        counts = np.bincount(tags.ids[usable[tags.rows]], minlength=len(tags.words))
        return np.flatnonzero(np.minimum(counts, usable.sum() - counts) >= FEWEST_EXAMPLES)

    def _learn(self, words: np.ndarray) -> None:
        known = self.learned.setdefault("words", np.empty(0, int))
        if len(new := np.setdiff1d(np.intersect1d(words, self.learnable), known)):
            planes = self.train(new, self.trainer(new))
            planes = np.vstack([self.learned["planes"], planes]) if len(known) else planes
            self.learned |= {"words": np.concatenate([known, new]), "planes": planes}

    def _chances(self, points: Points, places: np.ndarray, words: np.ndarray) -> np.ndarray:
        """Of pairs that are sorted by their photos' `places`."""
        self._learn(words)
        columns, chances = columns_of(words, self.learned["words"]), np.zeros(len(words))
        pairs = np.flatnonzero(columns >= 0)
        photos, starts = np.unique(places[pairs], return_index=True)
        of_photos = np.split(pairs, starts[1:])
        for block in blocks(len(photos), 1024):
            inputs = self.inputs(points[photos[block.start : block.stop]])
            for photo, mine in zip(inputs, of_photos[block.start : block.stop], strict=True):
                chances[mine] = margins(self.learned["planes"], columns[mine], photo)
        chances[pairs] = sigmoid(chances[pairs])
        return chances

    @cached_property
    def _folds(self) -> np.ndarray:
        return draw_folds(self.folksonomy)

    @cached_property
    def _without(self) -> list[Self]:
        return [type(self)(among(self.folksonomy, self._folds != fold)) for fold in range(FOLDS)]


def with_bias(points: Points, *beside: np.ndarray) -> np.ndarray:
    ones = np.ones((len(points), 1))
    return np.hstack([points.unit(np.float32), *beside, ones], dtype=np.float32)


def draw(rows: np.ndarray, most: int, rng: np.random.Generator) -> np.ndarray:
    return rows if len(rows) <= most else np.sort(rng.choice(rows, most, False, shuffle=False))


def calibrated_mean(
    inputs: np.ndarray, planes: list[np.ndarray], positives: np.ndarray, negatives: np.ndarray
) -> np.ndarray:
    """The planes' mean, scaled and shifted to log odds by Platt's fit on those rows."""
    plane, rows = np.mean(planes, axis=0), np.concatenate([positives, negatives])
    labels = np.arange(len(rows)) < len(positives)
    slope, offset = fit_sigmoid(margins(inputs, rows, plane), labels)
    plane *= slope
    plane[-1] += offset
    return plane


class TagFeature(Classifiers):
    """Chen, Xu, Tsang and Luo: the chances of frequent tags are a feature for any word."""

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
        similarity: WordSimilarity,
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

    def _unrelated(self, rows: np.ndarray, word: int, similarity: WordSimilarity) -> np.ndarray:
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
    def _similarity(self) -> WordSimilarity:
        return WordSimilarity(self.folksonomy)


class RelExample(Classifiers):
    """Li and Snoek: classifiers from the best positives and the hardest negatives."""

    def trainer(self, words: np.ndarray) -> Trainer:
        inputs, best = self.inputs(self.folksonomy.points), self._best_examples(words)

        def train(
            word: int, carriers: np.ndarray, others: np.ndarray, rng: np.random.Generator
        ) -> np.ndarray:
            positives, bags = best.get(word, carriers), [draw(others, BAG, rng)]
            planes = [fit_svm(inputs, positives, bags[0])]
            for _ in range(_ROUNDS - 1):
                pool = draw(others, _POOL, rng)
                hardest = np.argsort(-margins(inputs, pool, np.mean(planes, axis=0)), kind="stable")
                bags.append(np.sort(pool[hardest[int(_SKIPPED_SHARE * len(pool)) :][:_HARDEST]]))
                same = np.array_equal(bags[-1], bags[-2])
                planes.append(planes[-1] if same else fit_svm(inputs, positives, bags[-1]))
            return calibrated_mean(inputs, planes, positives, np.unique(np.concatenate(bags)))

        return train

    def _best_examples(self, words: np.ndarray) -> dict[int, np.ndarray]:
        """For those with more photos than a bag holds, the rows of the best mean rank."""
        voters, tags = self.folksonomy, self.folksonomy.tags
        crowded = np.isin(tags.ids, words[tags.counts[words] > BAG])
        if not crowded.any():
            return {}
        asked = only(tags, crowded & (voters.points.norms > 0)[tags.rows])
        queries = voters.own.asking(asked)
        scores = pd.DataFrame({m: m(voters).score(queries) for m in (SemanticField, Baseline)})
        ranks = scores.groupby(asked.ids).rank(ascending=False).sum(axis=1).to_numpy()
        order = np.argsort(ranks, kind="stable")
        rows, ids = asked.rows[order], asked.ids[order]
        return {word: np.sort(rows[ids == word][:BAG]) for word in np.unique(ids).tolist()}
