"""New metadata in a HEIC or AVIF file. Its tables of offsets are left to exiftool."""

import io
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from tagvote.errors import InputError
from tagvote.formats.images import UnreadablePhoto, decode
from tagvote.formats.metadata.containers import Block, Role, boxes

FORMATS = {"HEIF": "heic", "AVIF": "avif"}  # exiftool goes by the suffix
_TABLES = (b"iloc", b"iinf", b"iref", b"free")


def require_exiftool() -> str:
    if not (program := shutil.which("exiftool")):
        raise InputError(
            "Writing keywords into HEIC and AVIF photos needs exiftool, which is not installed. On "
            "Debian or Ubuntu: apt install libimage-exiftool-perl. On macOS: brew install "
            "exiftool. Elsewhere, see https://exiftool.org."
        )
    return program


def with_blocks(kind: str, data: bytes, new: Mapping[Block, bytes]) -> bytes:
    """exiftool sees only a copy, and the values in files, so no keyword is part of a command."""
    with tempfile.TemporaryDirectory() as scratch:
        (copy := Path(scratch, f"photo.{FORMATS[kind]}")).write_bytes(data)
        words = []
        for block, content in new.items():
            name = block.role.name
            Path(scratch, name).write_bytes(content.removeprefix(b"Exif\0\0"))
            words.append(f"-{name}:{name}<={name}")  # without its group, EXIF would be rebuilt
        command = [require_exiftool(), "-config", "", *words, copy.name]  # not the user's settings
        ended = subprocess.run(command, cwd=scratch, capture_output=True, check=False)
        if ended.returncode:
            said = ended.stderr.decode(errors="replace").strip().rpartition(" - ")[0]
            raise UnreadablePhoto(f"exiftool cannot write it ({said})")
        return copy.read_bytes()


def is_otherwise_kept(old: bytes, new: bytes, contents: Mapping[Block, bytes]) -> bool:
    """The same boxes but for these blocks and the tables, which still lead to the same pixels."""
    before = _other_bytes(old, [block.content for block in contents])
    after = _other_bytes(new, list(contents.values()))
    return before == after and decode(old).tobytes() == decode(new).tobytes()


def blocks_in(info: Mapping[str, bytes]) -> list[Block]:
    """From what Pillow's plugin has read."""
    names = {Role.XMP: "xmp", Role.EXIF: "exif"}
    return [Block(role, 0, 0, bytes(info.get(name) or b"")) for role, name in names.items()]


def _other_bytes(data: bytes, blocks: list[bytes]) -> bytes:
    def contents(start: int, end: int) -> Iterator[tuple[bytes, bytes]]:
        for kind, _, inside, stop in list(boxes(io.BytesIO(data), start, end)):
            if kind == b"meta":
                yield from contents(inside + 4, stop)
            elif kind not in _TABLES:
                yield kind, data[inside:stop]

    # exiftool puts the media last.
    rest = b"".join(box for _, box in sorted(contents(0, len(data)), key=lambda box: box[0]))
    for block in blocks:
        rest = rest.replace(block.removeprefix(b"Exif\0\0"), b"", 1)
    return rest
