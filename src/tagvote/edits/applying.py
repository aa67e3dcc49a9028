"""Making a plan's changes in the user's own files. Each is in the journal before it is made."""

from collections.abc import Sequence
from pathlib import Path

from tagvote.edits import replacing
from tagvote.edits.deltas import delta
from tagvote.edits.identity import digest_of
from tagvote.edits.journal import Entry, Journal
from tagvote.edits.planning import Plan, below
from tagvote.edits.staging import Ready, Staged, stage
from tagvote.edits.tally import Tally
from tagvote.formats.photo_files import stamp
from tagvote.parallel import thread_map

_WAITING_FOR_THE_DISK = 8  # threads; a file system makes several files safe in the time of one


def leave_out_unwritable(plan: Plan) -> None:
    """With all their files, so that a photo and its sidecars stay in step."""
    owners: dict[Path, str] = {}
    for image, changes in list(plan.by_image.items()):
        for path in (change.path for change in changes):
            first = owners.setdefault(replacing.real(path), image)
            link = f"{path.name} is the same file as one of {first}" * (first != image)
            if why := link or replacing.obstacle(path):
                plan.skipped[image] = why
                plan.by_image.pop(image, None)


def tidy_up(journal: Journal) -> None:
    """After a kill."""
    for last in (each for each in journal.rounds()[:1] if not each.ended):
        for name in journal.names(last.id):
            replacing.remove_partial(last.root / name)


def apply(plan: Plan, journal: Journal) -> Tally:
    number = journal.begin(plan.root)

    def place(ready: Ready, tally: Tally) -> None:
        journal.add(number, [_entry(file, plan.root) for own in ready.values() for file in own])
        for each in thread_map(_replace, ready.items(), _WAITING_FOR_THE_DISK):
            tally.add(each)

    tally = stage(plan, place)
    journal.end()
    return tally


def _entry(file: Staged, root: Path) -> Entry:
    name, modified = below(root, file.change.path).as_posix(), file.stamp[1] if file.stamp else 0
    return Entry(name, file.change.digest, digest_of(file.new), modified, delta(file.old, file.new))


def _replace(photo: tuple[str, Sequence[Staged]]) -> Tally:
    (image, files), tally = photo, Tally()
    for file in files:  # by size and time: replacing a hard link's twin moves the time of change
        if stamp(file.change.path)[:2] != file.stamp[:2]:
            return Tally(
                {image: f"{file.change.path.name} has just been changed by another program"}
            )
    try:
        for file in files:
            replacing.replace(file.change.path, file.new, file.modified)
            tally.count(file.change.path)
    except OSError as error:
        if not replacing.is_about_one_file(error):
            raise
        tally.skipped[image] = f"{file.change.path.name} cannot be replaced: {error.strerror}"
    return tally
