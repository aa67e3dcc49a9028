"""TagPosition (Sun, Bhowmick, Nguyen and Bai): owners give the fitting tags first."""

import numpy as np

from tagvote.methods.folksonomy import Queries
from tagvote.methods.scorer import OwnTagsScorer
from tagvote.methods.survey.pairs import PairValues, runs


class TagPosition(OwnTagsScorer):
    """The tag at place i, from 0, of m scores 1 − i/m."""

    def score(self, queries: Queries) -> np.ndarray:
        sizes = np.diff(queries.carried.starts)
        photos, places = runs(sizes)
        scores = PairValues.of_tags(queries.carried, 1 - places / sizes[photos])
        return scores.at(queries.asked.rows, queries.asked.ids)
