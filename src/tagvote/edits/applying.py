"""Making a plan's changes in the user's own files. Each is in the journal before it is made."""

import shutil
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from tagvote.edits import replacing
from tagvote.edits.deltas import delta
from tagvote.edits.identity import digest_of
from tagvote.edits.journal import Entry, Journal
from tagvote.edits.planning import Plan, below
from tagvote.edits.staging import Staged, staged
from tagvote.edits.tally import Tally
from tagvote.io.stamps import stamp


def leave_out_unwritable(plan: Plan) -> None:
    """With all their files, so that a photo and its sidecars stay in step."""
    for image, changes in list(plan.by_image.items()):
        if why := next(filter(None, (replacing.obstacle(c.path) for c in changes)), ""):
            plan.skipped[image] = why
            del plan.by_image[image]


def tidy_up(journal: Journal) -> None:
    """After a kill."""
    for last in (each for each in journal.rounds()[:1] if not each.ended):
        for name in journal.names(last.id):
            replacing.remove_partial(last.root / name)


def apply(plan: Plan, journal: Journal, scratch: Path) -> Tally:
    tally, number = Tally(dict(plan.skipped)), journal.begin(plan.root)
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(exist_ok=True)
    try:
        with closing(staged(plan, scratch)) as batches:
            for batch in batches:
                tally.skipped |= batch.failed
                _commit(batch.ready, plan.root, journal, number, tally)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    journal.end()
    return tally


def _commit(
    ready: dict[str, list[Staged]], root: Path, journal: Journal, number: int, tally: Tally
) -> None:
    stamps = {file.change.path: stamp(file.change.path) for own in ready.values() for file in own}
    entries = {image: [_entry(file, root) for file in own] for image, own in ready.items()}
    sound = {image: own for image, own in entries.items() if all(own)}
    journal.add(number, [entry for own in sound.values() for entry in own if entry])
    for image, files in ready.items():
        if image not in sound or _has_changed(files, stamps):
            tally.skipped[image] = "one of its files has just been changed; apply again"
            continue
        try:
            for file in files:
                replacing.replace(file.change.path, file.new_bytes())
                tally.count(file.change.path)
        except OSError as error:
            if not replacing.is_about_one_file(error):
                raise
            tally.skipped[image] = f"{file.change.path.name} cannot be replaced: {error.strerror}"


def _entry(file: Staged, root: Path) -> Entry | None:
    """None if the file is no longer the one that was planned for."""
    path, new = file.change.path, file.new_bytes()
    old = path.read_bytes() if path.exists() else None
    if (None if old is None else digest_of(old)) != file.change.digest:
        return None
    modified = 0 if old is None else path.stat().st_mtime_ns
    name = below(root, path).as_posix()
    return Entry(name, file.change.digest, digest_of(new), modified, delta(old or b"", new))


def _has_changed(files: Sequence[Staged], stamps: dict[Path, tuple[int, ...]]) -> bool:
    """By size and time, but not the time of change, which replacing a hard link's twin moves."""
    return any(stamp(f.change.path)[:2] != stamps[f.change.path][:2] for f in files)
