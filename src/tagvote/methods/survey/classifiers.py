"""What the methods with a linear classifier for each word share."""

from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Self

import numpy as np

from tagvote.methods.folksonomy import Queries
from tagvote.methods.scorer import Scorer
from tagvote.methods.survey.folds import FOLDS, among, draw_folds, folds_of_pairs
from tagvote.methods.survey.sigmoid import fit_sigmoid, sigmoid
from tagvote.methods.survey.svm import margins
from tagvote.methods.survey.vocabulary import as_matrix, columns_of
from tagvote.neighbors.points import Points
from tagvote.parallel import blocks, one_blas_thread, thread_map
from tagvote.progress import with_progress

FEWEST_EXAMPLES = 5
BAG = 500

# From a word, the rows with it and without it, and a generator: the plane of its log odds.
Trainer = Callable[[int, np.ndarray, np.ndarray, np.random.Generator], np.ndarray]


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
