"""exiftool, which puts new metadata into a copy of a photo. It never sees a user's own file."""

import hashlib
import json
import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tagvote.errors import InputError
from tagvote.formats.metadata.embedded import Embedded
from tagvote.formats.metadata.fields import FIELDS
from tagvote.formats.metadata.xmp import Packet

# It goes by a file's suffix, which a user's file may have wrong.
_SUFFIXES = {
    "JPEG": "jpg",
    "PNG": "png",
    "TIFF": "tif",
    "HEIF": "heic",
    "AVIF": "avif",
    "WEBP": "webp",
    "GIF": "gif",
    "JPEG2000": "jp2",
    "RAW": "dng",
}
_JPEG_SEGMENT = 65_000


@dataclass(frozen=True)
class Embedding:
    """What is to replace parts of the metadata that was `found`. None leaves a part as it is."""

    found: Embedded
    xmp: Packet | None
    iptc: bytes | None
    windows: list[str] | None

    @property
    def suffix(self) -> str:
        return _SUFFIXES[self.found.format]

    @property
    def is_split(self) -> bool:
        """Whether the XMP needs several segments, which exiftool makes only from properties."""
        is_long = self.xmp is not None and len(self.xmp.data) > _JPEG_SEGMENT
        return self.found.format == "JPEG" and (self.found.extended or is_long)

    def arguments(self, copy: Path) -> tuple[str, ...]:
        """Values go into files beside the `copy`, so that no keyword is ever part of a command."""

        def kept(suffix: str, data: bytes) -> str:
            copy.with_suffix(f".{suffix}").write_bytes(data)
            return f"%f.{suffix}"

        words = []
        if self.iptc is not None:
            block = self.iptc + b"\0" * (-len(self.iptc) % 4 * (self.suffix in ("tif", "dng")))
            words.append(f"-IPTC<={kept('iptc', block)}" if block else "-IPTC:all=")
            if self.found.iptc_is_current:  # or readers would take IPTC to be newer than XMP
                digest = hashlib.md5(block, usedforsecurity=False).hexdigest()
                words.append(f"-Photoshop:IPTCDigest<={kept('md5', digest.encode())}")
        if self.windows is not None:
            text = ";".join(self.windows).encode()
            words.append(f"-EXIF:XPKeywords<={kept('txt', text)}" if text else "-EXIF:XPKeywords=")
        if self.xmp and self.is_split:
            words += ["-tagsFromFile", kept("xmp", self.xmp.data), "-XMP-x:XMPToolkit"]
            changed = (f.name for f in FIELDS if f.read(self.xmp) != f.read(self.found.xmp))
            words += [f"-XMP-{_group(name.prefix)}:{name.local}" for name in changed]
        elif self.xmp:
            words.append(f"-XMP<={kept('xmp', self.xmp.data)}")
        return tuple(words)


def can_embed(found: Embedded, name: str) -> bool:
    return found.format in _SUFFIXES and (found.format != "RAW" or name.lower().endswith(".dng"))


def require_exiftool() -> str:
    if not (program := shutil.which("exiftool")):
        raise InputError(
            "Writing keywords into photos needs exiftool, which is not installed. On Debian or "
            "Ubuntu: apt install libimage-exiftool-perl. On macOS: brew install exiftool. "
            "Elsewhere, see https://exiftool.org."
        )
    return program


def write(scratch: Path, commands: Mapping[tuple[str, ...], Sequence[str]]) -> dict[str, str]:
    """Run each on its files, all in one process. Returns the error for each file that had one."""
    # Not -overwrite_original: renaming over a file makes some file systems write it out at once.
    words = [word for each, names in commands.items() for word in (*each, *names, "-execute")]
    said = _run(scratch, words[:-1])[1]
    return {name: text for text, name in re.findall(r"^Error: (.*) - (\S+)\s*$", said, re.M)}


def describe(scratch: Path, names: Sequence[str]) -> dict[str, dict[str, Any]]:
    """Every tag of each file, under `group:copy:name`."""
    options = ["-json", "-a", "-G1:4", "-n", "-b", "-u", "-e", "-all", "-ImageDataHash"]
    listed = json.loads(_run(scratch, [*options, *names])[0] or "[]", parse_float=str)
    return {tags.pop("SourceFile"): tags for tags in listed}


def _run(scratch: Path, words: Sequence[str]) -> tuple[str, str]:
    ended = subprocess.run(
        [require_exiftool(), "-config", "", "-@", "-"],  # a user's settings could change any tag
        input="\n".join(words),
        cwd=scratch,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    return ended.stdout, ended.stderr


def _group(prefix: str) -> str:
    return "microsoft" if prefix == "MicrosoftPhoto" else prefix
