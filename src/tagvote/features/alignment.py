"""Telling that a photo is a mirrored, turned or cropped copy of another, as augmentation makes.

The sketches say roughly how one would lie on the other. The few pairs that fit are read again and
aligned exactly, and their fine detail must then agree.
"""

from functools import cache
from itertools import product

import cv2
import numpy as np
import pandas as pd
from PIL import Image
from scipy import fft

from tagvote.collection.photos import SKETCH_SIDE, as_squares
from tagvote.features.grid import to_grid
from tagvote.formats.images import StoredPhotos, UnreadablePhoto, decode
from tagvote.parallel import blocks, thread_map

_ROUGH_SIDE, _FINE_SIDE = 8, 48
_ROUGH_FIT, _FINE_FIT = 0.85, 0.9  # correlations
_LEAST_DETAIL = 0.5  # grey levels
_POSES = list(product((False, True), range(4)))  # mirrored, and quarter turns

# A square on a photo: its side and its centre as shares of the photo's sides, and its tilt.
Part = tuple[float, float, float, float]
WHOLE: Part = (1, 0.5, 0.5, 0)
_MIDDLE: Part = (0.72, 0.5, 0.5, 0)  # of a tilted copy, whose corners are blank
_TILTS = [(*_MIDDLE[:3], degrees) for degrees in range(-20, 21, 5)]


def crops(side: float, steps: int) -> list[Part]:
    centres = np.linspace(side / 2, 1 - side / 2, steps).tolist()
    return [(side, x, y, 0) for x, y in product(centres, repeat=2)]


_PARTS = (*_TILTS, *(part for cut in range(4) for part in crops(1 - cut / 10, 2 * cut + 1)))


def poseless_vectors(sketches: pd.Series, parts: tuple[Part, ...] = (WHOLE,)) -> np.ndarray:
    """For each part of each photo, a grid vector that no mirroring and no quarter turn changes."""
    squares, found = as_squares(sketches).reshape(len(sketches), -1), []
    for block in blocks(len(squares), 4096):
        views = squares[block.start : block.stop] @ _views(parts, level=False).T
        views = views.reshape(-1, _ROUGH_SIDE, _ROUGH_SIDE)
        spectra = np.abs(fft.dctn(views, axes=(1, 2))) ** 0.5
        low, high = (pick(spectra, spectra.swapaxes(1, 2)) for pick in (np.minimum, np.maximum))
        both = np.where(np.tri(_ROUGH_SIDE, dtype=bool), low, high)
        found.append(to_grid(both.reshape(len(views), -1)[:, 1:]))
    return np.vstack(found)


def are_altered_copies(
    photos: pd.DataFrame, rows: np.ndarray, others: np.ndarray, threads: int
) -> np.ndarray:
    """For pairs of photos, whether the second shows all or most of the first."""
    sketches, stored = as_squares(photos["sketch"]), StoredPhotos(photos)

    def compare(block: range) -> np.ndarray:
        wholes, copies = rows[block.start : block.stop], others[block.start : block.stop]
        distinct, which = np.unique(wholes, return_inverse=True)
        fits = _rough_fits(sketches[distinct], which, sketches[copies]).reshape(len(block), -1)
        found = fits.max(axis=1) >= _ROUGH_FIT
        for pair in np.flatnonzero(found):
            part, pose = divmod(int(fits[pair].argmax()), len(_POSES))
            try:
                whole = _grey(stored[wholes[pair]], WHOLE)
                copy = _grey(stored[copies[pair]], _MIDDLE if part < len(_TILTS) else WHOLE)
                found[pair] = _fine_fit(whole, _posed(copy, pose), _PARTS[part]) >= _FINE_FIT
            except (UnreadablePhoto, cv2.error):  # it has gone, or the two cannot be aligned
                found[pair] = False
        return found

    found = thread_map(compare, blocks(len(rows), 512), threads)
    return np.concatenate([np.empty(0, bool), *found])


def _rough_fits(wholes: np.ndarray, which: np.ndarray, copies: np.ndarray) -> np.ndarray:
    """Copies × parts × poses, on the whole that `which` names for each copy."""

    def seen(squares: np.ndarray, parts: tuple[Part, ...]) -> np.ndarray:
        views = squares.reshape(-1, SKETCH_SIDE**2) @ _views(parts).T
        views = views.reshape(len(squares), -1, _ROUGH_SIDE**2)
        return views / np.sqrt(np.einsum("ijk,ijk->ij", views, views) + 1e-3)[..., None]

    posed = np.stack([_posed(copies, pose) for pose in range(len(_POSES))], axis=1)
    tilted, upright = np.split(seen(wholes, _PARTS)[which], [len(_TILTS)], axis=1)
    sides = (tilted, seen(posed, (_MIDDLE,))), (upright, seen(posed, (WHOLE,)))
    return np.hstack([parts @ poses.swapaxes(1, 2) for parts, poses in sides])


@cache
def _views(parts: tuple[Part, ...], level: bool = True) -> np.ndarray:
    """The matrix from a sketch to its parts, each less the means of its rows and its columns, or a
    shared horizon would fit.
    """
    side, cells = 8 * _ROUGH_SIDE, np.eye(SKETCH_SIDE**2, dtype=np.float32)
    ys, xs = (np.mgrid[:side, :side] + 0.5) / side
    views = []
    for part in parts:
        spots = np.einsum("ij,jyx->iyx", _placement(part), [xs, ys, np.ones_like(xs)])
        x, y = (spots * SKETCH_SIDE).astype(int)
        view = cells[y * SKETCH_SIDE + x].reshape(_ROUGH_SIDE, 8, _ROUGH_SIDE, 8, -1).mean((1, 3))
        for axis in (0, 1) if level else ():
            view -= view.mean(axis=axis, keepdims=True)
        views.append(view.reshape(_ROUGH_SIDE**2, -1))
    return np.vstack(views)


def _placement(part: Part) -> np.ndarray:
    """The affine map from the unit square onto the part."""
    side, x, y, degrees = part
    placement = cv2.getRotationMatrix2D((0.5, 0.5), degrees, side)
    placement[:, 2] += np.subtract((x, y), 0.5)
    return placement


def _posed(squares: np.ndarray, pose: int) -> np.ndarray:
    mirrored, turns = _POSES[pose]
    return np.rot90(squares[..., ::-1] if mirrored else squares, turns, (-2, -1))


def _grey(photo: bytes, middle: Part) -> np.ndarray:
    grey = Image.fromarray(decode(photo, 4 * _FINE_SIDE)).convert("F")
    left, top, right, bottom = (0.5 + np.outer([-0.5, 0.5], [middle[0]] * 2)).ravel() * [
        *grey.size * 2
    ]
    return np.asarray(grey.resize((_FINE_SIDE,) * 2, box=(left, top, right, bottom)))


def _fine_fit(whole: np.ndarray, copy: np.ndarray, part: Part) -> float:
    """The least agreement in any quarter, since a shared frame or outline is not enough."""
    copy, start = copy.copy(), (_placement(part) * [1, 1, _FINE_SIDE]).astype(np.float32)
    ending = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 20, 1e-4)
    warp = cv2.findTransformECC(copy, whole, start, cv2.MOTION_AFFINE, ending)[1]
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    laid = cv2.warpAffine(whole, warp, copy.shape, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    a, b = (
        cv2.GaussianBlur(g, (0, 0), 0.8) - cv2.GaussianBlur(g, (0, 0), 1.6) for g in (laid, copy)
    )
    if min(a.std(), b.std()) < _LEAST_DETAIL:
        return 0
    a, b = ((d / d.std()).reshape(2, _FINE_SIDE // 2, 2, -1) for d in (a, b))
    apart, spread = np.square(a - b).mean((1, 3)), (a**2 + b**2).mean((1, 3))
    return float(1 - (apart / (spread + 0.1)).max())
