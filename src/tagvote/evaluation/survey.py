"""A collection's part in the survey's tasks: its exam, and the sweeps around it."""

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
from tagvote.evaluation.names import swept
from tagvote.evaluation.query_tags import concepts_of_queries
from tagvote.evaluation.split import Photos, split, without_copies
from tagvote.evaluation.tasks import Candidates, Exam, learnable


@dataclass(frozen=True)
class Trial:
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
        test_share: float,
        test_photos: int,
        bootstrap: Bootstrap,
    ) -> None:
        self.collection, self.truth = collection, truth
        self._photos, self._bootstrap = Photos.of(collection), bootstrap
        self._others = None if others is None else Photos.of(others)
        self._test_share, self._test_photos = test_share, test_photos
        self._concepts = truth.concepts
        if truth.concepts.empty:
            self._concepts = concepts_of_queries(truth.queries, collection.tags)
        self.words = learnable(self._concepts, (self._others or self._photos).tags)

    def sides(self, trial: Trial) -> tuple[Photos, Exam]:
        if self._others is None:
            voters, test = split(self._photos, self._test_share, self._test_photos, trial.seed)
        else:
            share = min(self._test_photos / len(self._photos), 1)
            voters, test = self._others, self._photos.thinned(share, trial.seed)
        voters = voters.thinned(trial.voters, trial.seed).with_noise(trial.noise, trial.seed)
        test = test.with_noise(trial.noise, trial.seed)
        return voters, Exam(test, self._concepts, self.words, self._bootstrap)

    def run(
        self,
        feature: str,
        vectors: Sequence[np.ndarray],
        methods: Sequence[str],
        ks: Sequence[int],
        k: int,
        threads: int,
        trial: Trial | None = None,
    ) -> Estimates:
        """`vectors` are this collection's, and then those of the others if there are any."""
        if self.words.empty:
            return {}
        trial = trial or Trial(self._bootstrap.seed)
        voters, exam = self.sides(trial)
        own, theirs = vectors[0], vectors[-1]
        if own.shape[1] != theirs.shape[1]:
            raise InputError(
                f"{feature} has {own.shape[1]} values here and {theirs.shape[1]} in "
                "`survey.voters`. Both collections need the same feature, with the same settings."
            )
        if self._others is not None:
            voters = without_copies(voters, theirs, own[exam.test.rows])
        candidates = Candidates(voters, theirs, exam, own, trial.seed, threads)
        return exam.mark(chain(exam.yardsticks(voters), candidates.answer(feature, methods, ks, k)))

    def sweep(
        self,
        feature: str,
        vectors: Sequence[np.ndarray],
        methods: Sequence[str],
        ks: Sequence[int],
        k: int,
        threads: int,
        values: dict[str, list[Any]],
    ) -> Estimates:
        """Under the first truth, for each value of each of the fields of `Trial` in turn."""
        first, truths = copy(self), self._concepts["truth"]
        first._concepts = self._concepts[truths == truths.min()]
        done, estimates = {}, {}
        for varied, tried in values.items():
            for value in tried:
                trial = replace(Trial(self._bootstrap.seed), **{varied: value})
                if trial not in done:
                    done[trial] = first.run(feature, vectors, methods, ks, k, threads, trial)
                for key, estimate in done[trial].items():
                    estimates[key._replace(feature=swept(key.feature, varied, value))] = estimate
        return estimates

    def roles(self) -> pd.DataFrame:
        """`image` and `role`, for those who bring scores of their own."""
        voters, exam = self.sides(Trial(self._bootstrap.seed))
        role = np.full(len(self.collection), "unused", object)
        role[voters.rows if self._others is None else []] = "voter"
        role[exam.test.rows] = "test"
        return pd.DataFrame({"image": self.collection.photos["image"], "role": role})
