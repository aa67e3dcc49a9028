"""From photos in any form, and from words, to vectors."""

import os
import threading
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from tagvote.api import arguments
from tagvote.errors import InputError, has_extra
from tagvote.features import registry
from tagvote.features.extraction import describe_all, naming_the_unreadable
from tagvote.features.grid import fuse
from tagvote.features.meanings import first_column, usual_widths, word_meanings
from tagvote.features.pretrained import find_network
from tagvote.formats.cache_folder import cache_folder
from tagvote.formats.images import as_file, read_bytes
from tagvote.methods.folksonomy import Meanings
from tagvote.neighbors.points import Points
from tagvote.parallel import one_blas_thread
from tagvote.progress import listener, step


@one_blas_thread
def embed(photos: Iterable[Any], *, feature: str | None = None, threads: int | None = None) -> Any:
    """A vector for each of N photos, as `tagvote run` computes it.

    Args:
        photos: paths, the bytes of image files, or PIL images.
        feature: "siglip2" or "dinov2" (D = 768), "scd" (256), "bovw" (500), "autoencoder" (1,024),
            or several joined by +. None is "siglip2" with the extra `deep`, and else "scd".
        threads: None is every core.

    Returns N × D float32, of which only each row's direction matters: an array, or for a Series a
    frame with its index. "bovw", "autoencoder" and joined features adapt to the photos given, so
    they warn that another call's are not comparable.

    >>> from PIL import Image
    >>> import tagvote
    >>> photos = [Image.new("RGB", (64, 48), colour) for colour in ("red", "green", "blue")]
    >>> tagvote.embed(photos, feature="scd").shape
    (3, 256)
    """
    feature = feature.lower() if isinstance(feature, str) else feature or _usual_feature()
    registry.require_known(feature)
    registry.require_installed(feature)
    threads, given = arguments.as_threads(threads), _GivenPhotos(photos)
    with naming_the_unreadable(given, given.names(), "Mend it, or leave it out."):
        features = [_describe(part, given, threads) for part in registry.parts(feature)]
    if len(features) > 1 or registry.ENCODERS[feature].learns:
        listener().notice(
            f"The feature {feature} adapts to these photos, so its vectors cannot be compared with "
            "another call's. Embed all the photos at once."
        )
    vectors = np.vstack(list(fuse(features)) if len(features) > 1 else features, dtype=np.float32)
    return pd.DataFrame(vectors, photos.index) if isinstance(photos, pd.Series) else vectors


def _usual_feature() -> str:
    """One whose vectors are comparable between calls, as a fitted model needs them."""
    return registry.BEST if registry.default_feature() == registry.BEST else "scd"


def feature_of(points: Points) -> str | None:
    """The installed encoder that knows words, if it made these vectors."""
    sample = points[range(min(len(points), 100))].unit()
    for name, encoder in registry.ENCODERS.items():
        columns = list(encoder.large_columns)
        could_be = columns and encoder.dimensions == sample.shape[1] and has_extra(encoder.extra)
        if could_be and (np.median(sample[:, columns], axis=0) > 0.25).all():
            return name
    return None


def _describe(name: str, photos: "_GivenPhotos", threads: int) -> np.ndarray:
    encoder = registry.ENCODERS[name]
    model: Any = None
    if encoder.pretrained:
        model = find_network(encoder.pretrained, cache_folder() / name)
    if encoder.learns:
        with step(f"Learning {encoder.label}"):
            model = encoder.fit(photos, encoder.settings, 0, threads)
    with step("Describing photos"), encoder.describer(encoder.settings, model) as describe:
        return np.vstack(list(describe_all(describe, photos, threads)))


class _GivenPhotos:
    def __init__(self, photos: Any) -> None:
        single = isinstance(photos, str | bytes | Set | Mapping) or getattr(photos, "ndim", 1) != 1
        if single or not isinstance(photos, Iterable):
            raise InputError(
                f"photos must be a list of photos, not {photos!r:.60}. For a folder, list its "
                "files, as sorted(Path(folder).glob('*.jpg')) does."
            )
        self._photos, self._lock = list(photos), threading.Lock()
        if not self._photos:
            raise InputError("photos is empty.")
        for row, photo in enumerate(self._photos):
            if not isinstance(photo, str | os.PathLike | bytes | bytearray | Image.Image):
                raise InputError(
                    f"photos[{row}] must be a path, bytes or a PIL image, "
                    f"not {type(photo).__name__}."
                )

    def names(self) -> list[str]:
        return [
            str(photo) if isinstance(photo, str | os.PathLike) else f"photos[{row}]"
            for row, photo in enumerate(self._photos)
        ]

    def __len__(self) -> int:
        return len(self._photos)

    def __getitem__(self, row: int) -> bytes:
        photo = self._photos[row]
        if isinstance(photo, Image.Image):
            with self._lock:  # one image may stand in the list twice, and loads only once
                return as_file(photo)
        if isinstance(photo, bytes | bytearray):
            return bytes(photo)
        return read_bytes("", str(arguments.as_path("photos", photo)))


def as_meanings(feature: str, columns: int, vectors: np.ndarray) -> Meanings:
    return Meanings(vectors, first_column(feature, usual_widths(feature, columns)))


def require_width(feature: str, columns: int) -> None:
    widths = usual_widths(feature, columns).values()
    if sum(widths) != columns or min(widths) < 1:
        raise InputError(
            f"vectors has {columns} columns, so the feature {feature} did not make it. Use "
            f"embed(photos, feature={feature!r}), or name the feature "
            "'embeddings'."
        )


@one_blas_thread
def describe_words(
    feature: str, spellings: Sequence[str], threads: int, idle: np.ndarray | None
) -> np.ndarray:
    name = str(registry.part_with_words(feature))
    registry.require_installed(name)
    encoder, cache = registry.ENCODERS[name], cache_folder()
    assert encoder.pretrained
    network = find_network(encoder.pretrained, cache / name)
    with step("Describing words"):
        return word_meanings(name, spellings, encoder.settings, network, None, threads, idle)
