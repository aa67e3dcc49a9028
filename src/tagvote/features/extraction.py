"""Running an encoder over photos: in batches, on threads, and only where no vector is cached."""

import hashlib
import json
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tagvote.collection.boxes import are_too_small
from tagvote.errors import InputError
from tagvote.features.grid import to_grid
from tagvote.features.registry import ENCODERS, Describe, DescribeTexts, Photos, Settings
from tagvote.formats.files import StrPath, atomic
from tagvote.formats.images import StoredPhotos, UnreadablePhoto, decode
from tagvote.formats.photo_files import stamp
from tagvote.parallel import blocks, thread_map
from tagvote.progress import listener, with_progress

FORMAT = 1
_BATCH = 16
_PACK = 1024  # a killed run loses at most this many vectors
_SINCE = "It could when the run began. Restore it and run again."


def recipe_key(recipe: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(recipe, sort_keys=True).encode()).hexdigest()[:16]


class VectorCache:
    """The vectors of one feature under one `recipe`: everything but the photo that shapes them.

    Its folder holds packs, which are written once and never changed, so that jobs can share it.
    """

    def __init__(self, root: StrPath, feature: str, recipe: dict[str, Any]) -> None:
        self.folder = Path(root, f"vectors-v{FORMAT}", f"{feature}-{recipe_key(recipe)}")

    def get(self, digests: Sequence[str]) -> dict[str, np.ndarray]:
        wanted = set(digests)
        found: dict[str, np.ndarray] = {}
        for path in sorted(self.folder.glob("pack-*.npz")):
            # Damage raises errors of many kinds. What such a pack held is computed again.
            with suppress(Exception), path.open("rb") as file, np.load(file) as pack:
                places = {d: i for i, d in enumerate(pack["digests"].tolist()) if d in wanted}
                if places:
                    vectors = _whole(pack)["vectors"][list(places.values())]
                    found.update(zip(places, vectors, strict=True))
        return found

    def put(self, vectors: dict[str, np.ndarray]) -> None:
        name = hashlib.sha256("".join(vectors).encode()).hexdigest()[:24]
        with atomic(self.folder / f"pack-{name}.npz") as partial:
            np.savez(partial, digests=list(vectors), vectors=list(vectors.values()))


def _whole(arrays: Any) -> dict[str, np.ndarray]:
    """Of an open .npz file. NumPy alone may stop short of a checksum, if a header is damaged."""
    if arrays.zip.testzip():
        raise ValueError("a checksum is wrong")
    return dict(arrays)


def kept_model(
    cache_root: StrPath, collection: str, feature: str, settings: Settings, seed: int
) -> Path:
    """Where a cache keeps a fitted model, so that new photos change no old vector."""
    recipe = {"version": ENCODERS[feature].version, "settings": settings, "seed": seed}
    return Path(cache_root, f"models-v{FORMAT}", collection, f"{feature}-{recipe_key(recipe)}.npz")


def has_model(path: Path) -> bool:
    """Whether `fit_model` wrote it, and it is undamaged."""
    with suppress(Exception), path.open("rb") as file, np.load(file) as model:
        return bool(_whole(model))
    return False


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
    encoder, usable = ENCODERS[feature], ~are_too_small(photos)
    photos = photos[usable]

    def describe_rows(rows: np.ndarray) -> Generator[np.ndarray]:
        model = dict(np.load(model_path)) if model_path and encoder.learns else model_path
        stored = StoredPhotos(photos.iloc[rows])
        with (
            naming_the_unreadable(stored, photos["path"].iloc[rows], _SINCE),
            encoder.describer(settings, model) as describe,
        ):
            yield from describe_all(describe, stored, threads)

    cache = cache_for(cache_root, feature, encoder.version, settings, model_path)
    keys = photos["digest"]
    if encoder.insets_below:  # a cache may also hold such a photo's vector at full size
        tiny = photos[["width", "height"]].max(axis=1) < encoder.insets_below
        keys = keys.mask(tiny, keys + " inset")
    vectors = through_cache(cache, keys.tolist(), describe_rows, "photos", _PACK)
    if usable.all():
        return vectors
    with_zeros = np.zeros((len(usable), vectors.shape[1]), np.int16)
    with_zeros[usable] = vectors
    return with_zeros


def extract_texts(
    feature: str,
    texts: Sequence[str],
    settings: Settings,
    model_path: StrPath,
    cache_roots: Sequence[StrPath] = (),
    threads: int = 1,
) -> np.ndarray:
    """One grid vector per text. Each cache gets what it lacks from the next."""
    encoder = ENCODERS[feature]

    def describe_rows(rows: np.ndarray) -> Generator[np.ndarray]:
        lacking = [texts[row] for row in rows]
        if further := cache_roots[1:]:
            yield extract_texts(feature, lacking, settings, model_path, further, threads)
        else:
            with encoder.text_describer(settings, model_path) as describe:
                yield from describe_all(describe, lacking, threads)

    root = cache_roots[0] if cache_roots else None
    cache = cache_for(root, f"{feature}-texts", encoder.version, settings, model_path)
    digests = [hashlib.sha256(text.encode()).hexdigest() for text in texts]
    return through_cache(cache, digests, describe_rows, "texts", _PACK)


def cache_for(
    root: StrPath | None, name: str, version: int, settings: Settings, model_path: StrPath | None
) -> VectorCache | None:
    if not root:
        return None
    recipe = {"version": version, "settings": settings, "model": _digest(model_path)}
    return VectorCache(root, name, recipe)


def through_cache(
    cache: VectorCache | None,
    digests: list[str],
    describe_rows: Callable[[np.ndarray], Generator[np.ndarray]],
    what: str,
    pack: int,
) -> np.ndarray:
    """A vector for each digest. Those that the cache lacks are described once, and put there."""
    vectors, listed = cache.get(digests) if cache else {}, pd.Series(digests)
    missing = listed[~listed.isin(vectors)].drop_duplicates()
    listener().detail(f"extracting {len(missing)} of {len(digests)} {what}")
    fresh: dict[str, np.ndarray] = {}
    if len(missing):
        waiting = iter(missing)
        try:
            with closing(describe_rows(missing.index.to_numpy())) as batches:
                for batch in batches:
                    fresh |= {next(waiting): vector for vector in batch}
                    if cache and len(fresh) >= pack:
                        cache.put(fresh)
                        vectors |= fresh
                        fresh = {}
        finally:  # after Ctrl-C too
            if cache and fresh:
                cache.put(fresh)
    vectors |= fresh
    return np.array([vectors[digest] for digest in digests], np.int16)


def describe_all(
    describe: Describe | DescribeTexts, given: Photos | Sequence[str], threads: int
) -> Iterator[np.ndarray]:
    """Blocks of grid vectors."""

    def describe_batch(rows: range) -> np.ndarray:
        batch: list[Any] = [given[row] for row in rows]
        return to_grid(describe(batch))

    batches = blocks(len(given), _BATCH)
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
    path = Path(model_path)
    files = sorted(path.glob("*.safetensors")) if path.is_dir() else [path]
    return _digest_of(tuple((file, stamp(file)) for file in files))


@lru_cache(maxsize=8)  # reading a network takes seconds
def _digest_of(stamped: tuple[tuple[Path, tuple[int, ...]], ...]) -> str:
    digest = hashlib.sha256()
    for path, _ in stamped:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()
