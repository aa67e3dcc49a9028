"""The segments that come before a JPEG's image data."""

import io
import re
import struct
from typing import BinaryIO

START = b"\xff\xd8\xff"
EXIF = b"Exif\0\0"
XMP = b"http://ns.adobe.com/xap/1.0/\0"
EXTENSION = b"http://ns.adobe.com/xmp/extension/\0"
RESOURCES = b"Photoshop 3.0\0"

_SEVERAL_IMAGES = b"MPF\0"
_MOST_PADDING = 1 << 16
_HEADER = re.compile(rb"\xff([\xc0-\xcf\xda-\xfe])(..)", re.DOTALL)


def segments(file: BinaryIO) -> list[tuple[bytes, bytes]]:
    """The marker and content of each. The file is left where the image data starts."""
    found, padding = [], 0
    file.seek(2)
    while len(header := file.read(4)) == 4 and padding < _MOST_PADDING:
        if not (match := _HEADER.match(header)):
            file.seek(-3, 1)
            padding += 1
            continue
        found.append((match[1], file.read(max(int.from_bytes(match[2]) - 2, 0))))
        if match[1] == b"\xda":
            break
    return found


def with_pointers_of(old: bytes, new: bytes) -> bytes:
    """`new`, with its pointers to further images, such as a gain map, as right as they were.

    They count from their own segment, and exiftool leaves them when a later one changes size.
    """
    (was, table), (now, _) = _pointers(old), _pointers(new)
    if not was or not now or not (shift := (len(new) - now) - (len(old) - was)):
        return new
    mended, order = bytearray(new), "<I" if old.startswith(b"II", was) else ">I"
    for place in table:
        (offset,) = struct.unpack_from(order, old, was + place)
        struct.pack_into(order, mended, now + place, offset and offset + shift)
    return bytes(mended)


def _pointers(data: bytes) -> tuple[int, range]:
    """Where the Multi-Picture Format's directory starts, or 0, and where in it each pointer is."""
    for _, content in segments(io.BytesIO(data)):
        if content.startswith(_SEVERAL_IMAGES):
            directory, order = content[4:], "<" if content[4:6] == b"II" else ">"
            tag = struct.pack(f"{order}HH", 0xB002, 7)
            if 0 <= (entry := directory.find(tag)) <= len(directory) - 12:
                length, start = struct.unpack_from(f"{order}II", directory, entry + 4)
                end = min(start + length, len(directory) - 3)
                return data.index(content) + 4, range(start + 8, end, 16)
    return 0, range(0)
