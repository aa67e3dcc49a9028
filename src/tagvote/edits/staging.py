"""Making and checking each changed file in a scratch folder, before any takes its place."""

import shutil
import tempfile
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

from tqdm import tqdm

from tagvote.edits import verifying
from tagvote.edits.identity import digest_of
from tagvote.edits.photo_changes import Change
from tagvote.edits.planning import Plan
from tagvote.io import exiftool
from tagvote.io.exiftool import Embedding
from tagvote.parallel import available_cores, thread_map

_BATCH_PHOTOS = 500  # starting exiftool costs as much as some fifty small photos
_BATCH_BYTES = 250_000_000
_MOST_THREADS = 4  # each needs room for its batches, and the disk is the limit by then


@dataclass(frozen=True)
class Staged:
    change: Change
    new: Path  # where exiftool has left a photo

    def new_bytes(self) -> bytes:
        content = self.change.content
        return content if isinstance(content, bytes) else self.new.read_bytes()


@dataclass
class Batch:
    """A photo is `ready` with all its files, or has `failed` for a reason."""

    folder: Path
    ready: dict[str, list[Staged]] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)


def staged(plan: Plan, scratch: Path) -> Generator[Batch]:
    """Each batch lasts until the next is asked for. Closing waits for the work under way."""

    def stage(images: list[str]) -> Batch:
        return _stage({image: plan.by_image[image] for image in images}, scratch)

    threads = min(available_cores(), _MOST_THREADS)
    batches = thread_map(stage, _batches(plan), threads)
    with (
        closing(batches),  # type: ignore[type-var]
        tqdm(desc="Writing", total=len(plan.by_image), leave=False, disable=None) as bar,
    ):
        for batch in batches:
            yield batch
            bar.update(len(batch.ready) + len(batch.failed))
            shutil.rmtree(batch.folder)


def _batches(plan: Plan) -> Iterator[list[str]]:
    images: list[str] = []
    size = 0
    for image, changes in plan.by_image.items():
        images.append(image)
        embedded = [c.path for c in changes if isinstance(c.content, Embedding)]
        size += sum(path.stat().st_size for path in embedded if path.exists())
        if len(images) == _BATCH_PHOTOS or size > _BATCH_BYTES:
            yield images
            images, size = [], 0
    if images:
        yield images


def _stage(by_image: dict[str, list[Change]], scratch: Path) -> Batch:
    batch = Batch(Path(tempfile.mkdtemp(dir=scratch)))
    jobs, commands = [], []
    for number, (image, changes) in enumerate(by_image.items()):
        for part, change in enumerate(changes):
            name, content = f"{number}-{part}", change.content
            suffix = content.suffix if isinstance(content, Embedding) else "xmp"
            old, new = (batch.folder / f"{name}-{age}.{suffix}" for age in ("old", "new"))
            batch.ready.setdefault(image, []).append(Staged(change, new))
            if not isinstance(content, Embedding):
                continue
            data = change.path.read_bytes() if change.path.is_file() else b""
            if digest_of(data) != change.digest:
                batch.failed[image] = f"{change.path.name} has just been changed by another program"
                continue
            new.write_bytes(data)
            commands.append([*content.arguments(batch.folder, name), new.name])
            jobs.append((image, content, old, new))
    errors = exiftool.write(batch.folder, commands) if commands else {}
    unproven = []
    for image, content, old, new in jobs:
        with suppress(FileNotFoundError):  # exiftool leaves this behind when it has written
            new.with_name(f"{new.name}_original").rename(old)
        if new.name in errors or not old.exists():
            batch.failed[image] = f"exiftool cannot write it ({errors.get(new.name, 'no reason')})"
        elif verifying.lacks_keywords(content, data := new.read_bytes()):
            batch.failed[image] = "exiftool did not write its keywords as asked"
        elif not verifying.same_other_bytes(content, old.read_bytes(), data):
            unproven.append((image, content, old, new))
    names = [path.name for _, _, *paths in unproven for path in paths]
    tags = exiftool.describe(batch.folder, names) if names else {}
    for image, content, old, new in unproven:
        if harm := _harm(content, old, new, tags.get(old.name), tags.get(new.name)):
            batch.failed[image] = f"exiftool would also have changed {harm}"
    batch.ready = {image: own for image, own in batch.ready.items() if image not in batch.failed}
    return batch


def _harm(content: Embedding, old: Path, new: Path, before: dict | None, after: dict | None) -> str:
    if not before or not after:
        return "more than can be checked"
    if tag := verifying.changed_tag(before, after):
        return tag
    is_hashed = any(name.endswith(":ImageDataHash") for name in before)
    is_same = is_hashed or verifying.same_image_data(content, old.read_bytes(), new.read_bytes())
    return "" if is_same else "the image data"
