"""A first look at every photo: can it be read, what are its bytes, and what does it look like?"""

import hashlib
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from tagvote.collection.pixels import UnreadablePhoto, decode, read_bytes, stored_size
from tagvote.files import write_parquet
from tagvote.parallel import blocks, thread_map
from tagvote.progress import with_progress

CACHE_FORMAT = 1
COLUMNS = ["digest", "width", "height", "sketch", "reason"]

_SKETCH_SIDE = 12
# Resizing or recompressing moves a sketch by far less than this share of its contrast, and a
# second shot of the same view by more.
_COPY_TOLERANCE = 0.04
_ROUNDING = 0.6  # grey levels; decides for pictures of little contrast


def inspect_photos(
    photos: pd.DataFrame, cache_root: str | None = None, threads: int = 1
) -> pd.DataFrame:
    """`COLUMNS` for each photo. `reason` is "" unless it is unreadable."""
    places = photos[["archive", "path"]].to_numpy()
    folder = Path(cache_root, f"photos-v{CACHE_FORMAT}") if cache_root else None
    stamps = [_stamp(*place) if folder else str(row) for row, place in enumerate(places)]
    packs = sorted(folder.glob("pack-*.parquet")) if folder and stamps else []
    known = {
        stamp: tuple(values)
        for pack in packs
        for stamp, *values in pd.read_parquet(pack, filters=[("stamp", "in", stamps)]).to_numpy()
    }
    missing = [row for row, stamp in enumerate(stamps) if stamp not in known]

    def inspect_block(block: range) -> dict[str, tuple[object, ...]]:
        return {stamps[missing[i]]: _inspect(*places[missing[i]]) for i in block}

    work = blocks(len(missing), 32)
    inspected = with_progress(thread_map(inspect_block, work, threads), len(work))
    fresh = {stamp: values for block in inspected for stamp, values in block.items()}
    # An unreadable photo is tried again next time: its cause may not lie in the file.
    readable = [(stamp, *values) for stamp, values in fresh.items() if not values[-1]]
    if folder and readable:
        name = hashlib.sha256("".join(fresh).encode()).hexdigest()[:24]
        write_parquet(
            folder / f"pack-{name}.parquet", pd.DataFrame(readable, columns=["stamp", *COLUMNS])
        )
    known |= fresh
    return pd.DataFrame([known[stamp] for stamp in stamps], columns=COLUMNS)


def are_copies(first: pd.Series, second: pd.Series) -> np.ndarray:
    """Whether two sketches are of one picture, perhaps resized or recompressed."""
    a, b = (
        np.frombuffer(b"".join(sketches), np.uint8).reshape(-1, _SKETCH_SIDE**2).astype(np.float32)
        for sketches in (first, second)
    )
    tolerance = np.maximum(_COPY_TOLERANCE * np.minimum(a.std(axis=1), b.std(axis=1)), _ROUNDING)
    return np.sqrt(np.square(a - b).mean(axis=1)) <= tolerance


def _inspect(archive: str, path: str) -> tuple[object, ...]:
    try:
        data = read_bytes(archive, path)
        grey = Image.fromarray(decode(data, 256)).convert("L")
    except UnreadablePhoto as error:
        return "", 0, 0, b"", str(error)
    sketch = grey.resize((_SKETCH_SIDE, _SKETCH_SIDE), Image.Resampling.BILINEAR).tobytes()
    return hashlib.sha256(data).hexdigest(), *stored_size(data), sketch, ""


def _stamp(archive: str, path: str) -> str:
    """Changes whenever the file does. Its change time catches editors that restore the date."""
    try:
        status = Path(archive or path).stat()
    except OSError:
        return f"missing {path}"
    facts = (archive, path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:32]
