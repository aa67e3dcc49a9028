"""A run from beginning to end, and what it owes to the one before."""

import shutil
from dataclasses import dataclass, replace
from enum import Flag, auto
from pathlib import Path

import pandas as pd

from tagvote.collection.judgements import UnusableJudgements
from tagvote.errors import InputError
from tagvote.io.judgements import read_answers
from tagvote.io.stamps import files_fingerprint
from tagvote.parallel import available_cores
from tagvote.pipeline.choosing import (
    checked_survey,
    recipe_for,
    refuse_own_files,
    require_source,
    source_of,
)
from tagvote.pipeline.forecast import forecast
from tagvote.pipeline.freshness import Snapshot, inputs_fingerprint
from tagvote.pipeline.kept_judgements import add_judgements, replace_judgements
from tagvote.pipeline.memory import Copies, Finished, Memory, read_memory, write_memory
from tagvote.pipeline.options import Options, Recipe
from tagvote.pipeline.output_folder import OutputFolder
from tagvote.progress import listener
from tagvote.review.layout import RECORD


class Wanted(Flag):
    FOLDER = auto()
    TABLE = auto()


@dataclass(frozen=True)
class Outcome:
    summary: str
    table: pd.DataFrame  # the rows of tags.csv, if they were wanted


def run(folder: OutputFolder, options: Options, wanted: Wanted = Wanted.FOLDER) -> Outcome:
    source = source_of(options, folder)
    with folder.claimed():
        before = read_memory(folder.work)
        recipe = recipe_for(options, source, before)
        if options.judgements is None:
            judgements = add_judgements(folder.work, before.judgements)
        else:
            judgements = replace_judgements(folder.work, before.judgements, options.judgements)
        return _follow(folder, before, recipe, judgements, options.cores, options.refit, wanted)


def update(folder: OutputFolder, judgements: list[Path], cores: int | None) -> Outcome:
    """The run whose results the folder holds again, or else the one that has not ended."""
    known = read_memory(folder.work)
    if not known.finished and not known.unfinished:
        raise InputError(
            f"{folder.shown} holds no run to repeat. "
            "Give the folder that `tagvote run` had as --out."
        )
    refuse_own_files(folder, judgements)
    with folder.claimed():
        before = read_memory(folder.work)
        recipe = before.finished.recipe if before.finished else before.unfinished
        assert recipe
        if before.unfinished and (changes := before.unfinished.differences(recipe)):
            lead = "A run with other options did not end. To go on with it, repeat its command."
            listener().caution("\n".join([lead, *changes]))
        require_source(recipe.source)
        kept = add_judgements(folder.work, before.judgements, judgements)
        return _follow(folder, before, recipe, kept, cores, False, Wanted.FOLDER)


def _follow(
    folder: OutputFolder,
    before: Memory,
    recipe: Recipe,
    judgements: Copies,
    cores: int | None,
    refit: bool,
    wanted: Wanted,
) -> Outcome:
    last, source = before.finished, replace(recipe.source, ignore=str(folder.path))
    inputs = inputs_fingerprint(source)
    if last and wanted == Wanted.FOLDER and not refit and not before.unfinished:
        alike = (last.recipe, list(last.judgements.items())) == (recipe, list(judgements.items()))
        if alike and last.snapshot and last.snapshot.holds(inputs, folder.outputs):
            return Outcome(
                f"Nothing has changed since the last run.\n{last.summary}", pd.DataFrame()
            )

    # Late, so that a run with nothing to do loads no compiler.
    from tagvote.pipeline.stages import Stages
    from tagvote.pipeline.summary import changes_since, summary
    from tagvote.pipeline.work import work
    from tagvote.review.tables import tags_table

    survey = checked_survey(source, recipe.feature)
    answers = read_answers([folder.work / copy for copy in judgements.values()])
    earlier = _verdicts_in(folder)
    described = before.photos if recipe.feature == before.feature and not refit else 0
    now = Memory(recipe.feature, bool(source.embeddings), described, judgements, last, recipe)
    write_memory(folder.work, now)
    differences = _differences(recipe, last)
    if differences:
        listener().caution(differences)
    threads = cores or available_cores()
    listener().say(forecast(source, recipe, survey, described, threads))
    for models in folder.cache.glob("models-*") if refit else ():
        shutil.rmtree(models)
    stages = Stages(folder, replace(recipe, source=source), threads)
    try:
        done = work(stages, survey, answers, Wanted.FOLDER in wanted)
    except UnusableJudgements:  # which must not take the place of good ones
        usable = before.judgements if before.judgements != judgements else last and last.judgements
        write_memory(folder.work, replace(now, judgements=usable or {}))
        raise

    text = summary(done.collection, done.checked)
    snapshot = Snapshot(
        inputs, done.elsewhere, done.of_elsewhere, files_fingerprint(folder.outputs)
    )
    finished = Finished(recipe, judgements, snapshot, text)
    write_memory(
        folder.work, replace(now, photos=survey.photos, finished=finished, unfinished=None)
    )
    folder.remove_obsolete()
    if earlier is not None:
        text += f"\n{changes_since(earlier, done.collection, done.checked)}"
    table = (
        tags_table(done.collection, done.checked.table)
        if Wanted.TABLE in wanted
        else pd.DataFrame()
    )
    return Outcome("\n".join(filter(None, [text, differences])), table)


def _differences(recipe: Recipe, last: Finished | None) -> str:
    lines = recipe.differences(last.recipe) if last else []
    return "\n".join(["These options differ from the last run's:", *lines]) if lines else ""


def _verdicts_in(folder: OutputFolder) -> pd.DataFrame | None:
    if not (folder.path / RECORD).exists():
        return None
    return folder.record()[["image", "tag", "verdict"]].query("tag != ''")
