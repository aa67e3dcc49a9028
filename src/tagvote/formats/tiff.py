"""TIFF files that Pillow cannot read, or reads wrongly, and RAW files that are built as TIFFs."""

import io
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image
from PIL.TiffImagePlugin import ImageFileDirectory_v2 as Directory

_Tag = ExifTags.Base
_WHITE_IS_ZERO, _GREY, _RGB, _CMYK, _YCBCR = 0, 1, 2, 5, 6
_PHOTOMETRICS = range(10)  # sensors' mosaics have numbers above these
_PREMULTIPLIED, _ALPHA = 1, 2


def first_directory(file: BinaryIO) -> Directory | None:
    """None unless the file is built as a TIFF."""
    file.seek(0)
    header = file.read(16)
    file.seek(0)
    if header[:2] not in (b"II", b"MM") or header[6:10] == b"HEAP":
        return None
    if b"+" not in header[2:4]:  # not BigTIFF. Some cameras have a number of their own there
        header = (b"II*\0" if header[:2] == b"II" else b"MM\0*") + header[4:8]
    try:
        directory = Directory(header)
        file.seek(directory.next)
        directory.load(file)
    except Exception:  # Pillow raises all kinds on damaged files
        return None
    finally:
        file.seek(0)
    return directory


def is_picture(first: Directory) -> bool:
    """Whether the first image is the photo itself, and not a RAW file's icon or mosaic."""
    return (
        _Tag.DNGVersion not in first
        and first.get(_Tag.NewSubfileType, 0) != 1
        and first.get(_Tag.PhotometricInterpretation) in _PHOTOMETRICS
    )


def in_planes(first: Directory) -> bool:
    return first.get(_Tag.PlanarConfiguration) == 2 and first.get(_Tag.SamplesPerPixel, 1) > 1


def pixels(data: bytes) -> Image.Image:
    """The first image as stored, in 8 bits, with any transparency on white."""
    import tifffile

    with tifffile.TiffFile(io.BytesIO(data)) as file:
        page = file.pages.first
        planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]  # plane, row, column, sample
    kind = int(page.photometric)
    if kind == _YCBCR and page.compression == tifffile.COMPRESSION.JPEG:
        kind = _RGB  # as its decoder leaves it
    mode = {_WHITE_IS_ZERO: "L", _GREY: "L", _RGB: "RGB", _CMYK: "CMYK"}[kind]
    values = np.moveaxis(planes, 0, 2).reshape(*planes.shape[1:3], -1)
    colours = in_8_bits(values[..., : len(mode)], page.bitspersample)
    image = Image.frombytes(mode, colours.shape[1::-1], colours.tobytes())
    image = (image.point(lambda v: 255 - v) if kind == _WHITE_IS_ZERO else image).convert("RGB")
    extra = page.extrasamples[0] if page.extrasamples else None
    if extra not in (_PREMULTIPLIED, _ALPHA):
        return image
    alpha = Image.fromarray(in_8_bits(values[..., len(mode)], page.bitspersample))
    if extra == _PREMULTIPLIED and kind == _CMYK:  # less ink is already more white
        return image
    mode = "RGBa" if extra == _PREMULTIPLIED else "RGBA"
    return Image.merge(mode, [*image.split(), alpha]).convert("RGBA")


def in_8_bits(values: np.ndarray, bits: int) -> np.ndarray:
    if values.dtype.kind == "u" and 8 <= bits <= 16:
        return (values >> (bits - 8)).astype(np.uint8)
    # Floats and 32-bit integers state no range: take the smallest common one that fits.
    values = np.nan_to_num(values.astype(np.float32), posinf=0).clip(min=0)
    brightest = float(values.max())
    white = next((top for top in (1, 255, 65_535) if brightest < 2 * top), brightest)
    if white == 255 and np.median(values) <= 1 and (values % 1).any():  # highlights above white
        white = 1
    return (values * (255 / white)).round().clip(max=255).astype(np.uint8)
