"""Proving that a photo's new file has the planned keywords, and is otherwise the old one."""

import hashlib
import io
import re
from collections import Counter
from typing import Any

from tagvote.formats.images import UnreadablePhoto, decode
from tagvote.formats.metadata import iptc, jpeg
from tagvote.formats.metadata.embedded import read_embedded
from tagvote.formats.metadata.exiftool import Embedding
from tagvote.formats.metadata.fields import FIELDS
from tagvote.formats.metadata.keywords import windows_keywords

Tags = dict[str, Any]

_PNG_KEYWORDS = (b"XML:com.adobe.xmp\0", b"Raw profile type iptc\0")
_KEYWORD_TAGS = {"keywords", "xpkeywords", "iptcdigest", "currentiptcdigest"} | {
    field.name.local.lower() for field in FIELDS
}
# Where things lie in the file, and flags that say that it has metadata.
_LAYOUT = re.compile(
    r"System:.*|ExifTool:.*|.*(Offsets?|ImageStart|RawStart|MediaData(Size)?|HasExtendedXMP"
    r"|WebP_Flags|GIFVersion|QuickTime:Unknown_(free|iloc|iinf|iref))"
)


def lacks_keywords(change: Embedding, new: bytes) -> bool:
    old = change.found
    found, xmp = read_embedded(io.BytesIO(new), old.format == "RAW"), change.xmp or old.xmp
    windows = windows_keywords(old) if change.windows is None else change.windows
    same_xmp = found.xmp.data == xmp.data or (
        (change.is_split or found.xmp.others(()) == xmp.others(()))
        and all((field.read(found.xmp) or []) == (field.read(xmp) or []) for field in FIELDS)
    )
    return not (
        same_xmp
        and not found.damaged
        and found.iptc == (old.iptc if change.iptc is None else iptc.Iptc.parse(change.iptc))
        and windows_keywords(found) == windows
        and (found.iptc_is_current == old.iptc_is_current or not found.iptc.fields)
    )


def same_other_bytes(change: Embedding, old: bytes, new: bytes) -> bool:
    """The quick proof, which holds for most JPEG and PNG files. XMP and IPTC are not in it."""
    parts = {"JPEG": _jpeg_parts, "PNG": _png_parts}.get(change.found.format)
    return bool(parts and not change.is_split and parts(old) == parts(new))


def harm(change: Embedding, old: bytes, new: bytes, before: Tags | None, after: Tags | None) -> str:
    """The full proof, from all that exiftool reads in the two files. What else differs, or ""."""
    if not before or not after:
        return "more than can be checked"
    if tag := _changed_tag(before, after):
        return tag
    is_hashed = any(name.endswith(":ImageDataHash") for name in before)
    return "" if is_hashed or _same_image_data(change, old, new) else "the image data"


def _changed_tag(before: Tags, after: Tags) -> str:
    old, new = map(_other_tags, (before, after))
    # A plain WebP file gets a second header with its first metadata.
    gained = [name for name, _ in new - old if not name.startswith("RIFF:")]
    return next(iter([*(name for name, _ in old - new), *gained]), "")


def _same_image_data(change: Embedding, old: bytes, new: bytes) -> bool:
    """For exiftool that is too old for ImageDataHash."""
    if change.found.format in ("TIFF", "RAW"):
        return _tiff_data(old) == _tiff_data(new)
    if change.found.format == "JPEG":
        return _jpeg_parts(old)[-1] == _jpeg_parts(new)[-1]
    try:
        first, second = decode(old), decode(new)
    except UnreadablePhoto:
        return False
    return first.shape == second.shape and bool((first == second).all())


def _other_tags(tags: Tags) -> Counter[tuple[str, str]]:
    named = ((key.split(":"), value) for key, value in tags.items())
    return Counter(
        (name, repr(value))
        for parts, value in named
        if not _LAYOUT.fullmatch(name := f"{parts[0]}:{parts[-1]}")
        and parts[-1].lower() not in _KEYWORD_TAGS
    )


def _jpeg_parts(data: bytes) -> list[object]:
    """The last is the image data, with all that follows it."""
    parts: list[object] = []
    file, resources = io.BytesIO(data), b""
    for marker, content in jpeg.segments(file):
        if content.startswith(jpeg.RESOURCES):
            resources += content.removeprefix(jpeg.RESOURCES)
        elif not content.startswith(jpeg.XMP):
            parts.append((marker, content))
    ours = (iptc.IPTC_RESOURCE, iptc.DIGEST_RESOURCE)
    return [*parts, *(r for r in iptc.resources(resources) if r[0] not in ours), file.read()]


def _png_parts(data: bytes) -> list[object]:
    chunks, place, kind = [], 8, b""
    while place < len(data) and kind != b"IEND":
        kind, end = (
            data[place + 4 : place + 8],
            place + 12 + int.from_bytes(data[place : place + 4]),
        )
        if not data.startswith(_PNG_KEYWORDS, place + 8):
            chunks.append((kind, data[place:end]))
        place = end
    # exiftool moves text to before the pixels.
    return [*sorted(chunks, key=lambda chunk: chunk[0]), data[place:]]


def _tiff_data(data: bytes) -> list[bytes]:
    import tifffile

    digests = []
    with tifffile.TiffFile(io.BytesIO(data)) as file:
        pages = list(file.pages)
        for page in pages:
            pages += list(getattr(page, "pages", None) or ())
            places = zip(page.dataoffsets, page.databytecounts, strict=True)
            digests += [hashlib.sha256(data[at : at + size]).digest() for at, size in places]
    return digests
