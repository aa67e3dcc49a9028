"""The XMP, IPTC and EXIF inside a photo's file, read without decoding its pixels."""

import io
import re
import struct
import zlib
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, BinaryIO

from PIL import ExifTags, TiffImagePlugin

from tagvote.formats import tiff
from tagvote.formats.images import UnreadablePhoto, open_image, pillow_settings
from tagvote.formats.metadata import containers, heif, iptc
from tagvote.formats.metadata.containers import Block, Role
from tagvote.formats.metadata.directories import Directory
from tagvote.formats.metadata.iptc import Iptc
from tagvote.formats.metadata.xmp import EMPTY, DamagedXMP, Name, Packet

HAS_EXTENSION = Name("http://ns.adobe.com/xmp/note/", "HasExtendedXMP", "xmpNote", "")
TIFF_TAGS = {Role.XMP: 700, Role.IPTC: 33723, Role.RESOURCES: 34377, Role.SIGNATURE: 52545}
_PROVENANCE = Name("http://purl.org/dc/terms/", "provenance")  # leads to credentials elsewhere
_CONTAINERS = {
    "JPEG": (rb"\xff\xd8\xff", containers.jpeg_blocks),
    "PNG": (rb"\x89PNG", containers.png_blocks),
    "WEBP": (rb"RIFF....WEBP", containers.webp_blocks),
    "GIF": (rb"GIF8", containers.gif_blocks),
    "JPEG2000": (rb"....jP  ", containers.box_blocks),
}
_PACKET = re.compile(rb"<x:xmpmeta.*?</x:xmpmeta>", re.DOTALL)
_TIME = re.compile(rb"[12]\d{3}:\d\d:\d\d \d\d:\d\d:\d\d")
_RAW_HEAD = 1 << 20
_Tag = ExifTags.Base
_EXIF_TEXTS = (_Tag.Artist, _Tag.Copyright, _Tag.ImageDescription)


@dataclass
class Embedded:
    format: str = ""  # as Pillow names it, DNG or RAW; "" for one that holds no metadata
    xmp: Packet = EMPTY  # with its extension
    iptcs: list[Iptc] = field(default_factory=list)  # the first counts; any others are copies
    iptc_is_current: bool | None = None  # by the digest noted when XMP was last written, if any
    exif: dict[int, str] = field(default_factory=dict)
    damaged: bool = False  # some XMP or IPTC could not be read
    is_signed: bool = False  # with Content Credentials, which any change makes invalid

    @property
    def iptc(self) -> Iptc:
        return self.iptcs[0] if self.iptcs else Iptc()

    @property
    def windows_keywords(self) -> list[str]:
        entries = self.exif.get(_Tag.XPKeywords, "").split(";")
        return [entry.strip() for entry in entries if entry.strip()]

    @property
    def is_writable(self) -> bool:
        return self.format not in ("", "RAW") and not self.is_signed


def read_embedded(file: BinaryIO, is_raw: bool = False) -> Embedded:
    try:
        kind, blocks = find_blocks(file, is_raw)
    except UnreadablePhoto:  # whoever decodes the photo gives the reason
        return Embedded()
    except (ValueError, LookupError, struct.error, zlib.error):
        return Embedded(damaged=True)
    contents: dict[Role, list[bytes]] = defaultdict(list)
    for block in blocks:
        contents[block.role] += [block.content] * bool(block.content)
    found = Embedded(kind, exif=_exif_texts(file, kind, contents[Role.EXIF]))
    found.damaged = len(set(contents[Role.XMP])) > 1
    try:
        found.xmp = Packet(contents[Role.XMP][-1]) if contents[Role.XMP] else EMPTY
        if extension := extension_of(found.xmp, blocks):
            found.xmp = found.xmp.joined(Packet(extension))
        elif kind == "JPEG" and found.xmp.values(HAS_EXTENSION):
            found.damaged = True
    except DamagedXMP:
        found.damaged = True
    found.is_signed = Role.SIGNATURE in contents or bool(found.xmp.values(_PROVENANCE))
    resources = [each for block in contents[Role.RESOURCES] for each in iptc.resources(block)]
    raw = contents[Role.IPTC] + [each.content for each in resources if each.number == iptc.BLOCK]
    try:
        found.iptcs = [Iptc.parse(block) for block in raw]
    except ValueError:
        found.damaged = True
    if found.iptcs and (noted := [r.content for r in resources if r.number == iptc.DIGEST]):
        found.iptc_is_current = noted[-1] in map(iptc.digest, (raw[0], found.iptc.data))
    return found


def find_blocks(file: BinaryIO, is_raw: bool) -> tuple[str, list[Block]]:
    file.seek(0)
    head = file.read(12)
    for kind, (start, blocks_of) in _CONTAINERS.items():
        if re.match(start, head, re.DOTALL):
            return kind, blocks_of(file)
    with pillow_settings:
        if tiff.first_directory(file):
            first = Directory(file)
            kind = "DNG" if _Tag.DNGVersion in first.entries else "RAW" if is_raw else "TIFF"
            tags = ((r, t) for r, t in TIFF_TAGS.items() if t in first.entries or r == Role.XMP)
            return kind, [Block(role, 0, 0, first.value(tag)) for role, tag in tags]
        if is_raw:  # such as CR3 and RAF, which have it near their start
            packet = _PACKET.search(file.read(_RAW_HEAD))
            return "RAW", [Block(Role.XMP, 0, 0, packet[0] if packet else b"")]
        if (image := open_image(file)).format not in heif.FORMATS:
            return "", []
    signatures = [block for block in containers.box_blocks(file) if block.role == Role.SIGNATURE]
    return image.format, heif.blocks_in(image.info) + signatures  # type: ignore[arg-type]


def extension_of(main: Packet, blocks: list[Block]) -> bytes:
    """A JPEG's extended XMP, if it is whole. A part starts with its name, length and offset."""
    name = "".join(main.values(HAS_EXTENSION) or ["none"]).encode()
    own = (b.content for b in blocks if b.role == Role.EXTENSION and b.content.startswith(name))
    parts = sorted(set(own), key=lambda part: part[36:40])
    whole = b"".join(part[40:] for part in parts)
    return whole if parts and len(whole) == int.from_bytes(parts[0][32:36]) else b""


@pillow_settings
def _exif_texts(file: BinaryIO, kind: str, blocks: list[bytes]) -> dict[int, str]:
    texts: dict[int, str] = {}
    with suppress(Exception):  # Pillow raises all kinds on broken EXIF
        if blocks:
            file = io.BytesIO(blocks[0].removeprefix(b"Exif\0\0"))
        elif kind not in ("TIFF", "DNG", "RAW"):
            return {}
        if not (first := tiff.first_directory(file)):
            time = kind == "RAW" and _TIME.search(file.read(_RAW_HEAD))
            return {_Tag.DateTimeOriginal: time[0].decode()} if time else {}
        texts = _texts(first, {})
        details = TiffImagePlugin.ImageFileDirectory_v2(prefix=first.prefix)
        file.seek(first[ExifTags.IFD.Exif])
        details.load(file)
        texts = _texts(first, details)
    return texts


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
