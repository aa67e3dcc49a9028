"""Running a feature over photos: in batches, on threads, and only where no vector is cached."""

import hashlib
import logging
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tagvote.collection.pixels import UnreadablePhoto, read_bytes
from tagvote.errors import InputError
from tagvote.features.cache import FORMAT, VectorCache, recipe_key
from tagvote.features.grid import to_grid
from tagvote.features.registry import FEATURES
from tagvote.files import atomic
from tagvote.parallel import blocks, thread_map
from tagvote.progress import with_progress

_BATCH = 16
_PACK = 1024  # a stopped job loses at most this many vectors
_log = logging.getLogger("tagvote")


def kept_model(
    cache_root: str | None, collection: str, feature: str, settings: dict[str, Any], seed: int
) -> Path | None:
    """Where a cache keeps a fitted model, so that new photos change no old vector."""
    if not cache_root:
        return None
    recipe = {"version": FEATURES[feature].load().VERSION, "settings": settings, "seed": seed}
    return Path(cache_root, f"models-v{FORMAT}", collection, f"{feature}-{recipe_key(recipe)}.npz")


def fit_model(
    feature: str,
    photos: pd.DataFrame,
    settings: dict[str, Any],
    seed: int,
    threads: int,
    path: str,
    kept: Path | None = None,
) -> None:
    fitted = kept or Path(path)
    if not (kept and kept.exists()):
        model = FEATURES[feature].load().fit(photos, settings, seed, threads)
        with atomic(fitted) as partial:
            np.savez(partial, **model)
    if kept:
        with atomic(path) as partial:
            shutil.copyfile(kept, partial)


def extract(
    feature: str,
    photos: pd.DataFrame,
    settings: dict[str, Any],
    model_path: str | None = None,
    cache_root: str | None = None,
    threads: int = 1,
) -> np.ndarray:
    """One grid vector per photo. `model_path` is a fitted model, or a pretrained one's folder."""
    module = FEATURES[feature].load()
    recipe = {"version": module.VERSION, "settings": settings, "model": _digest(model_path)}
    cache = VectorCache(cache_root, feature, recipe) if cache_root else None
    vectors = cache.get(photos["digest"].tolist()) if cache else {}
    missing = photos[~photos["digest"].isin(vectors)].drop_duplicates("digest")
    _log.info("extracting %d of %d photos", len(missing), len(photos))
    if len(missing):
        model = dict(np.load(model_path)) if model_path and FEATURES[feature].fitted else model_path
        describe = module.describer(settings, model)
        places = missing[["digest", "archive", "path"]].to_numpy()

        def describe_batch(block: range) -> dict[str, np.ndarray]:
            batch = places[block.start : block.stop]
            try:
                described = describe([read_bytes(archive, path) for _, archive, path in batch])
            except UnreadablePhoto as error:
                raise InputError(
                    f"A photo near {batch[0][2]} was readable when the run began, and now {error}."
                    " Restore the source and run again."
                ) from error
            return dict(zip(batch[:, 0], to_grid(described), strict=True))

        batches = blocks(len(missing), _BATCH)
        fresh: dict[str, np.ndarray] = {}
        described = with_progress(thread_map(describe_batch, batches, threads), len(batches))
        for done, batch in enumerate(described, 1):
            vectors |= batch
            fresh |= batch
            if cache and (len(fresh) >= _PACK or done == len(batches)):
                cache.put(fresh)
                fresh = {}
    return np.array([vectors[digest] for digest in photos["digest"]], np.int16)


def _digest(model_path: str | None) -> str | None:
    if model_path is None:
        return None
    path = Path(model_path)
    files = sorted(path.glob("*.safetensors")) if path.is_dir() else [path]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
