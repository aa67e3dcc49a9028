"""The chance that a photo shows a word, from the word's meaning, its examples and people's answers.

Before any answer the log odds are linear in the photo's vector. Their weights are from logistic
regressions on half of NUS-WIDE's concepts, under several ways of tagging. Answers then correct
them by a Gaussian process, so that each counts most for the photos that look like its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from tagvote.features.grid import unit_length
from tagvote.methods.folksonomy import Folksonomy
from tagvote.neighbors.points import Points, narrowed, usable_width
from tagvote.parallel import blocks
from tagvote.verdicts.vocabulary import PLAIN_FIT

_SAMPLE, _MOST_EXAMPLES, _MOST_ANSWERS = 2000, 500, 500
_STAND_INS = 2  # as how many examples the usual fit counts
# Log odds per unit of: a photo's fit to the meaning, the examples' mean fit, its likeness to them,
# the log of the word's share of the tagged photos, and 1.
_WITH_MEANING = np.array([75, -71.6, 2.26, 0.56, 1.0])
_WITHOUT_MEANING = np.array([0, 0, 4.06, 0.93, 0.07])
_LEAST_USUAL_FIT = 0.02
# Those two blend between two mean fits of the examples. A word for one specific thing fits it well,
# so both are higher where the examples are much alike, by their mean cosine.
_ALIKE, _MEANINGLESS, _MEANT = (0.3, 0.55), (0.005, 0.05), (0.02, 0.075)
_SHARES, _SHARE_IF_NEW = (0.002, 0.2), 0.03
_SCATTER_WEIGHT = 3
_SHIFT, _BEND = 0.3, 8.0  # prior variances of what answers add: to all photos, and by their looks
_NEWTON_STEPS = 12


def comparable(folksonomy: Folksonomy) -> Points:
    """The photos' vectors among those of the words, or else all their columns."""
    points, meanings = folksonomy.points, folksonomy.meanings
    if meanings:
        return Points.of(points.vectors[:, meanings.columns])
    return narrowed(points, usable_width(points))


@dataclass(frozen=True)
class Look:
    """What a word looks like: its log odds are `weights` · a photo's unit vector + `bias`."""

    weights: np.ndarray
    bias: float

    def odds(self, points: Points) -> np.ndarray:
        """A photo without features has none."""
        products = np.empty(len(points))
        for block in blocks(len(points), 1024):
            part = slice(block.start, block.stop)
            products[part] = points.vectors[part].astype(np.float32) @ self.weights.astype("f4")
        return np.where(points.norms > 0, products / points.norms.clip(1) + self.bias, -np.inf)


class Looks:
    """Learns words among these photos, of which `tagged` have tags."""

    def __init__(self, points: Points, tagged: int) -> None:
        self.points, self._tagged = points, tagged
        sample = self._units(np.arange(len(points)), _SAMPLE)
        self.centre = sample.sum(axis=0) / max(len(sample), 1)
        self._sample = sample - self.centre
        self._variance = max(float(np.square(self._sample).sum()) / max(len(sample), 1), 1e-9)

    def learn(
        self, meaning: np.ndarray | None, tagged: np.ndarray, accepted: Sequence[int] = ()
    ) -> Look:
        """From the rows of the photos that are `tagged` with the word, or `accepted` for it."""
        examples = np.union1d(tagged, accepted).astype(int)
        photos = self._units(examples, _MOST_EXAMPLES)
        # Where few photos have tags, they got them word by word, and are no sample of the rest.
        share = (len(examples) + 1) / (max(self._tagged, len(self.points) / 2) + 50)
        share = share if len(tagged) else max(share, _SHARE_IF_NEW)
        meaning = np.zeros_like(self.centre) if meaning is None else meaning
        fits, count = float((photos @ meaning).sum()), len(photos)
        usual = max((fits + _STAND_INS * PLAIN_FIT) / (count + _STAND_INS), _LEAST_USUAL_FIT)
        trust = _trust(fits / count, photos - self.centre) if count else meaning.any()
        per_fit, per_usual, per_likeness, per_share, constant = (
            trust * _WITH_MEANING + (1 - trust) * _WITHOUT_MEANING
        )
        likeness = per_likeness * self._likeness(photos - self.centre)
        bias = per_usual * usual + per_share * np.log(np.clip(share, *_SHARES)) + constant
        return Look(per_fit * meaning + likeness, float(bias - likeness @ self.centre))

    def corrected(self, look: Look, rows: np.ndarray, shown: np.ndarray) -> Look:
        """By the answers whether these photos show the word, the latest last."""
        usable = np.flatnonzero(self.points.norms[rows] > 0)[-_MOST_ANSWERS:]
        answered, shown = self.points[rows[usable]], shown[usable]
        photos, before = answered.unit() - self.centre, look.odds(answered)
        bend = _BEND / self._variance
        kernel, pulls = _SHIFT + bend * photos @ photos.T, np.zeros(len(shown))
        for _ in range(_NEWTON_STEPS):
            chances = special.expit(before + kernel @ pulls)
            # A floor under the curvature keeps a step from overshooting.
            curvature = np.maximum(chances * (1 - chances), 0.1)[:, None]
            slope = shown - chances - pulls
            pulls += np.linalg.solve(np.eye(len(shown)) + curvature * kernel, slope)
        change = bend * pulls @ photos
        bias = look.bias + _SHIFT * pulls.sum() - change @ self.centre
        return Look(look.weights + change, float(bias))

    def cosines(self, row: int) -> np.ndarray:
        """Of every photo to this one, about the mean photo."""
        own, centre = self.points[np.array([row])].unit()[0] - self.centre, self.centre
        squares = Look(-2 * centre, 1 + float(centre @ centre)).odds(self.points)
        products = Look(own, -float(own @ centre)).odds(self.points)
        return products / np.sqrt((squares * squares[row]).clip(1e-12))

    def _likeness(self, examples: np.ndarray) -> np.ndarray:
        """The direction on which the mean photo is 0 and the mean example 1, shortened as far as
        the examples scatter along it.
        """
        if not (count := len(examples)):
            return np.zeros_like(self.centre)
        mean = examples.mean(axis=0)
        of_all, of_examples = float((self._sample @ mean).var()), 0.0
        if count > 1:  # each against the others
            held_out = (count * examples @ mean - np.square(examples).sum(axis=1)) / (count - 1)
            of_examples = count * held_out.var()
        scatter, reach = (of_examples + 2 * of_all) / (count + 1), float(mean @ mean)
        return mean * reach / (reach**2 + _SCATTER_WEIGHT * scatter + 1e-12)

    def _units(self, rows: np.ndarray, most: int) -> np.ndarray:
        rows = rows[self.points.norms[rows] > 0]
        return self.points[rows[:: -(-len(rows) // most) or 1]].unit(np.float32)


def _trust(fit: float, examples: np.ndarray) -> float:
    """In a word's meaning. The name of a pet means nothing to a network, or something else."""
    count, total = len(examples), unit_length(examples).sum(axis=0)
    alike = (total @ total - count) / (count * (count - 1)) if count > 2 else 0
    between = [np.interp(alike, _ALIKE, ends) for ends in (_MEANINGLESS, _MEANT)]
    return float(np.interp(fit, between, [0, 1]))
