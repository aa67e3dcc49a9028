"""Scores that a user brings, as a file or a frame, matched to the pairs that are judged."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from tagvote.collection.photos import Collection
from tagvote.collection.tags import normalize_all
from tagvote.errors import InputError
from tagvote.evaluation.estimates import Estimates
from tagvote.evaluation.metrics import evaluate_scores
from tagvote.evaluation.names import OWN_SCORES, REFINEMENT, RETRIEVAL, TASKS
from tagvote.evaluation.survey import Survey, Variation
from tagvote.evaluation.survey_tasks import Entry, SurveyTasks
from tagvote.formats.files import StrPath
from tagvote.formats.tabular.reading import place, read_text_columns

COLUMNS = ("image", "tag", "score")


class OwnScores:
    """`rows` holds text in COLUMNS and perhaps `task`. `where` names a row for a message."""

    def __init__(self, rows: pd.DataFrame, name: str, where: Callable[[object], str]) -> None:
        scores = pd.to_numeric(rows["score"], errors="coerce").astype(float)
        task = rows["task"].str.lower() if "task" in rows else pd.Series("", rows.index)
        table = rows.assign(tag=normalize_all(rows["tag"]), score=scores, task=task)
        table = table.drop_duplicates([*COLUMNS, "task"])
        faults = {
            "the score should be a finite number, with a point for decimals": ~np.isfinite(scores),
            f"the task should be blank or one of {', '.join(TASKS)}": ~task.isin(["", *TASKS]),
            "the image or the tag is missing": (table[["image", "tag"]] == "").any(axis=1),
            "this image and tag already have another score": table.duplicated(
                ["image", "tag", "task"]
            ),
        }
        for fault, at in faults.items():
            if at.any():
                raise InputError(f"{where(at.idxmax())}: {fault}.")
        if table.empty:
            raise InputError(f"{name} holds no scores.")
        self._name = name
        self._tasks = {
            str(task): part.set_index(["image", "tag"])["score"]
            for task, part in table.groupby("task")
        }

    @classmethod
    def read(cls, path: StrPath) -> "OwnScores":
        rows = read_text_columns(path, COLUMNS, ["task"])
        return cls(rows, Path(path).name, partial(place, path))

    @property
    def tasks(self) -> list[str]:
        return list(self._tasks)

    def of(self, images: np.ndarray, tags: np.ndarray, task: str = "") -> np.ndarray:
        """Every pair needs one: leaving out the hard ones would raise any metric."""
        given = self._tasks[task]
        found = given.reindex(pd.MultiIndex.from_arrays([images, tags]))
        if len(missing := found.index[found.isna()]):
            image, tag = missing[0]
            raise InputError(
                f"{self._name} has no score for {len(missing):,} of the {len(found):,} pairs that "
                f"{task or 'the truth'} asks about, such as the image {image!r} with the tag "
                f"{tag!r}. {_remedy(given.index, found.index)}"
            )
        return found.to_numpy()

    def of_judged(self, collection: Collection, judged: pd.DataFrame) -> np.ndarray:
        """For the collection's tags, and NaN where none is judged."""
        pairs, scores = judged.drop_duplicates("pair"), np.full(len(collection.tags), np.nan)
        images, tags = collection.images(pairs["row"]), pairs["tag"].to_numpy()
        try:
            scores[pairs["pair"]] = self.of(images, tags)
        except InputError as error:
            raise InputError(
                f"{error} Rows without a task score the collection's own tags; for the survey's "
                f"test photos, add a column `task` with one of {', '.join(TASKS)}."
            ) from None
        return scores

    def entries(self, name: str, collection: Collection, tasks: SurveyTasks) -> Iterator[Entry]:
        """Retrieval needs only the tagged pairs, and can take them from refinement."""
        answers = {}
        for task in filter(None, self._tasks):
            asked = tasks.tagged | (task != RETRIEVAL)
            places, columns = np.nonzero(asked)
            images, words = collection.images(tasks.test.rows[places]), tasks.words.to_numpy()
            answers[task] = np.zeros(asked.shape)
            answers[task][asked] = self.of(images, words[columns], task)
        if REFINEMENT in answers:
            answers.setdefault(RETRIEVAL, answers[REFINEMENT])
        yield OWN_SCORES, name, 0, answers


def _remedy(given: pd.Index, wanted: pd.Index) -> str:
    for level, kind in enumerate(("image", "tag")):
        names = given.get_level_values(level)
        if not names.isin(wanted.get_level_values(level)).any():
            return f"No {kind} matches: its own are named like {names[0]!r}."
    return "Give each a score: your lowest, if the method has no answer."


def evaluate_files(files: dict[str, str], survey: Survey) -> Estimates:
    """Rows without a task are scores of the collection's own tags, as in Lee's experiments."""
    collection, judged, bootstrap = survey.collection, survey.truth.judged, survey.bootstrap
    estimates: Estimates = {}
    for name, path in files.items():
        scores = OwnScores.read(path)
        if "" in scores.tasks:
            if judged.empty:
                raise InputError(
                    f"{Path(path).name} has rows without a task, but none of the collection's tags "
                    f"is judged. Add a column `task` with one of {', '.join(TASKS)}."
                )
            scored = [(name, 0, scores.of_judged(collection, judged))]
            estimates |= evaluate_scores(OWN_SCORES, scored, judged, bootstrap, collection.owners)
        if any(scores.tasks):
            if survey.words.empty:
                raise InputError(
                    f"{Path(path).name} names a task, but no concept has ground truth."
                )
            _, tasks = survey.sides(Variation(bootstrap.seed))
            estimates |= tasks.measure(scores.entries(name, collection, tasks))
    return estimates
