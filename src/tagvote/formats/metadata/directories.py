"""The first directory of a TIFF or DNG file, or of an EXIF block, which is built the same way.

Maker notes point all over such data. So a value is changed in its place or put at the end, and
nothing else moves.
"""

import io
import struct
from collections.abc import Collection, Mapping
from typing import BinaryIO, NamedTuple

_UNITS = {3: 2, 4: 4, 5: 8, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8, 13: 4, 16: 8, 17: 8, 18: 8}
_BYTE, _MOST_ENTRIES = 1, 4096


class _Entry(NamedTuple):
    place: slice
    kind: int
    value: slice


class Directory:
    """Raises struct.error if the data is cut short."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, head = file, self._read(file, slice(0, 16))
        order, is_big = "<" if head.startswith(b"II") else ">", b"+" in head[2:4]
        self._offset = struct.Struct(order + "IQ"[is_big])
        self._count = struct.Struct(order + "HQ"[is_big])
        self._entry = struct.Struct(f"{order}HH{'IQ'[is_big]}{self._offset.size}s")
        self._pointer = slice(self._offset.size, 2 * self._offset.size)
        (start,) = self._offset.unpack(head[self._pointer])
        place = start + self._count.size
        (count,) = self._count.unpack(self._read(file, slice(start, place)))
        self.entries: dict[int, _Entry] = {}
        self._all = slice(place, place + min(count, _MOST_ENTRIES) * self._entry.size)
        for tag, kind, number, field in self._entry.iter_unpack(self._read(file, self._all)):
            size, end = number * _UNITS.get(kind, 1), place + self._entry.size
            first = end - len(field) if size <= len(field) else self._offset.unpack(field)[0]
            self.entries[tag] = _Entry(slice(place, end), kind, slice(first, first + size))
            place = end

    def value(self, tag: int) -> bytes:
        return self._read(self._file, self.entries[tag].value) if tag in self.entries else b""

    def with_values(self, values: Mapping[int, bytes]) -> bytes:
        """A new tag needs a longer directory, which goes at the end too."""
        data, added, inline = bytearray(self._whole()), [], self._offset.size
        for tag, value in values.items():
            entry = self.entries.get(tag)
            kind, old = (entry.kind, entry.value) if entry else (_BYTE, slice(0, 0))
            unit, room = _UNITS.get(kind, 1), old.stop - old.start
            value = value.ljust(max(len(value) + -len(value) % unit, unit), b"\0")
            data[old] = bytes(len(data[old]))  # or the old keywords could still be found there
            field = value
            if len(value) > inline:
                if len(value) > room and (room <= inline or old.stop != len(data)):
                    data += bytes(len(data) % 2)
                    old = slice(len(data), None)
                data[old.start : old.start + len(value)] = value
                field = self._offset.pack(old.start)
            packed = self._entry.pack(tag, kind, len(value) // unit, field)
            if entry:
                data[entry.place] = packed
            else:
                added.append(packed)
        if added:
            size, end = self._entry.size, self._all.stop
            every = [
                bytes(data[at : at + size]) for at in range(self._all.start, end, size)
            ] + added
            every.sort(key=lambda packed: self._entry.unpack(packed)[0])
            data += bytes(len(data) % 2)
            data[self._pointer] = self._offset.pack(len(data))
            data += self._count.pack(len(every)) + b"".join(every) + data[end : end + inline]
        return bytes(data)

    def is_kept_in(self, new: bytes, apart_from: Collection[int]) -> bool:
        """Whether all other bytes, and so all other tags, are where they were."""
        old, after = self._whole(), Directory(io.BytesIO(new))
        expected = bytearray(new[: len(old)])
        edited = (self.entries[tag] for tag in apart_from if tag in self.entries)
        for span in (self._pointer, *(s for entry in edited for s in (entry.place, entry.value))):
            expected[span] = old[span]
        return expected == old and all(
            tag in after.entries and after.value(tag) == self.value(tag)
            for tag in self.entries.keys() - set(apart_from)
        )

    def _whole(self) -> bytes:
        self._file.seek(0)
        return self._file.read()

    @staticmethod
    def _read(file: BinaryIO, span: slice) -> bytes:
        length = file.seek(0, 2)
        file.seek(min(span.start, length))
        return file.read(max(min(span.stop, length) - span.start, 0))
