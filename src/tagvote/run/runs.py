"""`run` and `update`: what a run takes over from the one before, whether it has work to do, and
what it notes before and after, so that a stop loses nothing.
"""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from tagvote.collection.marks import UnusableJudgements
from tagvote.collection.source import Source
from tagvote.errors import InputError
from tagvote.features.devices import using_device
from tagvote.formats.photo_files import files_fingerprint, files_within
from tagvote.progress import listener
from tagvote.readers.registry import READERS
from tagvote.run.options import (
    Effort,
    Options,
    differences,
    refuse_own_files,
    require_source,
    settings_for,
)
from tagvote.store.folder import OutputFolder
from tagvote.store.history import FinishedRun, History, KeptFiles, RunSettings, write_history
from tagvote.store.judgements import add_judgements, replace_judgements
from tagvote.store.migrations import remove_obsolete

_PACKAGE = Path(__file__).parents[1]


@dataclass(frozen=True)
class Outcome:
    summary: str
    table: pd.DataFrame | None = None  # the rows of tags.csv, if they were asked for


def run(folder: OutputFolder, options: Options, effort: Effort) -> Outcome:
    with folder.claimed():
        before = folder.history()
        settings = settings_for(options, before, folder)
        if options.judgements is None:
            judgements = add_judgements(folder.work, before.judgements)
        else:
            judgements = replace_judgements(folder.work, before.judgements, options.judgements)
        return _bring_up_to_date(folder, settings, judgements, before, effort)


def update(folder: OutputFolder, judgements: list[Path], effort: Effort) -> Outcome:
    """The run whose results the folder holds again, or else the one that has not ended."""
    if not folder.history().last_settings:
        raise InputError(
            f"{folder.shown} holds no run to repeat. "
            "Give the folder that `tagvote run` had as --out."
        )
    refuse_own_files(folder, judgements)
    with folder.claimed():
        before = folder.history()
        settings = before.finished.settings if before.finished else before.unfinished
        assert settings
        if before.unfinished and (changes := differences(settings, before.unfinished)):
            lead = "A run with other options did not end. To go on with it, repeat its command."
            listener().caution("\n".join([lead, *changes]))
        require_source(settings.source)
        kept = add_judgements(folder.work, before.judgements, judgements)
        return _bring_up_to_date(folder, settings, kept, before, effort)


def _bring_up_to_date(
    folder: OutputFolder,
    settings: RunSettings,
    judgements: KeptFiles,
    before: History,
    effort: Effort,
) -> Outcome:
    source, last = replace(settings.source, ignore=str(folder.path)), before.finished
    inputs = _inputs_fingerprint(
        source, [settings.model, settings.predictions], (folder.protected(), len(folder.mark_file))
    )
    if last and not (before.unfinished or effort.refit or effort.gives_table):
        now = [inputs, files_fingerprint(last.elsewhere), files_fingerprint(folder.outputs)]
        then = last.settings, list(last.judgements.items()), last.fingerprints
        if then == (settings, list(judgements.items()), now):
            return Outcome(f"Nothing has changed since the last run.\n{last.summary}")

    from tagvote.run.stages import Stages  # late, as it loads the compiler

    stages = Stages(folder, replace(settings, source=source), effort)
    described = before.photos if settings.feature == before.feature and not effort.refit else 0
    begun = History(
        settings.feature, bool(source.embeddings), described, judgements, last, settings
    )
    write_history(folder.path, begun)
    changed = differences(last.settings, settings) if last else []
    if told := "\n".join(["These options differ from the last run's:", *changed]) * bool(changed):
        listener().caution(told)
    try:
        with using_device(effort.device):
            listing = stages.listing(described)
            elsewhere = _unwatched(source, listing.photos.query("archive == ''")["path"])
            read = [inputs, files_fingerprint(elsewhere)]
            text, changes, table = stages.finish(
                listing, judgements, last.judgements if last else {}
            )
    except UnusableJudgements:  # which must not take the place of good ones
        good = before.judgements if judgements != before.judgements else last and last.judgements
        write_history(folder.path, replace(begun, judgements=good or {}))
        raise
    except InputError:  # a refused run must not change what the next one takes over
        write_history(folder.path, before)
        raise
    fingerprints = [*read, files_fingerprint(folder.outputs)] if stages.is_whole else []
    finished = FinishedRun(settings, judgements, text, elsewhere, fingerprints)
    ended = replace(begun, photos=len(listing.photos), finished=finished, unfinished=None)
    write_history(folder.path, ended)
    remove_obsolete(folder.work)
    folder.offer_protection()
    return Outcome("\n".join(filter(None, [text, changes, told])), table)


def _inputs_fingerprint(source: Source, own: Iterable[str | None], choices: object) -> str:
    """Of the source, the owner's `own` networks and predictions, their `choices`, and the code."""
    code = [path for kind in ("*.py", "*.toml", "templates") for path in _PACKAGE.rglob(kind)]
    read = [*_watched(source), *map(Path, filter(None, own)), *sorted(code)]
    files = files_fingerprint(read, filter(None, [source.ignore]))
    return hashlib.sha256(ascii([files, choices]).encode()).hexdigest()[:16]


def _unwatched(source: Source, photos: Iterable[str]) -> list[str]:
    """Those that a table names outside its folder of photos."""
    watched = set(files_within(_watched(source), filter(None, [source.ignore])))
    return [photo for photo in photos if photo and photo not in watched]


def _watched(source: Source) -> list[Path]:
    own_vectors = [Path(source.embeddings)] if source.embeddings else []
    return list(dict.fromkeys([*READERS[source.reader].watched(source).listing, *own_vectors]))
