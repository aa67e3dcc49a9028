"""RAW files, through LibRaw, which loads when the first one is met."""

import io
import re
from contextlib import suppress

from PIL import Image

_OTHER_FORMATS = re.compile(
    rb"\xff\xd8\xff|\x89PNG|GIF8|BM|RIFF|P[1-6]\s|\xff\x4f|....jP  |....ftyp(?!crx)", re.DOTALL
)
_SMALLEST_PREVIEW = 400  # some files hold only an icon
_ORIENTATIONS = (1, 2, 4, 3, 5, 8, 6, 7)  # EXIF's number for each of LibRaw's


def picture(data: bytes) -> tuple[bytes, int] | None:
    """The camera's preview as a file, and its EXIF orientation. None unless `data` is RAW."""
    if _OTHER_FORMATS.match(data):
        return None
    import rawpy

    with rawpy.RawPy() as raw:
        try:
            raw.open_buffer(io.BytesIO(data))
        except rawpy.LibRawError:
            return None
        orientation = _ORIENTATIONS[raw.sizes.flip % 8]
        file = b""
        with suppress(rawpy.LibRawError, OSError):
            preview = raw.extract_thumb().data
            file = preview if isinstance(preview, bytes) else _as_file(Image.fromarray(preview))
            if max(Image.open(io.BytesIO(file), formats=["JPEG", "PPM"]).size) >= _SMALLEST_PREVIEW:
                return file, orientation
        with suppress(rawpy.LibRawError):  # then even an icon is better than nothing
            pixels = raw.postprocess(half_size=True, use_camera_wb=True, user_flip=0)
            file = _as_file(Image.fromarray(pixels.squeeze()))
        return file, orientation


def _as_file(image: Image.Image) -> bytes:
    image.save(file := io.BytesIO(), "PPM")
    return file.getvalue()
