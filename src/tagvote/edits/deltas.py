"""A file's old bytes, told by its new ones. Photos differ only in a few kilobytes of metadata."""

import struct
import zlib
from itertools import chain

_PIECE = 4096
_REACH = 1 << 22  # how far exiftool may have moved a piece
_STEP = struct.Struct("<qQ")  # where in the new bytes, or -1 for what follows here, and how many


def delta(old: bytes, new: bytes) -> bytes:
    steps: list[list[int]] = []  # where in the new bytes or -1, where in the old, and how many
    shift = len(new) - len(old)
    for start in range(0, len(old), _PIECE):
        piece, place = old[start : start + _PIECE], max(start + shift, 0)
        if not new.startswith(piece, place):
            place = new.find(piece, max(place - _REACH, 0), place + _REACH)
        if place >= 0 and steps and steps[-1][0] >= 0 and steps[-1][0] + steps[-1][2] == place:
            steps[-1][2] += len(piece)
        else:
            steps.append([place, start, len(piece)])
        shift = place - start if place >= 0 else shift
    parts = (
        (_STEP.pack(place, size), old[start : start + size] if place < 0 else b"")
        for place, start, size in steps
    )
    return zlib.compress(b"".join(chain.from_iterable(parts)), 1)


def restored(new: bytes, packed: bytes) -> bytes:
    steps, parts, at = zlib.decompress(packed), [], 0
    while at < len(steps):
        place, size = _STEP.unpack_from(steps, at)
        at += _STEP.size
        parts.append(steps[at : at + size] if place < 0 else new[place : place + size])
        at += size * (place < 0)
    return b"".join(parts)
