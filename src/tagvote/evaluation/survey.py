"""The survey's tasks on one collection: who votes and who is tested, and the sweeps."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from tagvote.collection.photos import Collection
from tagvote.collection.truth import GroundTruth
from tagvote.errors import InputError
from tagvote.evaluation.estimates import Bootstrap, Estimates
from tagvote.evaluation.kennedy import concepts_of_queries
from tagvote.evaluation.names import swept
from tagvote.evaluation.survey_tasks import (
    PhotoSubset,
    SurveyMethods,
    SurveyTasks,
    by_other_owners,
    learnable,
    split,
    without_copies,
)


@dataclass(frozen=True)
class Variation:
    """What the sweeps vary: the share of the voters, of planted noise, and the seed."""

    seed: int
    voters: float = 1
    noise: float = 0


class Survey:
    """With `others`, that collection votes and this one is tested. Without, this one is split."""

    def __init__(
        self,
        collection: Collection,
        truth: GroundTruth,
        others: Collection | None,
        bootstrap: Bootstrap,
        test_share: float,
        test_photos: int,
    ) -> None:
        self.collection, self.truth, self.bootstrap = collection, truth, bootstrap
        self._others = others
        self._test_share, self._test_photos = test_share, test_photos
        self._concepts = truth.concepts
        if truth.concepts.empty:
            self._concepts = concepts_of_queries(truth.queries, collection.tags)
        self.words = learnable(self._concepts, (others or collection).tags)

    def sides(self, variation: Variation) -> tuple[PhotoSubset, SurveyTasks]:
        photos, seed = PhotoSubset.of(self.collection), variation.seed
        if self._others is None:
            voters, test = split(photos, self._test_share, self._test_photos, seed)
        else:
            test = photos.thinned(min(self._test_photos / len(photos), 1), seed)
            voters = by_other_owners(self._others, self.collection.photos["owner"][test.rows])
        voters = voters.thinned(variation.voters, seed).with_noise(variation.noise, seed)
        test = test.with_noise(variation.noise, seed)
        return voters, SurveyTasks(test, self._concepts, self.words, self.bootstrap)

    def run(
        self,
        feature: str,
        vectors: Sequence[np.ndarray],
        methods: Sequence[str],
        ks: Sequence[int],
        k: int,
        threads: int,
        variation: Variation | None = None,
    ) -> Estimates:
        """`vectors` are this collection's, and then those of the others if there are any."""
        if self.words.empty:
            return {}
        variation = variation or Variation(self.bootstrap.seed)
        voters, tasks = self.sides(variation)
        own, theirs = vectors[0], vectors[-1]
        if own.shape[1] != theirs.shape[1]:
            raise InputError(
                f"{feature} has {own.shape[1]} values here and {theirs.shape[1]} in "
                "`survey.voters`. Both collections need the same feature, with the same settings."
            )
        if self._others is not None:
            voters = without_copies(voters, theirs, own[tasks.test.rows])
        fitted = SurveyMethods(voters, theirs, tasks, own, variation.seed, threads)
        answers = fitted.answer(feature, methods, ks, k)
        return tasks.measure(chain(tasks.yardsticks(voters), answers))

    def sweep(self, values: dict[str, list[Any]], **arguments: Any) -> Estimates:
        """`run` under the first truth, for each value of each field of `Variation` in turn."""
        first, truths = copy(self), self._concepts["truth"]
        first._concepts = self._concepts[truths == truths.min()]
        done, estimates = {}, {}
        for varied, tried in values.items():
            for value in tried:
                point = replace(Variation(self.bootstrap.seed), **{varied: value})
                if point not in done:
                    done[point] = first.run(**arguments, variation=point)
                for key, estimate in done[point].items():
                    estimates[key._replace(feature=swept(key.feature, varied, value))] = estimate
        return estimates

    def roles(self) -> pd.DataFrame:
        """`image` and `role`, for those who bring scores of their own."""
        voters, tasks = self.sides(Variation(self.bootstrap.seed))
        role = np.full(len(self.collection), "unused", object)
        role[voters.rows if self._others is None else []] = "voter"
        role[tasks.test.rows] = "test"
        return pd.DataFrame({"image": self.collection.photos["image"], "role": role})
