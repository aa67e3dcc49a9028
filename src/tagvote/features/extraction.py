"""Running an encoder over photos: in batches, on threads, and only where no vector is cached."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from tagvote.errors import InputError
from tagvote.features.cache import FORMAT, VectorCache, recipe_key
from tagvote.features.grid import to_grid
from tagvote.features.registry import ENCODERS, Describe, Photos, Settings
from tagvote.io.files import StrPath, atomic
from tagvote.io.images import StoredPhotos, UnreadablePhoto, decode
from tagvote.parallel import blocks, thread_map
from tagvote.progress import listener, with_progress

_BATCH = 16
_PACK = 1024  # a killed run loses at most this many vectors
_SINCE = "It could when the run began. Restore it and run again."


def kept_model(
    cache_root: StrPath, collection: str, feature: str, settings: Settings, seed: int
) -> Path:
    """Where a cache keeps a fitted model, so that new photos change no old vector."""
    recipe = {"version": ENCODERS[feature].version, "settings": settings, "seed": seed}
    return Path(cache_root, f"models-v{FORMAT}", collection, f"{feature}-{recipe_key(recipe)}.npz")


def fit_model(
    feature: str, photos: pd.DataFrame, settings: Settings, seed: int, threads: int, path: StrPath
) -> None:
    stored = StoredPhotos(photos)
    with naming_the_unreadable(stored, photos["path"], _SINCE):
        model = ENCODERS[feature].fit(stored, settings, seed, threads)
    with atomic(path) as partial:
        np.savez(partial, **model)  # type: ignore[arg-type]


def extract(
    feature: str,
    photos: pd.DataFrame,
    settings: Settings,
    model_path: StrPath | None = None,
    cache_root: StrPath | None = None,
    threads: int = 1,
) -> np.ndarray:
    """One grid vector per photo. `model_path` is a fitted model, or a pretrained one's folder."""
    encoder = ENCODERS[feature]
    recipe = {"version": encoder.version, "settings": settings, "model": _digest(model_path)}
    cache = VectorCache(cache_root, feature, recipe) if cache_root else None
    vectors = cache.get(photos["digest"].tolist()) if cache else {}
    missing = photos[~photos["digest"].isin(vectors)].drop_duplicates("digest")
    listener().detail(f"extracting {len(missing)} of {len(photos)} photos")
    if len(missing):
        model = dict(np.load(model_path)) if model_path and encoder.learns else model_path
        stored, digests = StoredPhotos(missing), iter(missing["digest"])
        fresh: dict[str, np.ndarray] = {}
        try:
            with (
                naming_the_unreadable(stored, missing["path"], _SINCE),
                encoder.describer(settings, model) as describe,
            ):
                for batch in describe_all(describe, stored, threads):
                    fresh |= {next(digests): vector for vector in batch}
                    if cache and len(fresh) >= _PACK:
                        cache.put(fresh)
                        vectors |= fresh
                        fresh = {}
        finally:  # after Ctrl-C too
            if cache and fresh:
                cache.put(fresh)
        vectors |= fresh
    return np.array([vectors[digest] for digest in photos["digest"]], np.int16)


def describe_all(describe: Describe, photos: Photos, threads: int) -> Iterator[np.ndarray]:
    """Blocks of grid vectors."""

    def describe_batch(rows: range) -> np.ndarray:
        return to_grid(describe([photos[row] for row in rows]))

    batches = blocks(len(photos), _BATCH)
    return with_progress(thread_map(describe_batch, batches, threads), len(batches))


@contextmanager
def naming_the_unreadable(photos: Photos, names: Iterable[object], advice: str) -> Iterator[None]:
    """An encoder meets a bad photo deep in a batch, so it is looked for afterwards."""
    try:
        yield
    except UnreadablePhoto as failure:
        for row, name in enumerate(names):
            try:
                decode(photos[row], 64)
            except UnreadablePhoto as reason:
                raise InputError(f"The photo {name} cannot be read ({reason}). {advice}") from None
        raise InputError(f"A photo could not be read ({failure}). {advice}") from None


def _digest(model_path: StrPath | None) -> str | None:
    if model_path is None:
        return None
    path, digest = Path(model_path), hashlib.sha256()
    for part in sorted(path.glob("*.safetensors")) if path.is_dir() else [path]:
        with part.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()
