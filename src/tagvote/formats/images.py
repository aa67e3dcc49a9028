"""Reading a photo's bytes, from a file or a zip member, and decoding them. Thread-safe."""

import hashlib
import io
import math
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd
import pillow_heif
from PIL import ExifTags, Image, ImageFile, PngImagePlugin

from tagvote.formats import crops, raw, tiff
from tagvote.formats.photo_files import stamp
from tagvote.parallel import Borrowed

MAX_PIXELS = 500_000_000  # the largest cameras reach 400 million, by shifting their sensor
MAX_FILE_BYTES = 4_000_000_000  # such a photo is 2.4 GB as a 16-bit TIFF
# By content, whatever the file's name. Not all of Pillow's, as some run other programs.
_FORMATS = ("JPEG", "PNG", "GIF", "BMP", "TIFF", "WEBP", "AVIF", "HEIF", "JPEG2000", "PPM")
_TOO_MANY_PIXELS = f"more than {MAX_PIXELS // 10**6} million pixels"
PLACE = ["archive", "path", "rotation", "crop"]
ROTATIONS = {"90": 6, "180": 3, "270": 8}  # degrees clockwise -> EXIF's orientation
_MARK = b"\0tagvote orientation "
_HEIF_TURN = re.compile(rb"\0\0\0\x09(irot|imir)")
_Tag = ExifTags.Base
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
        self._places = places(photos)

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, row: int) -> bytes:
        return read_photo(*self._places[row])


def places(photos: pd.DataFrame) -> np.ndarray:
    """The arguments of `read_photo` for each. Few sources have a `rotation` or a `crop`."""
    return photos.reindex(columns=PLACE, fill_value="").to_numpy()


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


def read_photo(archive: str, path: str, rotation: str = "", crop: str = "") -> bytes:
    """What `decode` takes. `rotation` is in degrees clockwise, and overrules the file's own."""
    data = read_bytes(archive, path)
    return data and data + rotation_mark(rotation) + crops.crop_mark(crop)


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def as_seen(data: bytes, digest: str) -> bytes | None:
    """A file's bytes with the rotation under which they have this digest, if there is one."""
    forms = (data + rotation_mark(rotation) for rotation in ("", *ROTATIONS))
    return next((form for form in forms if digest_of(form) == digest), None)


def rotation_mark(rotation: str) -> bytes:
    """It follows the file's bytes, so that all that is cached by content is kept apart."""
    return _MARK + bytes([ROTATIONS[rotation]]) if rotation else b""


@pillow_settings
def decode(data: bytes, max_side: int | None = None) -> np.ndarray:
    """Upright 8-bit RGB pixels, shrunk if need be so that no side exceeds `max_side`.

    An animation gives its first frame, and a RAW file its preview. Colour profiles are not applied.
    """
    if not data:
        raise UnreadablePhoto("the file is empty")
    if (box := crops.without_mark(data))[1]:
        return np.asarray(crops.cut_out(_whole(box[0]), box[1], max_side))
    try:
        stored, orientation = _opened(data)
        stored = _loaded(stored, data, max_side)
        image = _as_rgb(stored)
    except (MemoryError, UnreadablePhoto):
        raise
    except Exception as error:  # as in open_image
        raise UnreadablePhoto("truncated or damaged") from error
    # After loading, which already turns a TIFF.
    turn = _TO_UPRIGHT.get(orientation) if orientation else _turn_to_upright(stored)
    if max_side:
        image.thumbnail((max_side, max_side))
    return np.asarray(image if turn is None else image.transpose(turn))


@pillow_settings
def for_people(data: bytes, max_side: int, whole: bool = False) -> Image.Image:
    """As `decode`, but a box is drawn on its surroundings, or on the `whole` photo."""
    photo, crop = crops.without_mark(data)
    if crop:
        return crops.framed(_whole(photo), crop, max_side, whole)
    return Image.fromarray(decode(data, max_side))


@lru_cache(maxsize=2)  # a photo's boxes follow one another
def _whole(photo: bytes) -> Image.Image:
    return Image.fromarray(decode(photo))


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


@pillow_settings
def stored_size(data: bytes) -> tuple[int, int]:
    """Width and height of a photo that `decode` accepts. For most, only the header is read."""
    photo, crop = crops.without_mark(data)
    if crop:
        left, top, right, bottom = crops.corners_in(_whole(photo), crop)
        return right - left, bottom - top
    return _opened(data)[0].size


def _opened(data: bytes) -> tuple[Image.Image, int]:
    """The image, and its EXIF orientation if that is not to be taken from the image, or else 0."""
    if data.endswith(_MARK, 0, -1):
        return _opened(data[: -len(_MARK) - 1])[0], data[-1]
    first = tiff.first_directory(io.BytesIO(data))
    if first and tiff.is_picture(first):
        return _opened_tiff(data, first)
    if preview := raw.picture(data):
        return open_image(io.BytesIO(preview[0])), preview[1]
    image = open_image(io.BytesIO(data))
    # HEIC's decoder follows the boxes for turning, which EXIF only repeats. Some have EXIF alone.
    if image.format == "HEIF" and not _HEIF_TURN.search(data, 0, 1 << 20):
        return image, image.info.get("original_orientation") or 0
    return image, 0


def _opened_tiff(data: bytes, first: tiff.Directory) -> tuple[Image.Image, int]:
    width, height = (first.get(tag, 0) for tag in (_Tag.ImageWidth, _Tag.ImageLength))
    if width * height * max(first.get(_Tag.SamplesPerPixel, 1) / 5, 1) > MAX_PIXELS:
        raise UnreadablePhoto(_TOO_MANY_PIXELS)
    if not tiff.in_planes(first):
        with suppress(UnreadablePhoto):
            return open_image(io.BytesIO(data)), 0
    return tiff.pixels(data), first.get(_Tag.Orientation, 0)


def _loaded(image: Image.Image, data: bytes, max_side: int | None) -> Image.Image:
    try:
        return _load(image, max_side)
    except OSError:
        if not data.startswith(b"\xff\xd8"):
            raise
        # A JPEG lacks only its end marker if nothing that is put before a new one changes a pixel.
        endings = (filler + b"\xff\xd9" for filler in (b"", b"\xb5" * 64))
        files = (io.BytesIO(data.removesuffix(b"\xff") + ending) for ending in endings)
        ended, filled = (_load(open_image(file), max_side) for file in files)
        if ended.tobytes() != filled.tobytes():
            raise
        return ended


def _load(image: Image.Image, max_side: int | None) -> Image.Image:
    if max_side and max(image.size) > max_side:
        width, height = (math.ceil(side * max_side / max(image.size)) for side in image.size)
        image.draft(None, (width, height))
    image.load()
    return image


def _turn_to_upright(image: Image.Image) -> Image.Transpose | None:
    if image.format == "HEIF":  # its decoder turns it
        return None
    try:
        return _TO_UPRIGHT.get(image.getexif().get(_Tag.Orientation, 1))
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
    return Image.fromarray(tiff.in_8_bits(values, 8 * values.itemsize))
