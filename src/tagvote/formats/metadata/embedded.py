"""Finding the XMP, IPTC and EXIF inside a photo's file, without decoding its pixels."""

import hashlib
import re
import struct
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, BinaryIO

from PIL import ExifTags, Image, PngImagePlugin, TiffImagePlugin

from tagvote.formats import tiff
from tagvote.formats.images import UnreadablePhoto, open_image, pillow_settings
from tagvote.formats.metadata import iptc, jpeg
from tagvote.formats.metadata.iptc import Iptc
from tagvote.formats.metadata.xmp import EMPTY, DamagedXMP, Name, Packet

HAS_EXTENSION = Name("http://ns.adobe.com/xmp/note/", "HasExtendedXMP")
_PACKET = re.compile(rb"<x:xmpmeta.*?</x:xmpmeta>", re.DOTALL)
_TIME = re.compile(rb"[12]\d{3}:\d\d:\d\d \d\d:\d\d:\d\d")
_RAW_HEAD = 1 << 20
_Tag = ExifTags.Base
_EXIF_TEXTS = (_Tag.Artist, _Tag.Copyright, _Tag.ImageDescription)


@dataclass
class Embedded:
    format: str = ""  # as Pillow names it, or RAW; "" if the file cannot be opened
    xmp: Packet = EMPTY
    iptc: Iptc = field(default_factory=Iptc)
    iptc_is_current: bool | None = None  # by the digest noted when XMP was last written, if any
    exif: dict[int, str] = field(default_factory=dict)
    extended: bool = False  # the XMP was in several parts
    damaged: bool = False  # some XMP or IPTC could not be read


@dataclass
class _Blocks:
    format: str
    xmp: bytes = b""
    extension: bytes = b""
    iptc: bytes = b""
    resources: bytes = b""
    exif: dict[int, str] = field(default_factory=dict)
    incomplete: bool = False


def read_embedded(file: BinaryIO, is_raw: bool = False) -> Embedded:
    try:
        is_jpeg = file.read(3) == jpeg.START
        blocks = _jpeg(file) if is_jpeg else _blocks(file, is_raw)
    except UnreadablePhoto:  # whoever decodes the photo gives the reason
        return Embedded()
    found = Embedded(blocks.format, exif=blocks.exif, damaged=blocks.incomplete)
    try:
        found.xmp = Packet(blocks.xmp) if blocks.xmp else EMPTY
        if blocks.extension:
            found.xmp, found.extended = found.xmp.joined(Packet(blocks.extension)), True
        elif blocks.format == "JPEG" and found.xmp.values(HAS_EXTENSION):
            found.damaged = True
    except DamagedXMP:
        found.damaged = True
    resources = dict(iptc.resources(blocks.resources))
    block = blocks.iptc or resources.get(iptc.IPTC_RESOURCE, b"")
    try:
        found.iptc = Iptc.parse(block)
    except ValueError:
        found.damaged = True
    if block and (noted := resources.get(iptc.DIGEST_RESOURCE)):
        forms = (block, b"".join(whole for _, _, whole in found.iptc.fields))  # padded or not
        digests = [hashlib.md5(form, usedforsecurity=False).digest() for form in forms]
        found.iptc_is_current = noted in digests
    return found


@pillow_settings
def _blocks(file: BinaryIO, is_raw: bool) -> _Blocks:
    if first := tiff.first_directory(file):
        return _tiff(file, first, "RAW" if is_raw else "TIFF")
    if is_raw:  # such as CR3 and RAF, which have both near their start
        head = file.read(_RAW_HEAD)
        packet, time = _PACKET.search(head), _TIME.search(head)
        taken = {int(_Tag.DateTimeOriginal): time[0].decode()} if time else {}
        return _Blocks("RAW", packet[0] if packet else b"", exif=taken)
    image = open_image(file)
    blocks = _png(image, file) if image.format == "PNG" else _Blocks(str(image.format))
    stated = image.info.get("xmp") or image.info.get("XML:com.adobe.xmp") or blocks.xmp
    if image.format in ("GIF", "JPEG2000"):  # Pillow does not look for it in these
        file.seek(0)
        stated = (found := _PACKET.search(file.read())) and found[0]
    blocks.xmp = stated.encode() if isinstance(stated, str) else bytes(stated or b"")
    blocks.exif = _exif(image)
    return blocks


def _jpeg(file: BinaryIO) -> _Blocks:
    blocks, packets = _Blocks("JPEG"), []
    parts: dict[bytes, dict[int, bytes]] = defaultdict(dict)
    for _, segment in jpeg.segments(file):
        if segment.startswith(jpeg.XMP):
            packets.append(segment.removeprefix(jpeg.XMP))
        elif segment.startswith(jpeg.RESOURCES):
            blocks.resources += segment.removeprefix(jpeg.RESOURCES)
        elif segment.startswith(jpeg.EXTENSION):
            part = segment.removeprefix(jpeg.EXTENSION)  # its name, total length and offset
            parts[part[:36]][int.from_bytes(part[36:40])] = part[40:]
        elif segment.startswith(jpeg.EXIF) and not blocks.exif:
            with suppress(Exception), pillow_settings:  # as in _exif
                (exif := Image.Exif()).load(segment)
                blocks.exif = _texts(exif, exif.get_ifd(ExifTags.IFD.Exif))
    blocks.xmp, blocks.incomplete = (packets or [b""])[-1], len(set(packets)) > 1
    for key, pieces in parts.items():
        whole = b"".join(piece for _, piece in sorted(pieces.items()))
        if key[:32] in blocks.xmp and len(whole) == int.from_bytes(key[32:]):
            blocks.extension = whole
    return blocks


def _png(image: Any, file: BinaryIO) -> _Blocks:
    chunks, blocks = PngImagePlugin.PngStream(file), _Blocks("PNG")
    file.seek(8)  # Pillow would decode the pixels to reach what follows them
    with suppress(OSError, SyntaxError, ValueError, struct.error):
        while (chunk := chunks.read())[0] != b"IEND":
            kind, start, length = chunk
            if kind in (b"iTXt", b"zTXt", b"tEXt", b"eXIf"):
                chunks.call(kind, start, length)
            file.seek(start + length + 4)
    image.info.update(chunks.im_info)
    try:
        blocks.xmp, block = (_profile(image.info, kind) for kind in ("xmp", "iptc"))
    except (ValueError, IndexError):
        blocks.incomplete = True
    else:
        blocks.resources, blocks.iptc = (block, b"") if block.startswith(b"8BIM") else (b"", block)
    return blocks


def _profile(info: dict[str, Any], kind: str) -> bytes:
    """As ImageMagick keeps it in a PNG: a name, a length, and hexadecimal."""
    profile = info.get(f"Raw profile type {kind}")
    return bytes.fromhex(profile.strip().split("\n", 2)[2]) if profile else b""


def _tiff(file: BinaryIO, first: TiffImagePlugin.ImageFileDirectory_v2, kind: str) -> _Blocks:
    stored = TiffImagePlugin.ImageFileDirectory_v1.from_v2(first).tagdata
    xmp, block, resources = (
        stored.get(tag, b"") for tag in (_Tag.XMLPacket, _Tag.IPTCNAA, _Tag.ImageResources)
    )
    blocks = _Blocks(kind, xmp, iptc=block, resources=resources)
    with suppress(Exception):  # Pillow raises all kinds on broken EXIF
        blocks.exif = _texts(first, {})
        details = TiffImagePlugin.ImageFileDirectory_v2(prefix=first.prefix)
        file.seek(first[ExifTags.IFD.Exif])
        details.load(file)
        blocks.exif = _texts(first, details)
    return blocks


def _exif(image: Image.Image) -> dict[int, str]:
    try:
        exif = Image.Image.getexif(image)  # the PNG plugin's own would decode the pixels
        return _texts(exif, exif.get_ifd(ExifTags.IFD.Exif))
    except Exception:  # Pillow raises all kinds on broken EXIF
        return {}


def _texts(main: Any, details: Any) -> dict[int, str]:
    """Pillow reads EXIF text as Latin-1, though it is written as IPTC's is."""
    values = {tag: main.get(tag) for tag in _EXIF_TEXTS}
    values[_Tag.DateTimeOriginal] = details.get(_Tag.DateTimeOriginal)
    texts: dict[int, str] = {
        tag: iptc.text(value.encode("latin-1", "replace"))
        for tag, value in values.items()
        if isinstance(value, str)
    }
    if isinstance(stars := main.get(_Tag.Rating), int):
        texts[_Tag.Rating] = str(stars)
    if isinstance(windows := main.get(_Tag.XPKeywords), bytes | tuple):
        texts[_Tag.XPKeywords] = bytes(windows).decode("utf-16-le", "ignore").partition("\0")[0]
    return texts
