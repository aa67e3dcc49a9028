"""Putting new keywords inside a photo's file, and proving that nothing else has changed."""

import hashlib
import io
import struct
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from PIL import ExifTags

from tagvote.formats.images import UnreadablePhoto
from tagvote.formats.metadata import containers, heif, iptc
from tagvote.formats.metadata.containers import LONGEST_JPEG_XMP, Block, Role
from tagvote.formats.metadata.directories import Directory
from tagvote.formats.metadata.embedded import (
    HAS_EXTENSION,
    TIFF_TAGS,
    Embedded,
    extension_of,
    find_blocks,
    read_embedded,
)
from tagvote.formats.metadata.fields import FIELDS
from tagvote.formats.metadata.iptc import Iptc
from tagvote.formats.metadata.xmp import Packet

WITH_IPTC = ("JPEG", "PNG", "TIFF", "DNG")
_WINDOWS, _EXIF_START = ExifTags.Base.XPKeywords, b"Exif\0\0"
_PART = 65_400  # of extended XMP, in one segment

Contents = Mapping[Block, bytes]


@dataclass(frozen=True)
class Embedding:
    """What is to replace the metadata that was `found`: `iptcs` has one for each block there was,
    or one for a file that had none.
    """

    found: Embedded
    xmp: Packet
    iptcs: Sequence[Iptc]
    windows_keywords: list[str]

    def is_shown_by(self, other: Embedded) -> bool:
        return (
            sorted(self.xmp.others([HAS_EXTENSION])) == sorted(other.xmp.others([HAS_EXTENSION]))
            and [i for i in self.iptcs if i.fields] == [i for i in other.iptcs if i.fields]
            and self.windows_keywords == other.windows_keywords
        )

    def written_into(self, old: bytes) -> bytes:
        """Raises UnreadablePhoto, with the reason, for a file that would be harmed."""
        kind, blocks = find_blocks(io.BytesIO(old), False)
        try:
            contents = {b: c for b, c in self._contents(old, blocks).items() if c != b.content}
            new, is_kept = self._writer(kind)(kind, old, contents)
        except (struct.error, ValueError) as error:
            raise UnreadablePhoto("its metadata is too damaged, or too large, to edit") from error
        after = read_embedded(io.BytesIO(new))
        is_current = after.iptc_is_current is not False or self.found.iptc_is_current is False
        if after.damaged or not self.is_shown_by(after) or not is_current:
            raise UnreadablePhoto("its keywords could not be written as planned")
        if not is_kept:
            raise UnreadablePhoto("more than its keywords would have changed")
        return new

    def _writer(self, kind: str) -> Callable[[str, bytes, Contents], tuple[bytes, bool]]:
        if kind in heif.FORMATS:
            return _by_exiftool
        return self._into_tiff if kind in ("TIFF", "DNG") else _by_splicing

    def _contents(self, old: bytes, blocks: list[Block]) -> dict[Block, bytes]:
        pairs = zip(self.found.iptcs, self.iptcs, strict=False)
        edited = {before: after for before, after in pairs if before != after}
        added = self.iptcs[0] if self.iptcs and not self.found.iptcs else None
        is_tiff, contents = self.found.format in ("TIFF", "DNG"), {}

        def stored(block: Iptc) -> bytes:
            return block.data + bytes(-len(block.data) % 4 * is_tiff)  # which has it as numbers

        is_noted = added or (self.found.iptc_is_current and self.found.iptc in edited)
        noted = iptc.digest(stored(self.iptcs[0])) if is_noted else None
        if added and is_tiff:
            contents[Block(Role.IPTC, 0, 0)], added = stored(added), None
        for block in blocks:
            if block.role == Role.XMP and self.xmp.data != self.found.xmp.data:
                contents[block] = self.xmp.data
            elif block.role == Role.IPTC and (new := edited.get(Iptc.parse(block.content))):
                contents[block] = stored(new)
            elif block.role == Role.RESOURCES:
                contents[block] = iptc.edited_resources(block.content, edited, added, noted)
                added = None
            elif block.role == Role.EXIF and self.windows_keywords != self.found.windows_keywords:
                contents[block] = self._exif(block.content)
        if self.found.format == "JPEG" and self.xmp.data != self.found.xmp.data:
            contents |= _in_segments(self.xmp, blocks)
        return contents

    def _exif(self, block: bytes) -> bytes:
        start = _EXIF_START * block.startswith(_EXIF_START)
        first = Directory(io.BytesIO(block.removeprefix(start)))
        if _WINDOWS not in first.entries:
            return block
        if not first.is_kept_in(new := first.with_values(self._windows()), [_WINDOWS]):
            raise ValueError("its keywords overlap another tag")
        return start + new

    def _windows(self) -> dict[int, bytes]:
        if self.windows_keywords == self.found.windows_keywords:
            return {}
        return {_WINDOWS: f"{';'.join(self.windows_keywords)}\0".encode("utf-16-le")}

    def _into_tiff(self, kind: str, old: bytes, contents: Contents) -> tuple[bytes, bool]:
        values = {TIFF_TAGS[block.role]: new for block, new in contents.items()} | self._windows()
        first = Directory(io.BytesIO(old))
        return (new := first.with_values(values)), first.is_kept_in(new, values)


def _by_exiftool(kind: str, old: bytes, contents: Contents) -> tuple[bytes, bool]:
    new = heif.with_blocks(kind, old, contents)
    return new, heif.is_otherwise_kept(old, new, contents)


def _by_splicing(kind: str, old: bytes, contents: Contents) -> tuple[bytes, bool]:
    def wrapped(block: Block, content: bytes) -> bytes:
        parts = range(0, len(content), _PART + 40)
        if block.role == Role.EXTENSION:
            return b"".join(block.wrap(content[start : start + _PART + 40]) for start in parts)
        return block.wrap(content) if content else b""

    def others(data: bytes) -> bytes:
        roles = {Role.LAYOUT, *(block.role for block in contents)}
        blocks = find_blocks(io.BytesIO(data), False)[1]
        return containers.spliced(data, {block: b"" for block in blocks if block.role in roles})

    wholes = {block: wrapped(block, content) for block, content in contents.items()}
    new = containers.spliced(old, wholes)
    # A maker note may point to a preview behind the image. Padding keeps that in its place.
    if kind == "JPEG" and b"\xff\xd8\xff" in old[max(block.end for block in wholes) :]:
        for block in [block for block in contents if block.role == Role.XMP][:1]:
            length = min(len(contents[block]) + len(old) - len(new), LONGEST_JPEG_XMP)
            padded = block.wrap(Packet(contents[block]).padded_to(length))
            new = containers.spliced(old, wholes | {block: padded})
    new = containers.settled(kind, old, new)
    return new, others(old) == others(new)


def _in_segments(packet: Packet, blocks: list[Block]) -> dict[Block, bytes]:
    """A JPEG's main XMP, and its extension if that changes. What was extended stays so."""
    mains, parts = ([b for b in blocks if b.role == role] for role in (Role.XMP, Role.EXTENSION))
    before = Packet(extension_of(Packet(mains[-1].content), blocks))
    extended = {each.name for each in before.properties}
    # The largest go first, but keywords last, since some programs read no extension.
    sizes = {each.name: each.end - each.start for each in packet.properties}
    lists = {field.name for field in FIELDS}
    rest = sorted(sizes.keys() - {HAS_EXTENSION}, key=lambda n: (n not in lists, sizes[n], n.local))
    main = packet.without(extended.__contains__)
    while rest and len(main.padded_to(0)) > LONGEST_JPEG_XMP - 300:
        extended.add(rest.pop())
        main = packet.without(extended.__contains__)
    contents = {}
    if (extension := packet.without(lambda n: n not in extended)).others() != before.others():
        data = extension.data
        name = hashlib.md5(data, usedforsecurity=False).hexdigest().upper()
        main, head = main.changed({HAS_EXTENSION: [name]}), name.encode() + len(data).to_bytes(4)
        starts = range(0, len(data), _PART)
        whole = b"".join(head + start.to_bytes(4) + data[start : start + _PART] for start in starts)
        contents = dict.fromkeys(parts, b"") | {parts[0]: whole}
    fitted = main.data if len(main.data) <= LONGEST_JPEG_XMP else main.padded_to(0)
    return contents | dict.fromkeys(mains, fitted)
