"""A box on a photo as a picture of its own: for an encoder, and framed for a person.

A `crop` is the text "left top right bottom", in pixels of the upright photo or, if " of 1"
follows, in shares of its sides. Any further text only tells it from a twin.
"""

import math
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

NO_CROP = "0 0 0 0"  # of a mask or points that come without a box
_MARK = b"\0tagvote box "
_LONGEST = 100  # bytes of a mark
_SHARES = " of 1"
_MARGIN, _CONTEXT = 1.1, 2.0  # times the box, for an encoder and for a person
_LEAST_CONTEXT = 96  # pixels
_GREY = (128, 128, 128)

Corners = tuple[int, int, int, int]


def as_crop(corners: Sequence[float], in_shares: bool = False) -> str:
    if not all(map(math.isfinite, corners)):
        return NO_CROP
    return " ".join(f"{corner:.6g}" for corner in corners) + _SHARES * in_shares


def crop_mark(crop: str) -> bytes:
    """It follows the file's bytes, so that all that is cached by content is kept apart."""
    return _MARK + crop.encode() if crop else b""


def without_mark(data: bytes) -> tuple[bytes, str]:
    """The whole photo, and the crop or ""."""
    place = data.rfind(_MARK, -_LONGEST)
    return (data[:place], data[place + len(_MARK) :].decode()) if place >= 0 else (data, "")


def corners_in(photo: Image.Image, crop: str) -> Corners:
    """Whole pixels inside the photo, and at least one."""
    sides = np.array(photo.size)
    corners = np.array(crop.split()[:4], float).reshape(2, 2)
    corners = np.rint(corners * sides if _SHARES in crop else corners)
    start = corners[0].clip(0, sides - 1)
    left, top, right, bottom = map(int, (*start, *corners[1].clip(start + 1, sides)))
    return left, top, right, bottom


def cut_out(photo: Image.Image, crop: str, max_side: int | None) -> Image.Image:
    """Padded into a square, since an encoder would squeeze a tall or wide object out of shape."""
    part = photo.crop(_widened(photo, corners_in(photo, crop), _MARGIN))
    part.thumbnail((side := min(max(part.size), max_side or max(part.size)), side))
    square = Image.new("RGB", (side, side), _GREY)
    square.paste(part, ((side - part.width) // 2, (side - part.height) // 2))
    return square


def framed(photo: Image.Image, crop: str, side: int, whole: bool = False) -> Image.Image:
    """The box, drawn on its surroundings or on the `whole` photo."""
    corners = corners_in(photo, crop)
    view = (0, 0, *photo.size) if whole else _widened(photo, corners, _CONTEXT, _LEAST_CONTEXT)
    part = photo.crop(view)
    shown = part.resize([max(round(n * side / max(part.size)), 1) for n in part.size])
    box = (np.reshape(corners, (2, 2)) - view[:2]) * np.divide(shown.size, part.size)
    for colour, outset, width in (("black", 6, 7), ("yellow", 5, 5)):  # to show on any ground
        ends = (box + np.array([[-outset], [outset]])).clip(0, np.subtract(shown.size, 1))
        ImageDraw.Draw(shown).rectangle(ends.ravel().tolist(), outline=colour, width=width)
    return shown


def _widened(photo: Image.Image, corners: Corners, times: float, least: int = 0) -> Corners:
    start, end = np.reshape(corners, (2, 2))
    reach = np.maximum((end - start) * times, least) / 2
    ends = np.rint((start + end) / 2 + [-reach, reach]).clip(0, photo.size)
    left, top, right, bottom = map(int, (*np.minimum(ends[0], start), *np.maximum(ends[1], end)))
    return left, top, right, bottom
