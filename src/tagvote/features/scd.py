"""The MPEG-7 Scalable Color Descriptor, as the implementations derived from its XM compute it."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np

from tagvote.compiled import kernel
from tagvote.features.registry import Describe, Settings
from tagvote.formats.images import decode

_LEVEL_STARTS = np.array([0, 1, 3, 10, 22, 41, 67, 102, 145, 198, 262, 336, 422, 520, 630, 753])
# The axis of the (value, saturation, hue) histogram that each Haar stage halves.
_HAAR_AXES = (2, 1, 0, 2, 1, 0, 2, 2)
_, _POSITIONS, _OFFSETS, _BITS = np.loadtxt(
    Path(__file__).with_name("scd_coefficients.csv"), np.int64, delimiter=",", skiprows=1
).T


@contextmanager
def describer(settings: Settings, model: None) -> Iterator[Describe]:
    colour_bins()  # built once here rather than by every thread
    yield lambda photos: np.stack(
        [scalable_color(decode(photo, settings["max_side"])) for photo in photos]
    )


def scalable_color(pixels: np.ndarray, discarded_planes: int = 0) -> np.ndarray:
    """The 256 signed coefficients of an image of 8-bit RGB pixels."""
    total = pixels.size // 3
    if total == 0:
        raise ValueError("an image without pixels has no colour descriptor")
    counts = _count_bins(np.ascontiguousarray(pixels).reshape(-1), colour_bins())
    eleven_bits = (204_700_000 * counts + 49_999 * total) // (100_000 * total)
    levels = np.searchsorted(_LEVEL_STARTS, eleven_bits, side="right") - 1
    limits = 2 ** (_BITS - 1) - 1
    coefficients = np.clip(_haar_matrix() @ levels - _OFFSETS, -limits, limits)
    if discarded_planes:
        truncated = np.sign(coefficients) * (np.abs(coefficients) >> discarded_planes)
        coefficients = np.where(_BITS - discarded_planes >= 2, truncated, coefficients >= 0)
    return coefficients.astype(np.int16)


@cache
def _haar_matrix() -> np.ndarray:
    """The eight stages and the output order as one matrix, found by transforming the identity."""
    cells = np.eye(256, dtype=np.int64).reshape(4, 4, 16, 256)
    sums = cells
    for axis in _HAAR_AXES:
        along = np.moveaxis(sums, axis, 0)
        lower, higher = along[0::2], along[1::2]
        lower[:], higher[:] = lower + higher, higher - lower
        sums = np.moveaxis(lower, 0, axis)
    return cells.reshape(256, 256)[_POSITIONS]


@cache
def colour_bins() -> np.ndarray:
    """The histogram bin of every colour, at 65536·R + 256·G + B."""
    return _bin_all_colours()


@kernel
def _bin_all_colours() -> np.ndarray:
    bins = np.empty(1 << 24, np.uint8)
    for colour in range(1 << 24):
        red, green, blue = colour >> 16, (colour >> 8) & 255, colour & 255
        brightest = max(red, green, blue)
        chroma = brightest - min(red, green, blue)
        hue = saturation = 0
        if chroma:
            if red == brightest:  # an exact red makes a whole turn, into the last hue bin
                turn = green - blue if green > blue else 6 * chroma + green - blue
            elif green == brightest:
                turn = 2 * chroma + blue - red
            else:
                turn = 4 * chroma + red - green
            hue = 255 * turn // (96 * chroma)
            saturation = 255 * chroma // (64 * brightest)
        bins[colour] = 64 * (brightest // 64) + 16 * saturation + hue
    return bins


@kernel
def _count_bins(values: np.ndarray, bins: np.ndarray) -> np.ndarray:
    # Adjacent pixels mostly share a bin; four histograms keep their increments independent.
    counts = np.zeros((4, 256), np.int64)
    for pixel in range(len(values) // 3):
        red, green, blue = values[3 * pixel], values[3 * pixel + 1], values[3 * pixel + 2]
        counts[pixel & 3, bins[65536 * np.int64(red) + 256 * np.int64(green) + np.int64(blue)]] += 1
    return counts[0] + counts[1] + counts[2] + counts[3]
