"""A first look at every photo: can it be read, what are its bytes, and what does it look like?"""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from PIL import Image

from tagvote.collection.photos import SKETCH_SIDE
from tagvote.errors import InputError
from tagvote.formats.files import StrPath, atomic
from tagvote.formats.images import (
    PLACE,
    UnreadablePhoto,
    decode,
    for_people,
    places,
    read_photo,
    stored_size,
)
from tagvote.formats.photo_files import stamp
from tagvote.parallel import blocks, thread_map
from tagvote.progress import step, with_progress

CACHE_FORMAT = 1
COLUMNS = ["digest", "width", "height", "sketch", "reason"]

_TYPES = ["string", "string", "int64", "int64", "binary", "string"]
_SCHEMA = pa.schema(zip(["stamp", *COLUMNS], _TYPES, strict=True))
_BATCH = 8
_THUMBNAIL_SIDE, _THUMBNAIL_QUALITY = 400, 75
_PACK = 2048  # a stopped run loses the work on at most this many photos

_Facts = tuple[object, ...]  # a value for each of COLUMNS


def inspect_photos(
    photos: pd.DataFrame, cache_root: StrPath | None = None, threads: int = 1
) -> pd.DataFrame:
    """`COLUMNS` for each photo. `reason` is "" unless it is unreadable.

    A file that the cache knows is not read, and content that it knows is not decoded.
    """
    located, cache = places(photos), _Cache(cache_root)
    keys = [_key(*place) for place in located]
    known = cache.by("stamp", keys)
    missing = [row for row, key in enumerate(keys) if key not in known]
    decoded_before = cache.digests() if missing else set()

    def inspect_batch(batch: range) -> list[_Facts]:
        chosen = located[missing[batch.start : batch.stop]]
        return [_inspect(place, decoded_before) for place in chosen]

    batches = blocks(len(missing), _BATCH)
    inspected = chain.from_iterable(
        with_progress(thread_map(inspect_batch, batches, threads), len(batches))
    )
    for pack in blocks(len(missing), _PACK):
        found = list(islice(inspected, len(pack)))
        moved = cache.by("digest", {facts[0] for facts in found} & decoded_before)
        fresh = {
            keys[missing[place]]: moved.get(facts[0], facts)
            for place, facts in zip(pack, found, strict=True)
        }
        cache.put(fresh)
        known |= fresh
    return pd.DataFrame([known[key] for key in keys], columns=COLUMNS)


class _Cache:
    """Packs of rows, which are written once and never changed, so that jobs can share them."""

    def __init__(self, root: StrPath | None) -> None:
        self._folder = Path(root, f"photos-v{CACHE_FORMAT}") if root else None
        self._packs = sorted(self._folder.glob("pack-*.parquet")) if self._folder else []

    def by(self, column: str, wanted: Collection[object]) -> dict[Any, _Facts]:
        found: dict[Any, _Facts] = {}
        among = pa.array(list(wanted), pa.string())
        for pack in self._undamaged() if wanted else ():
            table = pack.filter(pc.field(column).isin(among)).to_pydict()
            facts = zip(*(table[name] for name in COLUMNS), strict=True)
            found.update(zip(table[column], facts, strict=True))
        return found

    def digests(self) -> set[str]:
        return {digest for pack in self._undamaged() for digest in pack["digest"].to_pylist()}

    def put(self, fresh: dict[str, _Facts]) -> None:
        # An unreadable photo is tried again next time: its cause may not lie in the file.
        readable = [(key, *facts) for key, facts in fresh.items() if not facts[-1]]
        if self._folder and readable:
            name = hashlib.sha256("".join(fresh).encode()).hexdigest()[:24]
            table = pa.table(list(zip(*readable, strict=True)), schema=_SCHEMA)
            with atomic(self._folder / f"pack-{name}.parquet") as partial:
                pq.write_table(table, partial, write_page_checksum=True)

    def _undamaged(self) -> Iterator[pa.Table]:
        for path in self._packs:
            try:
                with pq.ParquetFile(path, page_checksum_verification=True) as file:
                    pack = file.read().cast(_SCHEMA)
            except (OSError, ValueError, pa.ArrowException):
                continue  # its photos are inspected again
            yield pack


def _inspect(place: Sequence[str], decoded_before: set[str]) -> _Facts:
    """Only the digest, for content that was decoded before."""
    try:
        data = read_photo(*place)
        if (digest := hashlib.sha256(data).hexdigest()) in decoded_before:
            return (digest,)
        grey = Image.fromarray(decode(data, 256)).convert("L")
    except UnreadablePhoto as error:
        return "", 0, 0, b"", str(error)
    sketch = grey.resize((SKETCH_SIDE, SKETCH_SIDE), Image.Resampling.BILINEAR).tobytes()
    return digest, *stored_size(data), sketch, ""


def _key(archive: str, path: str, rotation: str, crop: str) -> str:
    """Changes whenever the file does."""
    facts = archive, path, *stamp(archive or path), *rotation, *crop
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:32]


def make_thumbnails(photos: pd.DataFrame, folder: Path, threads: int) -> None:
    """Those that the folder lacks. They are named by content, so that renames keep them."""

    def place(digest: str) -> Path:
        return Path(folder, digest[:2], f"{digest}.jpg")  # file managers choke on one vast folder

    def write(photo: dict[str, str]) -> None:
        try:
            shown = for_people(read_photo(*map(photo.__getitem__, PLACE)), _THUMBNAIL_SIDE)
        except UnreadablePhoto as error:
            raise InputError(
                f"The photo {photo['image']} can no longer be read ({error}). Put it back, or "
                "run again to go on without it."
            ) from error
        with atomic(place(photo["digest"])) as partial:
            shown.save(partial, quality=_THUMBNAIL_QUALITY, optimize=True)

    columns = ["image", *PLACE, "digest"]
    distinct = photos.reindex(columns=columns, fill_value="").drop_duplicates("digest")
    missing = [
        photo
        for photo in distinct.to_dict("records")
        if photo["digest"] and not place(photo["digest"]).exists()
    ]
    if missing:
        with step("Making thumbnails"):
            list(with_progress(thread_map(write, missing, threads), len(missing)))
