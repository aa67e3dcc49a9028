"""Making and checking each changed file in a scratch folder, before any takes its place."""

import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from tqdm import tqdm

from tagvote.edits import verifying
from tagvote.edits.identity import digest_of
from tagvote.edits.photo_changes import Change
from tagvote.edits.planning import Plan
from tagvote.edits.tally import Tally
from tagvote.formats.metadata import exiftool, jpeg
from tagvote.formats.metadata.exiftool import Embedding
from tagvote.formats.photo_files import stamp
from tagvote.parallel import available_cores, thread_map

_BATCH_PHOTOS = 500  # starting exiftool costs as much as some fifty small photos
_BATCH_BYTES = 100_000_000  # held in memory twice
_MOST_THREADS = 6  # the disk is the limit by then


@dataclass(frozen=True)
class Staged:
    change: Change
    stamp: tuple[int, ...]  # of the user's file, when it was found to be the one planned for
    old: bytes
    new: bytes


Ready = dict[str, list[Staged]]  # by photo, each with all its files


def stage(plan: Plan, scratch: Path, place: Callable[[Ready, Tally], None]) -> Tally:
    """`place` gets each batch, on a thread of its own, and notes what it wrote or left."""

    def work(images: list[str]) -> tuple[int, Tally]:
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            ready, failed = _stage({image: plan.by_image[image] for image in images}, Path(folder))
        place(ready, tally := Tally(failed))
        return len(images), tally

    total = Tally(dict(plan.skipped))
    batches = thread_map(work, _batches(plan), min(available_cores(), _MOST_THREADS))
    with (
        closing(batches),  # type: ignore[type-var]
        tqdm(desc="Writing", total=len(plan.by_image), leave=False, disable=None) as bar,
    ):
        for photos, tally in batches:
            total.add(tally)
            bar.update(photos)
    return total


def _batches(plan: Plan) -> Iterator[list[str]]:
    images: list[str] = []
    size = 0
    for image, changes in plan.by_image.items():
        images.append(image)
        embedded = [c.path for c in changes if isinstance(c.content, Embedding)]
        size += sum(found[0] for found in map(stamp, embedded) if found)
        if len(images) == _BATCH_PHOTOS or size > _BATCH_BYTES:
            yield images
            images, size = [], 0
    if images:
        yield images


def _stage(by_image: dict[str, list[Change]], folder: Path) -> tuple[Ready, dict[str, str]]:
    ready: Ready = {}
    failed, jobs = {}, []
    for image, changes in by_image.items():
        for change in changes:
            seen, content = stamp(change.path), change.content
            old = change.path.read_bytes() if seen else b""
            if (digest_of(old) if seen else None) != change.digest:
                failed[image] = f"{change.path.name} has just been changed by another program"
            if isinstance(content, Embedding):
                jobs.append((image, len(ready.get(image, [])), content, old))
            new = content if isinstance(content, bytes) else b""
            ready.setdefault(image, []).append(Staged(change, seen, old, new))
    results = _embed([(content, old) for _, _, content, old in jobs], folder)
    for (image, place, _, _), result in zip(jobs, results, strict=True):
        if isinstance(result, str):
            failed.setdefault(image, result)
        else:
            ready[image][place] = replace(ready[image][place], new=result)
    return {image: own for image, own in ready.items() if image not in failed}, failed


def _embed(jobs: Sequence[tuple[Embedding, bytes]], folder: Path) -> list[bytes | str]:
    """For each, the new file's bytes once they are proven sound, or else the reason."""
    names = [f"{number}.{content.suffix}" for number, (content, _) in enumerate(jobs)]
    commands = defaultdict(list)
    for name, (content, old) in zip(names, jobs, strict=True):
        (folder / name).write_bytes(old)
        commands[content.arguments(folder / name)].append(name)
    errors = exiftool.write(folder, commands) if commands else {}
    results: dict[str, bytes | str] = {}
    unproven = []
    for name, (content, old) in zip(names, jobs, strict=True):
        new = written = (folder / name).read_bytes()
        if content.found.format == "JPEG":
            new = jpeg.with_pointers_of(old, written)
        results[name] = new
        if name in errors or new == old:
            results[name] = f"exiftool cannot write it ({errors.get(name, 'it gave no reason')})"
        elif verifying.lacks_keywords(content, new):
            results[name] = "exiftool did not write its keywords as asked"
        elif not verifying.same_other_bytes(content, old, written):
            (folder / name).write_bytes(new)
            (folder / f"old-{name}").write_bytes(old)
            unproven.append((name, content, old, new))
    both = [prefix + name for name, *_ in unproven for prefix in ("old-", "")]
    tags = exiftool.describe(folder, both) if both else {}
    for name, content, old, new in unproven:
        if harm := verifying.harm(content, old, new, tags.get(f"old-{name}"), tags.get(name)):
            results[name] = f"exiftool would also have changed {harm}"
    return list(results.values())
