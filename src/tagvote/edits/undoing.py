"""Giving files the bytes that they had before the last `apply`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tqdm import tqdm

from tagvote.edits import replacing
from tagvote.edits.deltas import restored
from tagvote.edits.identity import digest_of
from tagvote.edits.journal import Entry, Journal, Round
from tagvote.edits.tally import Tally
from tagvote.errors import InputError


class _ChangedSince(Exception):
    pass


@dataclass(frozen=True)
class Undone:
    round: Round
    tally: Tally
    earlier: Round | None  # what one more undo would take back


def undo(journal: Journal, source: Path | None) -> Undone | None:
    """`source` is where the last run found the photos, in case their folder was renamed.

    Files that an earlier undo passed over are tried first. If one has been put back since, this
    undo ends with it, and the apply before stays.
    """
    rounds, tally = journal.rounds(), Tally()
    if not rounds:
        return None
    for each in rounds:
        last = replace(each, root=_root_now(each, journal, source))
        tally.add(_take_back(last, journal))
        if tally or not last.is_spent:
            break
    following = next((each for each in journal.rounds() if not each.is_spent), None)
    return Undone(last, tally, following if following and following.id < last.id else None)


def _root_now(round_: Round, journal: Journal, source: Path | None) -> Path:
    """Another folder must hold a file that `apply` wrote. A backup would only empty the journal."""
    if round_.root.is_dir():
        return round_.root
    for name, numbers in journal.entries(round_.id).items() if source else ():
        path = Path(str(source), name)
        if path.is_file() and digest_of(path.read_bytes()) == journal.entry(numbers[0]).new:
            return Path(str(source))
    if round_.is_spent:
        return round_.root
    raise InputError(
        f"The photos were in {round_.root}, which is no longer there. If they have moved, "
        "`tagvote run` their new folder into this output folder, and undo again."
    )


def _take_back(round_: Round, journal: Journal) -> Tally:
    tally, undone, passed_over = Tally(), [], []
    files = journal.entries(round_.id).items()
    for name, numbers in tqdm(files, "Restoring", leave=False, disable=None):
        try:
            if _restore(round_.root / name, list(map(journal.entry, numbers))):
                tally.count(round_.root / name)
            undone += numbers
        except _ChangedSince as reason:
            tally.skipped[name] = str(reason)
            passed_over += numbers
        except OSError as error:
            if not replacing.is_about_one_file(error):
                raise
            tally.skipped[name] = f"{error.strerror or error}; mend that, and undo again"
    journal.end()
    journal.settle(undone, passed_over)
    return tally


def _restore(path: Path, entries: Sequence[Entry]) -> bool:
    """Whether it had to. A stopped apply or undo leaves entries for files that are as before."""
    replacing.remove_partial(path)
    data = path.read_bytes() if path.exists() else None
    now = digest = None if data is None else digest_of(data)
    if now == entries[-1].old:
        return False
    modified = None
    for entry in entries:
        if data is not None and entry.new == digest:
            data = restored(data, entry.delta) if entry.old else None
            digest, modified = entry.old, entry.modified
    if digest == now:
        if any(entry.old == now for entry in entries):
            return False
        raise _ChangedSince("it has changed since the apply" if now else "it is gone")
    if data is not None and digest_of(data) != digest:
        raise _ChangedSince("its entry in the journal is damaged")
    if why := replacing.obstacle(path):
        raise OSError(why)
    if data is None:
        path.unlink()
    else:  # programs notice a sidecar by its new time, but may date a photo by its old one
        replacing.replace(path, data, None if path.suffix.lower() == ".xmp" else modified)
    return True
