"""Where JPEG, PNG, WebP, GIF and JPEG 2000 files keep their blocks of metadata, and how each
wraps one. A block is replaced by splicing, so that every other byte of the file stays.
"""

import io
import re
import struct
import zlib
from collections.abc import Callable, Iterator, Mapping
from enum import Enum, auto
from functools import partial
from typing import BinaryIO, NamedTuple

from tagvote.formats.images import UnreadablePhoto

LONGEST_JPEG_XMP = 65_500
_LONGEST_TEXT = 32 << 20  # unpacked, in a PNG
_MOST_PADDING = 1 << 16
_JPEG_MARKER = re.compile(rb"\xff([\xc0-\xcf\xda-\xfe])(..)", re.DOTALL)
_PNG_XMP = b"XML:com.adobe.xmp"
_GIF_XMP, _GIF_XMP_END = b"\x21\xff\x0bXMP DataXMP", bytes([1, *range(255, -1, -1), 0])


class Role(Enum):
    XMP = auto()
    EXTENSION = auto()  # a part of a JPEG's extended XMP
    IPTC = auto()
    RESOURCES = auto()  # Photoshop's, with IPTC among them
    EXIF = auto()
    SIGNATURE = auto()  # Content Credentials
    LAYOUT = auto()  # sizes and pointers, which follow the other blocks


class Block(NamedTuple):
    """One that the file lacks is empty, and stands where it would go."""

    role: Role
    start: int
    end: int
    content: bytes = b""
    wrap: Callable[[bytes], bytes] = bytes


_JPEG_ROLES = {
    (b"\xe1", b"http://ns.adobe.com/xap/1.0/\0"): Role.XMP,
    (b"\xe1", b"http://ns.adobe.com/xmp/extension/\0"): Role.EXTENSION,
    (b"\xed", b"Photoshop 3.0\0"): Role.RESOURCES,
    (b"\xe1", b"Exif\0\0"): Role.EXIF,
    (b"\xe2", b"MPF\0"): Role.LAYOUT,
}
_PNG_PROFILES = {b"xmp": Role.XMP, b"iptc": Role.IPTC, b"8bim": Role.RESOURCES, b"exif": Role.EXIF}
_WEBP_ROLES = {b"XMP ": Role.XMP, b"EXIF": Role.EXIF, b"C2PA": Role.SIGNATURE}
_UUID_ROLES = {
    bytes.fromhex("be7acfcb97a942e89c71999491e3afac"): Role.XMP,
    bytes.fromhex("33c7a4d2b81d4723a0baf1a3e097ad38"): Role.IPTC,
    bytes.fromhex("09a14e97c0b442e0bebf36df6f0ce36f"): Role.IPTC,
    bytes.fromhex("2c4c0100850440b9a03e562148d6dfeb"): Role.RESOURCES,
    b"JpgTiffExif->JP2": Role.EXIF,
    bytes.fromhex("d8fec3d61b0e483c92975828877ec481"): Role.SIGNATURE,
}


def jpeg_blocks(file: BinaryIO) -> list[Block]:
    blocks: list[Block] = []
    padding, front = 0, file.seek(2)  # new blocks go behind JFIF and EXIF
    while len(header := file.read(4)) == 4 and padding < _MOST_PADDING:
        if not (match := _JPEG_MARKER.match(header)):
            file.seek(-3, 1)
            padding += 1
            continue
        if match[1] == b"\xda":
            break
        start, content = file.tell() - 4, file.read(max(int.from_bytes(match[2]) - 2, 0))
        if start == front and match[1] in b"\xe0\xe1":
            front = file.tell()
        if match[1] == b"\xeb" and b"c2pa" in content[:64]:
            blocks.append(Block(Role.SIGNATURE, start, file.tell()))
        for (marker, name), role in _JPEG_ROLES.items():
            if match[1] == marker and content.startswith(name):
                own = content.removeprefix(name)
                if role == Role.RESOURCES and blocks[-1:] and blocks[-1][:3:2] == (role, start):
                    start, own = blocks[-1].start, blocks.pop().content + own
                blocks.append(Block(role, start, file.tell(), own, partial(_segments, role)))
    lacking = (Role.XMP, Role.EXTENSION, Role.RESOURCES)
    return _completed(blocks, front, {role: partial(_segments, role) for role in lacking})


def png_blocks(file: BinaryIO) -> list[Block]:
    blocks, place, kind, front = [], 8, b"", 0
    while kind != b"IEND" and file.seek(place) and len(header := file.read(8)) == 8:
        size, kind = struct.unpack(">I4s", header)
        end, front = place + size + 12, front or place * (kind == b"IDAT")
        if kind == b"caBX":
            blocks.append(Block(Role.SIGNATURE, place, end))
        elif kind == b"eXIf":
            blocks.append(Block(Role.EXIF, place, end, file.read(size), partial(_chunk, kind)))
        elif kind in (b"iTXt", b"zTXt", b"tEXt"):
            name, _, rest = file.read(size).partition(b"\0")
            if name == _PNG_XMP:
                blocks.append(Block(Role.XMP, place, end, _png_text(kind, rest), _png_xmp))
            elif role := _PNG_PROFILES.get(short := name.removeprefix(b"Raw profile type ")):
                own = bytes.fromhex(_png_text(kind, rest).strip().split(b"\n", 2)[2].decode())
                role = Role.RESOURCES if own.startswith(b"8BIM") else role
                blocks.append(Block(role, place, end, own, partial(_png_profile, short)))
        place = end
    wraps = {Role.XMP: _png_xmp, Role.RESOURCES: partial(_png_profile, b"iptc")}
    return _completed(blocks, front, wraps)  # type: ignore[arg-type]


def webp_blocks(file: BinaryIO) -> list[Block]:
    blocks, place = [], 12
    file.seek(4)
    last = 8 + int.from_bytes(file.read(4), "little")
    while place < last and file.seek(place) and len(header := file.read(8)) == 8:
        kind, size = struct.unpack("<4sI", header)
        end = place + 8 + size + size % 2
        if place == 12:  # with the file's size, and the flags if there are any
            blocks.append(Block(Role.LAYOUT, 4, end if kind == b"VP8X" else place))
        if role := _WEBP_ROLES.get(kind):
            blocks.append(Block(role, place, end, file.read(size), partial(_riff_chunk, kind)))
        place = end
    return _completed(blocks, place, {Role.XMP: partial(_riff_chunk, b"XMP ")})


def gif_blocks(file: BinaryIO) -> list[Block]:
    def wrap(packet: bytes) -> bytes:
        return _GIF_XMP + packet + _GIF_XMP_END

    file.seek(0)
    data = file.read()
    blocks = [Block(Role.LAYOUT, 3, 6)]
    if signed := re.search(rb"\x21\xff\x0bC2PA_GIF", data):
        blocks.append(Block(Role.SIGNATURE, *signed.span()))
    if (start := data.find(_GIF_XMP)) >= 0:
        end = data.index(_GIF_XMP_END, start)
        packet = data[start + len(_GIF_XMP) : end]
        blocks.append(Block(Role.XMP, start, end + len(_GIF_XMP_END), packet, wrap))
    after_colours = 13 + (6 << (data[10] & 7) if data[10] & 0x80 else 0)
    return _completed(blocks, after_colours, {Role.XMP: wrap})


def box_blocks(file: BinaryIO) -> list[Block]:
    """Of JPEG 2000, and the signature of HEIC and AVIF, which are built the same way."""

    def wrap(uuid: bytes, content: bytes) -> bytes:
        return (24 + len(content)).to_bytes(4) + b"uuid" + uuid + content

    blocks, front = [], 0
    for kind, start, inside, end in boxes(file, 0, file.seek(0, 2)):
        front = front or start * (kind == b"jp2c")
        if kind == b"uuid" and (role := _UUID_ROLES.get(uuid := file.read(16))):
            blocks.append(
                Block(role, start, end, file.read(end - inside - 16), partial(wrap, uuid))
            )
    return _completed(blocks, front, {Role.XMP: partial(wrap, next(iter(_UUID_ROLES)))})


def boxes(file: BinaryIO, start: int, last: int) -> Iterator[tuple[bytes, int, int, int]]:
    """Each one's kind, start, start of its content (where the file then stands), and end."""
    while start + 8 <= last:
        file.seek(start)
        size, kind = struct.unpack(">I4s", file.read(8))
        size = int.from_bytes(file.read(8)) if size == 1 else size
        end = min(start + size, last) if size >= 8 else last
        yield kind, start, file.tell(), end
        start = end


def spliced(data: bytes, new: Mapping[Block, bytes]) -> bytes:
    """With these bytes in the places of these blocks."""
    parts, done = [], 0
    for block in sorted(new, key=lambda block: (block.start, block.end, block.role.value)):
        parts += [data[done : block.start], new[block]]
        done = block.end
    return b"".join([*parts, data[done:]])


def settled(kind: str, old: bytes, new: bytes) -> bytes:
    """`new`, which has XMP, with the sizes, flags and pointers that its blocks now call for."""
    if kind == "GIF":
        return b"GIF89a" + new[6:]
    if kind == "WEBP":
        return _settled_webp(new, int.from_bytes(old[4:8], "little") + len(new) - len(old))
    return _settled_jpeg(old, new) if kind == "JPEG" else new


def _completed(
    blocks: list[Block], place: int, wraps: Mapping[Role, Callable[[bytes], bytes]]
) -> list[Block]:
    lacking = [role for role in wraps if role not in {block.role for block in blocks} and place]
    return blocks + [Block(role, place, place, b"", wraps[role]) for role in lacking]


def _segments(role: Role, content: bytes) -> bytes:
    marker, name = next(key for key, own in _JPEG_ROLES.items() if own == role)
    room = 0xFFFF - 2 - len(name)
    if len(content) > room and role != Role.RESOURCES:
        raise UnreadablePhoto(f"its {role.name} would not fit in a JPEG")
    parts = (name + content[start : start + room] for start in range(0, len(content), room))
    return b"".join(b"\xff" + marker + (len(part) + 2).to_bytes(2) + part for part in parts)


def _settled_jpeg(old: bytes, new: bytes) -> bytes:
    """Pointers to further images, such as a gain map, count from their own segment."""
    if len(new) != len(old) and old[-12:-9] == b"AXS":
        raise UnreadablePhoto("its AFCP trailer would be lost")
    tables = [
        next((b for b in jpeg_blocks(io.BytesIO(data)) if b.role == Role.LAYOUT), None)
        for data in (old, new)
    ]
    if not tables[0] or not tables[1]:
        return new
    directory, start = tables[1].content, tables[1].end - len(tables[1].content)
    order, mended = "<" if directory.startswith(b"II") else ">", bytearray(new)
    shift = (len(new) - tables[1].end) - (len(old) - tables[0].end)
    if 0 <= (entry := directory.find(struct.pack(f"{order}HH", 0xB002, 7))) <= len(directory) - 12:
        length, first = struct.unpack_from(f"{order}II", directory, entry + 4)
        for place in range(first + 8, min(first + length, len(directory) - 3), 16):
            (offset,) = struct.unpack_from(f"{order}I", directory, place)
            struct.pack_into(f"{order}I", mended, start + place, offset and offset + shift)
    return bytes(mended)


def _settled_webp(data: bytes, size: int) -> bytes:
    """A plain file gets the header that announces metadata, which repeats the picture's size."""
    kind, body = data[12:16], data[12:]
    if kind != b"VP8X":
        if kind == b"VP8L":
            bits = int.from_bytes(data[21:25], "little")
            sides, has_alpha = [bits & 0x3FFF, bits >> 14 & 0x3FFF], bits >> 28 & 1
        else:
            sides, has_alpha = [(n & 0x3FFF) - 1 for n in struct.unpack("<HH", data[26:30])], 0
        flags = bytes([has_alpha << 4, 0, 0, 0]) + b"".join(n.to_bytes(3, "little") for n in sides)
        body, size = _riff_chunk(b"VP8X", flags) + body, size + 18
    return b"RIFF%sWEBP%s%c%s" % (size.to_bytes(4, "little"), body[:8], body[8] | 4, body[9:])


def _riff_chunk(kind: bytes, content: bytes) -> bytes:
    return kind + len(content).to_bytes(4, "little") + content + bytes(len(content) % 2)


def _chunk(kind: bytes, content: bytes) -> bytes:
    return len(content).to_bytes(4) + kind + content + zlib.crc32(kind + content).to_bytes(4)


def _png_xmp(packet: bytes) -> bytes:
    return _chunk(b"iTXt", _PNG_XMP + bytes(5) + packet)


def _png_profile(name: bytes, content: bytes) -> bytes:
    """As ImageMagick keeps a block: its name, its length, and hexadecimal."""
    text = b"\n%s\n%8d\n%s\n" % (name, len(content), content.hex("\n", -36).encode())
    return _chunk(b"tEXt", b"Raw profile type %s\0%s" % (name, text))


def _png_text(kind: bytes, rest: bytes) -> bytes:
    """From what follows the chunk's name."""
    text = {b"tEXt": rest, b"zTXt": rest[1:]}.get(kind) or rest[2:].split(b"\0", 2)[2]
    is_packed = kind == b"zTXt" or (kind == b"iTXt" and rest[0])
    return zlib.decompressobj().decompress(text, _LONGEST_TEXT) if is_packed else text
