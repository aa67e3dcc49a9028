"""The segments that come before a JPEG's image data."""

import re
from typing import BinaryIO

START = b"\xff\xd8\xff"
EXIF = b"Exif\0\0"
XMP = b"http://ns.adobe.com/xap/1.0/\0"
EXTENSION = b"http://ns.adobe.com/xmp/extension/\0"
RESOURCES = b"Photoshop 3.0\0"

_HEADER = re.compile(rb"\xff([\xc0-\xcf\xda-\xfe])(..)", re.DOTALL)


def segments(file: BinaryIO) -> list[tuple[bytes, bytes]]:
    """The marker and content of each. The file is left where the image data starts."""
    found = []
    file.seek(2)
    while len(header := file.read(4)) == 4:
        if not (match := _HEADER.match(header)):  # padding
            file.seek(-3, 1)
            continue
        found.append((match[1], file.read(max(int.from_bytes(match[2]) - 2, 0))))
        if match[1] == b"\xda":
            break
    return found
