"""Reading a photo's bytes, from a file or a zip member, and decoding them. Thread-safe."""

import io
import math
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd
import pillow_heif
from PIL import ExifTags, Image, ImageFile, PngImagePlugin

from tagvote.borrowing import Borrowed
from tagvote.io.stamps import stamp

MAX_PIXELS = 500_000_000  # the largest cameras reach 400 million, by shifting their sensor
MAX_FILE_BYTES = 4_000_000_000  # such a photo is 2.4 GB as a 16-bit TIFF
# By content, whatever the file's name. Not all of Pillow's, as some run other programs.
_FORMATS = ("JPEG", "PNG", "GIF", "BMP", "TIFF", "WEBP", "AVIF", "HEIF", "JPEG2000", "PPM")
_TOO_MANY_PIXELS = f"more than {MAX_PIXELS // 10**6} million pixels"
_TO_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

_SETTINGS = (
    (Image, "MAX_IMAGE_PIXELS", MAX_PIXELS),
    (PngImagePlugin, "MAX_TEXT_CHUNK", 32 << 20),  # editors leave megabytes of history in XMP
    *((pillow_heif.options, name, False) for name in ("THUMBNAILS", "DEPTH_IMAGES", "AUX_IMAGES")),
)

pillow_heif.register_heif_opener()


@contextmanager
def _own_settings() -> Iterator[None]:
    with warnings.catch_warnings(), ExitStack() as changes:
        warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
        warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.\w+ImagePlugin")
        for module, name, value in _SETTINGS:
            changes.callback(setattr, module, name, getattr(module, name))
            setattr(module, name, value)
        yield


pillow_settings = Borrowed(_own_settings)


class UnreadablePhoto(Exception):
    """The message is the reason that the list of skipped photos gives."""


class StoredPhotos:
    """The bytes of the photos in a table with `archive` and `path`, read when asked for."""

    def __init__(self, photos: pd.DataFrame) -> None:
        self._places = photos[["archive", "path"]].to_numpy()

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, row: int) -> bytes:
        return read_bytes(*self._places[row])


def open_archive(path: str) -> zipfile.ZipFile:
    return _open_archive(path, stamp(path))


@lru_cache(maxsize=4)
def _open_archive(path: str, version: tuple[int, ...]) -> zipfile.ZipFile:
    return zipfile.ZipFile(path)


def read_bytes(archive: str, path: str) -> bytes:
    try:
        size = (
            open_archive(archive).getinfo(path).file_size if archive else Path(path).stat().st_size
        )
        if size > MAX_FILE_BYTES:
            raise UnreadablePhoto(f"larger than {MAX_FILE_BYTES // 10**9} GB")
        if size == 0:
            return b""  # unopened, since a named pipe would block
        return open_archive(archive).read(path) if archive else Path(path).read_bytes()
    except (FileNotFoundError, KeyError) as error:
        raise UnreadablePhoto("the file is missing") from error
    except OSError as error:
        raise UnreadablePhoto(f"cannot be read: {error.strerror}") from error
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise UnreadablePhoto("damaged in its archive") from error


@pillow_settings
def open_image(file: BinaryIO) -> ImageFile.ImageFile:
    """The image, of which only the header has been read."""
    try:
        image = Image.open(file, formats=_FORMATS)
    except Image.DecompressionBombError as error:
        raise UnreadablePhoto(_TOO_MANY_PIXELS) from error
    except Exception as error:  # Pillow's plugins raise all kinds on damaged files
        raise UnreadablePhoto("not an image in a known format, or damaged") from error
    if image.width * image.height > MAX_PIXELS:
        raise UnreadablePhoto(_TOO_MANY_PIXELS)
    return image


@pillow_settings
def decode(data: bytes, max_side: int | None = None) -> np.ndarray:
    """Upright 8-bit RGB pixels, shrunk if need be so that no side exceeds `max_side`.

    An animation gives its first frame. Colour profiles are not applied.
    """
    if not data:
        raise UnreadablePhoto("the file is empty")
    stored = open_image(io.BytesIO(data))
    try:
        if max_side and max(stored.size) > max_side:
            width, height = (math.ceil(side * max_side / max(stored.size)) for side in stored.size)
            stored.draft(None, (width, height))
        stored.load()
        image = _as_rgb(stored)
    except MemoryError:
        raise
    except Exception as error:  # as in open_image
        raise UnreadablePhoto("truncated or damaged") from error
    turn = _turn_to_upright(stored)  # after loading, which already turns a TIFF
    if max_side:
        image.thumbnail((max_side, max_side))
    return np.asarray(image if turn is None else image.transpose(turn))


@pillow_settings
def as_file(image: Image.Image) -> bytes:
    """An image in memory as the bytes of a file, from which `decode` gets it whole and upright."""
    try:
        image.load()
        rgb = _as_rgb(image)
    except Exception as error:  # as in open_image
        raise UnreadablePhoto("closed, truncated or damaged") from error
    turn = _turn_to_upright(image)
    (rgb if turn is None else rgb.transpose(turn)).save(file := io.BytesIO(), "PPM")
    return file.getvalue()


def stored_size(data: bytes) -> tuple[int, int]:
    """Width and height from the header of a photo that `decode` accepts."""
    return open_image(io.BytesIO(data)).size


def _turn_to_upright(image: Image.Image) -> Image.Transpose | None:
    if image.format == "HEIF":  # its decoder turns it, and any EXIF or XMP only repeats that
        return None
    try:
        return _TO_UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # broken EXIF does not spoil the pixels
        return None


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.mode[0] in "IF":
        return _deep_grey_in_8_bits(image).convert("RGB")
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        return Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")
    return image if image.mode == "RGB" else image.convert("RGB")


def _deep_grey_in_8_bits(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips at 255, which turns a 16-bit scan white."""
    values = np.asarray(image)
    if image.mode.startswith("I;16"):
        return Image.fromarray((values >> 8).astype(np.uint8))
    # Floats and 32-bit integers state no range: take the smallest common one that fits.
    values = np.nan_to_num(values.astype(np.float32), posinf=0).clip(min=0)
    brightest = float(values.max())
    white = next((top for top in (1, 255, 65_535) if brightest < 2 * top), brightest)
    return Image.fromarray((values * (255 / white)).round().clip(max=255).astype(np.uint8))
