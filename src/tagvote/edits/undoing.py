"""Giving files the bytes that they had before the last `apply`."""

from collections.abc import Sequence
from dataclasses import dataclass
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


def undo(journal: Journal) -> Undone | None:
    """Files that an earlier undo passed over are tried again, in case they have been put back."""
    rounds = journal.rounds()
    if not rounds:
        return None
    last = next((n for n, each in enumerate(rounds) if not each.is_spent), len(rounds) - 1)
    if not rounds[last].root.is_dir():
        raise InputError(f"The photos were in {rounds[last].root}, which is no longer there.")
    tally, undone, passed_over = Tally(), [], []
    for each in rounds[: last + 1]:
        files = journal.entries(each.id).items()
        for name, numbers in tqdm(files, "Restoring", leave=False, disable=None):
            try:
                if _restore(each.root / name, list(map(journal.entry, numbers))):
                    tally.count(each.root / name)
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
    following = next((each for each in journal.rounds() if not each.is_spent), None)
    is_earlier = following and following.id < rounds[last].id
    return Undone(rounds[last], tally, following if is_earlier else None)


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
