"""Changing the user's own files, and changing them back. The journal hears of each first."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from tqdm import tqdm

from tagvote.collection.marks import IDENTITY
from tagvote.edits import writing
from tagvote.edits.file_changes import FileChanges, below
from tagvote.edits.plan import Plan
from tagvote.edits.writing import Ready, Staged, Tally
from tagvote.errors import InputError
from tagvote.formats.images import digest_of
from tagvote.formats.photo_files import MEDIA_SUFFIXES, list_files, split_suffix, stamp
from tagvote.parallel import thread_map
from tagvote.store.journal import FileEntry, Journal, Round, delta, restored

_WAITING_FOR_THE_DISK = 8  # threads; a file system makes several files safe in the time of one


class _ChangedSince(Exception):
    pass


@dataclass(frozen=True)
class Undone:
    round: Round
    tally: Tally
    earlier: Round | None  # what one more undo would take back


def leave_out_unwritable(changes: FileChanges) -> None:
    """With all their files, so that a photo and its sidecars stay in step."""
    owners: dict[Path, str] = {}
    for image, own in list(changes.by_image.items()):
        for path in (change.path for change in own):
            first = owners.setdefault(writing.real(path), image)
            link = f"{path.name} is the same file as one of {first}" * (first != image)
            if why := link or writing.obstacle(path):
                changes.skipped[image] = why
                changes.by_image.pop(image, None)


def tidy_up(journal: Journal) -> None:
    """After a kill."""
    for last in (each for each in journal.rounds()[:1] if not each.ended):
        for name in journal.entries(last.id):
            writing.remove_partial(last.root / name)


def apply(plan: Plan, changes: FileChanges, journal: Journal) -> Tally:
    number, identities = journal.begin(changes.root), plan.results.photos[IDENTITY].to_numpy()

    def entry(file: Staged) -> FileEntry:
        name = below(changes.root, file.change.path).as_posix()
        modified, back = file.stamp[1] if file.stamp else 0, delta(file.old, file.new)
        return FileEntry(
            name, file.change.digest, digest_of(file.new), modified, back, len(file.new)
        )

    def place(ready: Ready, tally: Tally) -> None:
        photos = [(plan.photos[image], files) for image, files in ready.items()]
        noted = [
            (tuple(identities[p.row]), p.wanted, list(map(entry, files))) for p, files in photos
        ]
        numbers = dict(zip(ready, journal.add(number, noted), strict=True))
        for each in thread_map(_replace, ready.items(), _WAITING_FOR_THE_DISK):
            tally.add(each)
        journal.confirm(numbers[image] for image in ready if image not in tally.skipped)

    tally = writing.stage(changes, place)
    journal.end()
    return tally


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


def _replace(photo: tuple[str, Sequence[Staged]]) -> Tally:
    (image, files), tally = photo, Tally()
    for file in files:  # by size and time: replacing a hard link's twin moves the time of change
        if stamp(file.change.path)[:2] != file.stamp[:2]:
            return Tally(
                {image: f"{file.change.path.name} has just been changed by another program"}
            )
    try:
        for file in files:
            writing.replace(file.change.path, file.new, file.modified)
            tally.count(file.change.path)
    except OSError as error:
        if not writing.is_about_one_file(error):
            raise
        tally.skipped[image] = f"{file.change.path.name} cannot be replaced: {error.strerror}"
    return tally


def _root_now(round_: Round, journal: Journal, source: Path | None) -> Path:
    """Another folder must hold a file that `apply` wrote. A backup would only empty the journal."""
    if round_.root.is_dir() and any(round_.root.iterdir()):  # an absent disk leaves an empty one
        return round_.root
    for name, numbers in journal.entries(round_.id).items() if source else ():
        path = Path(str(source), name)
        if path.is_file() and digest_of(path.read_bytes()) == journal.entry(numbers[0]).new:
            return Path(str(source))
    if round_.is_spent:
        return round_.root
    raise InputError(
        f"The photos were in {round_.root}, and are no longer there. Connect their disk or, if "
        "they have moved, `tagvote run` their new folder into this output folder. Then undo again."
    )


def _take_back(round_: Round, journal: Journal) -> Tally:
    tally, undone, passed_over, files = Tally(), [], [], journal.entries(round_.id)
    journal.begin_undo(round_.id)
    gone = {n: journal.entry(own[0]) for n, own in files.items() if not (round_.root / n).exists()}
    moved = dict(_moved_files(round_, gone, journal))
    for name, numbers in tqdm(files.items(), "Restoring", leave=False, disable=None):
        path = round_.root / moved.get(name, name)
        try:
            if _restore(path, list(map(journal.entry, numbers))):
                tally.count(path)
            undone += numbers
        except _ChangedSince as reason:
            tally.skipped[name] = str(reason)
            passed_over += numbers
        except OSError as error:
            if not writing.is_about_one_file(error):
                raise
            tally.skipped[name] = f"{error.strerror or error}; mend that, and undo again"
    journal.end_undo(round_.id, undone, passed_over)
    return tally


def _moved_files(
    round_: Round, missing: dict[str, FileEntry], journal: Journal
) -> Iterator[tuple[str, str]]:
    """The new names of files that were renamed or moved, known by the bytes that `apply` wrote."""
    if not missing or not round_.root.is_dir():
        return
    claimed = {name for each in journal.rounds() for name in journal.entries(each.id)}
    sizes, suffixes = {e.size for e in missing.values()}, {split_suffix(n)[1] for n in missing}
    began, holders = datetime.fromisoformat(round_.began).timestamp() - 2, defaultdict(list)
    for name in list_files(round_.root):
        if name not in claimed and split_suffix(name)[1] in suffixes:
            size, modified, *_ = stamp(round_.root / name) or (-1, 0)
            if size in sizes or (None in sizes and modified >= began * 1e9):
                holders[digest_of((round_.root / name).read_bytes())].append(name)
    olds = defaultdict(set)
    for entry in missing.values():
        olds[entry.new].add(entry.old)
    for by_name in (True, False):  # sidecars of different photos may have come out alike
        for name, entry in list(missing.items()):
            fitting = [
                n for n in holders[entry.new] if not by_name or Path(n).name == Path(name).name
            ]
            is_own = not _has_photo(round_.root / name) or (
                fitting and not _has_photo(round_.root / fitting[0])
            )
            if fitting and is_own and (by_name or len(olds[entry.new]) == 1):
                holders[missing.pop(name).new].remove(fitting[0])
                yield name, fitting[0]


def _has_photo(sidecar: Path) -> bool:
    if sidecar.suffix.lower() != ".xmp":
        return False
    suffixes = (case for suffix in MEDIA_SUFFIXES for case in (suffix, suffix.upper()))
    return any(os.path.isfile(sidecar.with_suffix(suffix)) for suffix in ("", *suffixes))  # noqa: PTH113


def _restore(path: Path, entries: Sequence[FileEntry]) -> bool:
    """Whether it had to. A stopped apply or undo leaves entries for files that are as before."""
    writing.remove_partial(path)
    data = path.read_bytes() if path.exists() else None
    now = digest = None if data is None else digest_of(data)
    if now == entries[-1].old and (now or _has_photo(path)):
        return False
    modified = None
    for entry in entries:
        if data is not None and entry.new == digest:
            data = restored(data, entry.delta) if entry.old else None
            digest, modified = entry.old, entry.modified
    if digest == now:
        if now and any(entry.old == now for entry in entries):
            return False
        raise _ChangedSince("it has changed since the apply" if now else "it cannot be found")
    if data is not None and digest_of(data) != digest:
        raise _ChangedSince("its entry in the journal is damaged")
    if why := writing.obstacle(path):
        raise OSError(why)
    if data is None:
        path.unlink()
    else:  # programs notice a sidecar by its new time, but may date a photo by its old one
        writing.replace(path, data, None if path.suffix.lower() == ".xmp" else modified)
    return True
