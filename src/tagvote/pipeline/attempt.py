"""A run that has work to do: what it notes before and after, so that a stop loses nothing."""

import shutil
from dataclasses import replace

import pandas as pd

from tagvote.collection.marks import UnusableJudgements
from tagvote.errors import InputError
from tagvote.formats.judgements import read_answers
from tagvote.formats.photo_files import files_fingerprint
from tagvote.parallel import available_cores
from tagvote.pipeline.choosing import checked_survey
from tagvote.pipeline.forecast import forecast
from tagvote.pipeline.freshness import Snapshot
from tagvote.pipeline.memory import Finished, Memory, write_memory
from tagvote.pipeline.order import Order, Outcome, Wanted
from tagvote.pipeline.output_folder import OutputFolder
from tagvote.pipeline.stages import Stages
from tagvote.pipeline.summary import changes_since, summary
from tagvote.pipeline.work import work
from tagvote.progress import listener
from tagvote.review.layout import RECORD
from tagvote.review.ledger import Ledger
from tagvote.review.tables import tags_table


def attempt(order: Order, before: Memory, inputs: str) -> Outcome:
    """`inputs` is their fingerprint from before anything was read."""
    folder, recipe, source = order.folder, order.recipe, order.source
    survey = checked_survey(source, recipe.feature)
    files = read_answers([folder.work / copy for copy in order.judgements.values()])
    answers = Ledger(folder.path).before(files)
    earlier, begun = _verdicts_in(folder), _begun(order, before)
    write_memory(folder.work, begun)
    if differences := _differences(order, before):
        listener().caution(differences)
    threads = order.cores or available_cores()
    listener().say(forecast(source, recipe, survey, begun.photos, threads))
    for models in folder.cache.glob("models-*") if order.refit else ():
        shutil.rmtree(models)
    stages = Stages(folder, replace(recipe, source=source), threads)
    try:
        done = work(stages, survey, answers, Wanted.FOLDER in order.wanted)
    except UnusableJudgements:
        write_memory(folder.work, _without_new_judgements(begun, before))
        raise
    except InputError:
        if before.finished:  # a refused run must not change what the next one takes over
            write_memory(folder.work, before)
        raise

    text, outputs = (
        summary(done.collection, done.checked, done.merges, done.duplicates),
        files_fingerprint(folder.outputs),
    )
    snapshot = Snapshot(inputs, done.elsewhere, done.of_elsewhere, outputs)
    finished = Finished(recipe, order.judgements, snapshot, text)
    ended = replace(begun, photos=survey.photos, finished=finished, unfinished=None)
    write_memory(folder.work, ended)
    folder.remove_obsolete()
    folder.offer_protection()
    changes = "" if earlier is None else changes_since(earlier, done.collection, done.checked)
    told = "\n".join(filter(None, [text, changes, differences]))
    if Wanted.TABLE in order.wanted:
        return Outcome(told, tags_table(done.collection, done.checked.table))
    return Outcome(told)


def _begun(order: Order, before: Memory) -> Memory:
    recipe, has_embeddings = order.recipe, bool(order.source.embeddings)
    described = before.photos if recipe.feature == before.feature and not order.refit else 0
    return Memory(
        recipe.feature, has_embeddings, described, order.judgements, before.finished, recipe
    )


def _without_new_judgements(begun: Memory, before: Memory) -> Memory:
    """Unusable judgements must not take the place of good ones."""
    if begun.judgements != before.judgements:
        return replace(begun, judgements=before.judgements)
    return replace(begun, judgements=before.finished.judgements if before.finished else {})


def _differences(order: Order, before: Memory) -> str:
    lines = order.recipe.differences(before.finished.recipe) if before.finished else []
    return "\n".join(["These options differ from the last run's:", *lines]) if lines else ""


def _verdicts_in(folder: OutputFolder) -> pd.DataFrame | None:
    if not (folder.path / RECORD).exists():
        return None
    return folder.record()[["image", "tag", "verdict"]].query("tag != ''")
