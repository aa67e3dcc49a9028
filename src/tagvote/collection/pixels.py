"""Reading a photo's bytes, from a file or a zip member, and decoding them."""

import io
import zipfile
import zlib
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps


class UnreadablePhoto(Exception):
    """The message is the reason that the list of skipped photos gives."""


@cache
def open_archive(path: str) -> zipfile.ZipFile:
    return zipfile.ZipFile(path)


def read_bytes(archive: str, path: str) -> bytes:
    try:
        return open_archive(archive).read(path) if archive else Path(path).read_bytes()
    except (OSError, KeyError, zipfile.BadZipFile, zlib.error) as error:
        raise UnreadablePhoto(f"cannot be read: {error}") from error


def decode(data: bytes, max_side: int | None = None) -> np.ndarray:
    """Upright 8-bit RGB pixels, shrunk if need be so that no side exceeds `max_side`."""
    try:
        image = Image.open(io.BytesIO(data))
        image = ImageOps.exif_transpose(image).convert("RGB")
    except OSError as error:
        raise UnreadablePhoto("not an image, or damaged") from error
    if max_side:
        image.thumbnail((max_side, max_side))
    return np.asarray(image)


def stored_size(data: bytes) -> tuple[int, int]:
    """Width and height from the header of a photo that `decode` accepts."""
    return Image.open(io.BytesIO(data)).size
