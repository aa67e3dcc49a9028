"""A bag of visual words: OpponentSIFT on a dense grid, and a k-means vocabulary.

Descriptors and words are integers, so every distance is exact and assignment has a tie rule.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import cv2
import numpy as np
from scipy import sparse

from tagvote.features.registry import Describe, Photos, Settings
from tagvote.formats.images import decode
from tagvote.parallel import Borrowed, blocks, thread_map
from tagvote.progress import with_progress

_PATCH = 16  # pixels a side
_KEYPOINT_SIZE = _PATCH / 6  # OpenCV's descriptor is four cells of 1.5 sizes wide
_SAMPLE_PHOTOS = 1000
_SAMPLE_PER_WORD = 100
_ITERATIONS = 15


@contextmanager
def _no_threads() -> Iterator[None]:
    before = cv2.getNumThreads()
    cv2.setNumThreads(0)
    try:
        yield
    finally:
        cv2.setNumThreads(before)


_one_opencv_thread = Borrowed(_no_threads)  # photos are spread over threads instead


def opponent_sift(pixels: np.ndarray, step: int) -> np.ndarray:
    """One upright 384-D descriptor per grid point. An image below one patch has none."""
    height, width, _ = pixels.shape
    margin = _PATCH // 2
    points = [
        cv2.KeyPoint(x, y, _KEYPOINT_SIZE, 0)
        for y in range(margin, height - margin + 1, step)
        for x in range(margin, width - margin + 1, step)
    ]
    if not points:
        return np.empty((0, 384), np.float32)
    red, green, blue = np.moveaxis(pixels.astype(np.int16), 2, 0)
    channels = (
        (red - green + 255) // 2,
        (red + green - 2 * blue + 510) // 4,
        (red + green + blue) // 3,
    )
    sift = cv2.SIFT.create()
    return np.hstack([sift.compute(channel.astype(np.uint8), points)[1] for channel in channels])


def nearest_words(descriptors: np.ndarray, words: np.ndarray) -> np.ndarray:
    """The nearest word of each descriptor, the lowest on a tie."""
    return np.argmin((words**2).sum(axis=1) - 2 * (descriptors @ words.T), axis=1)


def k_means(sample: np.ndarray, size: int, rng: np.random.Generator, threads: int) -> np.ndarray:
    """Up to `size` integer centroids by Lloyd's algorithm, from distinct random descriptors."""
    shuffled = (sample[row] for row in rng.permutation(len(sample)))
    distinct = {descriptor.tobytes(): descriptor for descriptor in shuffled}
    words = np.array(list(distinct.values())[:size])
    chunks = [sample[block.start : block.stop] for block in blocks(len(sample), 4096)]
    exact = sample.astype(np.int32)
    for _ in range(_ITERATIONS):
        nearest = np.concatenate(
            list(thread_map(lambda chunk: nearest_words(chunk, words), chunks, threads))
        )
        members = sparse.csr_array(
            (np.ones(len(sample), np.int32), (nearest, np.arange(len(sample)))),
            shape=(len(words), len(sample)),
        )
        counts = members.sum(axis=1)
        used = counts > 0
        words[used] = np.rint((members @ exact)[used] / counts[used, None])
    return words


@_one_opencv_thread
def fit(photos: Photos, settings: Settings, seed: int, threads: int) -> dict[str, np.ndarray]:
    rng = np.random.default_rng(seed)
    rows = np.sort(rng.permutation(len(photos))[:_SAMPLE_PHOTOS])
    per_photo = -(-_SAMPLE_PER_WORD * settings["words"] // len(rows))

    def sample_from(row: int) -> np.ndarray:
        pixels = decode(photos[row], settings["max_side"])
        descriptors = opponent_sift(pixels, settings["step"])
        return np.random.default_rng([seed, row]).permutation(descriptors)[:per_photo].copy()

    samples = with_progress(thread_map(sample_from, rows, threads), len(rows))
    flat_patch = np.zeros((1, 384), np.float32)  # so that even tiny photos leave a sample
    return {"words": k_means(np.vstack([flat_patch, *samples]), settings["words"], rng, threads)}


@contextmanager
def describer(settings: Settings, model: dict[str, np.ndarray]) -> Iterator[Describe]:
    def count_words(photo: bytes) -> np.ndarray:
        descriptors = opponent_sift(decode(photo, settings["max_side"]), settings["step"])
        return np.bincount(nearest_words(descriptors, model["words"]), minlength=settings["words"])

    with _one_opencv_thread:
        yield lambda photos: np.stack([count_words(photo) for photo in photos])
