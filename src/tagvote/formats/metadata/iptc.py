"""An IPTC block: its fields, and the same block with other keywords."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

KEYWORDS, DATE, BYLINE, COPYRIGHT, CAPTION = (2, 25), (2, 55), (2, 80), (2, 116), (2, 120)
_CHARACTER_SET, _UTF8 = (1, 90), b"\x1b%G"
_KEYWORD_BYTES = 64
_RESOURCE = re.compile(rb"8BIM(..)(.)", re.DOTALL)
BLOCK, DIGEST = 0x0404, 0x0425  # among Photoshop's resources

Key = tuple[int, int]


@dataclass(frozen=True)
class Iptc:
    """`fields` has each one's key, its value, and all its bytes."""

    fields: tuple[tuple[Key, bytes, bytes], ...] = ()

    @classmethod
    def parse(cls, block: bytes) -> "Iptc":
        """Raises ValueError unless all of it can be read."""
        fields, place = [], 0
        while block[place : place + 1] == b"\x1c":
            start, length = place + 5, int.from_bytes(block[place + 3 : place + 5])
            if length >= 0x8000:  # then it gives the length of the length
                start += length - 0x8000
                length = int.from_bytes(block[place + 5 : start])
            if (end := start + length) > len(block):
                raise ValueError("an IPTC field is cut short")
            key = block[place + 1], block[place + 2]
            fields.append((key, block[start:end], block[place:end]))
            place = end
        if block[place:].strip(b"\0"):
            raise ValueError("not IPTC")
        return cls(tuple(fields))

    @property
    def data(self) -> bytes:
        return b"".join(whole for _, _, whole in self.fields)

    def texts(self, wanted: Key) -> list[str]:
        return list(filter(None, (text(value) for key, value, _ in self.fields if key == wanted)))

    def with_keywords(self, keywords: list[str]) -> "Iptc":
        """Those that it had keep their bytes. The others are cut and encoded as IPTC needs."""
        had = {text(value): whole for key, value, whole in self.fields if key == KEYWORDS}
        new = b"".join(had.get(word) or self._field(word) for word in keywords)
        first = next((n for n, (key, _, _) in enumerate(self.fields) if key >= KEYWORDS), None)
        others = [whole for key, _, whole in self.fields if key != KEYWORDS]
        others.insert(len(others) if first is None else first, new)
        return Iptc.parse(b"".join(others))

    def can_spell(self, word: str) -> bool:
        return word.encode(self._encoding(), "replace").decode(self._encoding()) == word

    def _field(self, word: str) -> bytes:
        value = _cut(word, self._encoding())
        return b"\x1c" + bytes(KEYWORDS) + len(value).to_bytes(2) + value

    def _encoding(self) -> str:
        declared = any(key == _CHARACTER_SET and value == _UTF8 for key, value, _ in self.fields)
        accented = [value for _, value, _ in self.fields if not value.isascii()]
        used = any(text(value).encode() == value for value in accented)
        return "utf-8" if declared or used else "cp1252"


NEW = Iptc.parse(b"\x1c\x01\x5a\0\x03" + _UTF8 + b"\x1c\x02\0\0\x02\0\x04")  # with its version


class Resource(NamedTuple):
    number: int
    content: bytes
    start: int  # of its length
    end: int


def text(raw: bytes) -> str:
    """Most writers do not declare IPTC's character set. UTF-8 and Latin-1 are both in wide use."""
    try:
        return raw.decode().strip("\0 ")
    except UnicodeDecodeError:
        return raw.decode("cp1252", "replace").strip("\0 ")


def lossy_copies(word: str) -> set[str]:
    """What becomes of a keyword in IPTC: cut short, or with "?" where Latin-1 lacks a letter."""
    if word.isascii() and len(word) <= _KEYWORD_BYTES:
        return set()
    whole_letters = (_cut(word, encoding) for encoding in ("utf-8", "cp1252"))
    return {text(raw) for raw in (*whole_letters, word.encode()[:_KEYWORD_BYTES])} - {word}


def digest(block: bytes) -> bytes:
    return hashlib.md5(block, usedforsecurity=False).digest()


def resources(block: bytes) -> Iterator[Resource]:
    """Photoshop's, among which IPTC is kept."""
    place = 0
    while header := _RESOURCE.match(block, place):
        start = header.end() + (header[2][0] | 1) + 4  # after a padded name and the length
        length = int.from_bytes(block[start - 4 : start])
        place = start + length + length % 2
        yield Resource(int.from_bytes(header[1]), block[start : start + length], start - 4, place)


def edited_resources(
    block: bytes, edited: Mapping[Iptc, Iptc], added: Iptc | None, noted: bytes | None
) -> bytes:
    """`noted` is the new digest, without which readers take the IPTC to be newer than the XMP."""

    def sized(content: bytes) -> bytes:
        return len(content).to_bytes(4) + content + bytes(len(content) % 2)

    for each in reversed(list(resources(block))):
        content = None
        if each.number == BLOCK and (new := edited.get(Iptc.parse(each.content))):
            content = new.data
        elif each.number == DIGEST:
            content = noted
        if content is not None:
            block = block[: each.start] + sized(content) + block[each.end :]
    return (b"8BIM%s\0\0%s" % (BLOCK.to_bytes(2), sized(added.data)) if added else b"") + block


def _cut(word: str, encoding: str) -> bytes:
    whole = word.encode(encoding, "replace")
    return whole[:_KEYWORD_BYTES].decode(encoding, "ignore").encode(encoding)
