"""Photos in a set of classes that belong to none: blank ones, noise, and other subjects."""

import numpy as np
import pandas as pd

from tagvote.collection.boxes import are_too_small
from tagvote.collection.photos import as_squares
from tagvote.methods.folksonomy import Folksonomy, Queries
from tagvote.parallel import blocks
from tagvote.verdicts.names import Reason

_NEIGHBORS = 20  # so that a few like outliers do not vouch for each other
FEWEST_PHOTOS = 50  # to tell what is usual
_CUTS = {1: 4.0, 2: 2.25}  # standard deviations, for the mean of that many signs
_PLAINLY_ITS_CLASS = 0.6  # as an auto score. A small class is far from most photos too
_FLAT = 3  # grey levels, as a sketch's standard deviation. Large noise is flat too
# Small noise loses most of its contrast at a third of the sketch's size, as some textures do.
_NOISY, _NOISE_RATIO, _MOST_OF_NOISE = "noisy", 0.6, 16
_PLAIN_NOISE_RATIO = 0.45  # without meanings, since no name can then speak for a texture
_MOST_FLAT = 0.2  # of the photos, or it is a set of textures


def flaws_of(photos: pd.DataFrame, knows_meanings: bool) -> np.ndarray:
    """For each photo the Reason that its pixels alone give, or _NOISY, or ""."""
    flat = noisy = np.zeros(len(photos), bool)
    if photos["sketch"].iloc[0]:
        sketches = as_squares(photos["sketch"])
        fine, coarse = (
            each.std(axis=(1, 2))
            for each in (sketches, sketches.reshape(-1, 4, 3, 4, 3).mean((2, 4)))
        )
        ratio = _NOISE_RATIO if knows_meanings else _PLAIN_NOISE_RATIO
        flat, noisy = fine < _FLAT, coarse < np.minimum(ratio * fine, _MOST_OF_NOISE)
    usable = (flat | noisy).mean() <= _MOST_FLAT
    flaws = [are_too_small(photos), flat & usable, noisy & usable]
    return np.select(flaws, [Reason.TOO_SMALL.value, Reason.OUTLIER.value, _NOISY], "").astype(
        object
    )


class Outliers:
    """Two signs tell one: it is far from its neighbours, and no class's name fits it."""

    def __init__(self, folksonomy: Folksonomy) -> None:
        self._folksonomy = folksonomy
        self._own = self._signs(folksonomy.own)
        usual = self._own[(np.diff(folksonomy.tags.starts) > 0) & ~np.isnan(self._own[:, 0])]
        self._centre = self._spread = np.full(self._own.shape[1], np.nan)
        if len(usual) >= FEWEST_PHOTOS:
            low, self._centre, high = np.percentile(usual, [25, 50, 75], axis=0)
            self._spread = np.maximum((high - low) / 1.35, 0.005)

    def find(self, queries: Queries, scores: np.ndarray, flaws: np.ndarray) -> np.ndarray:
        """The photos' `flaws`, with all outliers. `scores` are those of their labels."""
        signs = self._own if queries is self._folksonomy.own else self._signs(queries)
        signs = (signs - self._centre) / self._spread
        fits_a_name = (signs[:, 1:] < 0).any(axis=1)  # as a zebra does, whose sketch is noisy
        strange = signs.mean(axis=1) >= _CUTS[signs.shape[1]]
        strange |= (flaws == _NOISY) & ~fits_a_name
        strange[queries.asked.rows[scores >= _PLAINLY_ITS_CLASS]] = False
        return np.where(np.isin(flaws, ["", _NOISY]), np.where(strange, Reason.OUTLIER, ""), flaws)

    def _signs(self, queries: Queries) -> np.ndarray:
        points, meanings = queries.points, self._folksonomy.meanings
        signs = np.full((len(points), 1 + bool(meanings)), np.nan)
        for block in queries.neighbors:
            near = block.load(min(queries.k, _NEIGHBORS))
            distances = np.sqrt(np.maximum(2 - 2 * near.similarities, 0)) * (near.rows >= 0)
            voters = np.where(near.voters, near.voters, np.nan)
            signs[block.queries.start : block.queries.stop, 0] = distances.sum(axis=1) / voters
        for part in blocks(len(points), 1024) if meanings else ():
            assert meanings
            fits = meanings.sides_of(points[part]) @ meanings.vectors.T
            signs[part.start : part.stop, 1] = -fits.max(axis=1)
        return signs
