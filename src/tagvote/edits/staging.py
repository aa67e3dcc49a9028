"""Making and checking each changed file in memory, before any takes its place."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from tqdm import tqdm

from tagvote.edits.identity import digest_of
from tagvote.edits.photo_changes import Change
from tagvote.edits.planning import Plan
from tagvote.edits.tally import Tally
from tagvote.formats.images import UnreadablePhoto
from tagvote.formats.photo_files import stamp
from tagvote.parallel import available_cores, thread_map

_BATCH_PHOTOS = 200  # which share one write to the journal
_BATCH_BYTES = 50_000_000  # held in memory twice
_MOST_THREADS = 6  # the disk is the limit by then
_NOTICED = 2 * 10**9  # nanoseconds; the finest step of time on a memory card


@dataclass(frozen=True)
class Staged:
    change: Change
    stamp: tuple[int, ...]  # of the user's file, when it was found to be the one planned for
    old: bytes
    new: bytes

    @property
    def modified(self) -> int | None:
        """Programs date a photo without a date inside by its file. Backups must see the change."""
        return self.stamp[1] + _NOTICED if self.change.keeps_time else None


Ready = dict[str, list[Staged]]  # by photo, each with all its files


def stage(plan: Plan, place: Callable[[Ready, Tally], None]) -> Tally:
    """`place` gets each batch, on a thread of its own, and notes what it wrote or left."""

    def work(images: list[str]) -> tuple[int, Tally]:
        ready, tally = {}, Tally()
        for image in images:
            try:
                ready[image] = list(map(_staged, plan.by_image[image]))
            except UnreadablePhoto as reason:
                tally.skipped[image] = str(reason)
        place(ready, tally)
        return len(images), tally

    total = Tally(dict(plan.skipped))
    with tqdm(desc="Writing", total=len(plan.by_image), leave=False, disable=None) as bar:
        for photos, tally in thread_map(
            work, _batches(plan), min(available_cores(), _MOST_THREADS)
        ):
            total.add(tally)
            bar.update(photos)
    return total


def _batches(plan: Plan) -> Iterator[list[str]]:
    images: list[str] = []
    size = 0
    for image, changes in plan.by_image.items():
        images.append(image)
        size += sum(found[0] for change in changes if (found := stamp(change.path)))
        if len(images) == _BATCH_PHOTOS or size > _BATCH_BYTES:
            yield images
            images, size = [], 0
    if images:
        yield images


def _staged(change: Change) -> Staged:
    seen, content = stamp(change.path), change.content
    old = change.path.read_bytes() if seen else b""
    if (digest_of(old) if seen else None) != change.digest:
        raise UnreadablePhoto(f"{change.path.name} has just been changed by another program")
    return Staged(
        change, seen, old, content if isinstance(content, bytes) else content.written_into(old)
    )
