"""The auto method, fitted. Each part is learned once, when it is first needed."""

from dataclasses import fields
from functools import cached_property

import numpy as np
import pandas as pd

from tagvote.methods.auto.assessment import Assessment, assess
from tagvote.methods.auto.learner import FEWEST_OWNERS, FEWEST_PHOTOS, Learner
from tagvote.methods.auto.meaning import describe_by_meaning, score_by_meaning
from tagvote.methods.auto.probe import Fit
from tagvote.methods.auto.signal import TERMS
from tagvote.methods.auto.suggestions import choose_mix, suggest
from tagvote.methods.auto.votes import count_votes
from tagvote.methods.folksonomy import Queries
from tagvote.methods.scorer import Scorer, Suggestions
from tagvote.progress import listener


class Auto(Scorer):
    """A score is 0 at the mean of the photos without the tag, and about 1 where the tag is right,
    whether its word is frequent or rare. A suggestion's is the chance that someone would give it.
    """

    @cached_property
    def learner(self) -> Learner:
        return Learner(self.folksonomy)

    @property
    def assessment(self) -> Assessment:
        if "pairs" not in self.learned:
            self.learned |= vars(assess(self.learner))
        return Assessment(*(self.learned[field.name] for field in fields(Assessment)))

    def learn(self) -> None:
        _ = self.assessment, self._fit
        for unseen in (False, True):
            self._mix(self.folksonomy.usable_k(unseen))
        vars(self).pop("learner", None)  # frees the probe's sums

    def score(self, queries: Queries) -> np.ndarray:
        assessment, folksonomy = self.assessment, self.folksonomy
        if queries is folksonomy.own:
            return assessment.pairs["score"].to_numpy()
        asked, learner = queries.asked, self.learner
        ks = [int(assessment.choices["k"]), folksonomy.k]
        votes = count_votes(folksonomy, queries, ks, np.empty(0, int))
        columns = np.append(learner.columns, -1)[np.minimum(asked.ids, len(learner.columns))]
        pairs = np.flatnonzero((columns >= 0) & (votes.voters[:, 0] > 0))
        places, columns = asked.rows[pairs], columns[pairs]
        if folksonomy.is_fitted(queries.points).any():
            predicted = learner.held_out(queries.points.rows[places], columns)
        else:
            predicted = self._fit.of_pairs(queries.points, places, columns)
        words = self.words_of(queries)
        terms = words[list(TERMS)].to_numpy()[asked.ids[pairs]]
        per_prediction, per_share, per_meaning, offset = terms.T
        scores = votes.as_scores()
        scores[pairs] = per_prediction * predicted + per_share * votes.shares(pairs, 0) + offset
        if queries.meanings:
            fits = queries.meanings.of_pairs(queries.points, places, asked.ids[pairs])
            scores[pairs] += per_meaning * fits
            score_by_meaning(scores, queries, words.drop(learner.words))
        return scores

    def words_of(self, queries: Queries) -> pd.DataFrame:
        """The assessment's table, with a row for each new word of the queries too."""
        fitted, asked = self.assessment.words, queries.asked.words
        if len(asked) == len(fitted):
            return fitted
        ids = np.arange(len(fitted), len(asked))
        new = pd.DataFrame({"tag": asked[ids], "photos": 0, "owners": 0}, ids)
        if queries.meanings:
            new = new.join(describe_by_meaning(self.folksonomy, queries.meanings, ids))
        return pd.concat([fitted, new])

    def suggest(self, queries: Queries, top: int) -> Suggestions:
        """Among the words that are frequent enough to learn, or that their meaning confirms."""
        rare = self.assessment.words.query("chance > 0") if queries.meanings else None
        if not len(self.learner.words) and rare is None:
            listener().notice(
                f"auto suggests only words on {FEWEST_PHOTOS} photos or more, by "
                f"{FEWEST_OWNERS} owners, and there are none."
            )
        return suggest(self.learner, self._fit, *self._mix(queries.k), rare, queries, top)

    @property
    def _fit(self) -> Fit:
        """The probe on all photos."""
        if "coefficients" not in self.learned:
            self.learned |= vars(self.learner.probe.fit())
        return Fit(self.learned["coefficients"], self.learned["centre"])

    def _mix(self, most_k: int) -> tuple[int, float]:
        if (name := f"mix up to {most_k}") not in self.learned:
            self.learned[name] = choose_mix(self.learner, most_k)
        return self.learned[name]
