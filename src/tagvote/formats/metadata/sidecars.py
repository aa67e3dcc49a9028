"""Which XMP sidecars are a photo's."""

from collections.abc import Callable
from pathlib import Path

from tagvote.formats.images import UnreadablePhoto
from tagvote.formats.metadata.fields import DC
from tagvote.formats.metadata.xmp import DamagedXMP, Name, Packet
from tagvote.formats.photo_files import (
    MEDIA_SUFFIXES,
    RAW_SUFFIXES,
    VIDEO_SUFFIXES,
    is_raw,
    split_suffix,
)

FOR_EXTENSION = Name("http://ns.adobe.com/photoshop/1.0/", "SidecarForExtension", "photoshop", "")
_OF_TWINS = [f"{raw}.xmp" for name in sorted(RAW_SUFFIXES) for raw in (name, name.upper())]

Exists = Callable[[str], bool]


def read_sidecars(photo: str, exists: Exists, root: Path = Path()) -> dict[Path, Packet]:
    """By precedence: `a.jpg.xmp`, `a.xmp`, then the RAW twin's `a.cr2.xmp`."""
    stem, suffix = split_suffix(photo)
    shared = [f"{stem}.xmp", f"{stem}.XMP"]
    if split_suffix(stem)[1] in MEDIA_SUFFIXES and exists(stem):  # a.cr2.jpg, made from a.cr2
        shared = []
    twins = [] if suffix in RAW_SUFFIXES else [stem + ending for ending in _OF_TWINS]
    found = {}
    for name in filter(exists, [f"{photo}.xmp", f"{photo}.XMP", *shared, *twins]):
        packet = read_sidecar(root / name)
        if name not in shared or _may_describe(packet, photo, exists):
            found[root / name] = packet
    return found


def read_sidecar(path: Path) -> Packet:
    try:
        return Packet(path.read_bytes())
    except (OSError, DamagedXMP) as error:
        # Falling back on the embedded keywords could bring back ones that were removed.
        raise UnreadablePhoto(f"its sidecar {path.name} cannot be read as XMP") from error


def is_of_twin(sidecar: Path, packet: Packet, photo: str) -> bool:
    """Whether it was written for the RAW file beside this photo."""
    named = split_suffix(sidecar.stem)[1] if sidecar.stem != split_suffix(photo)[0] else ""
    return not is_raw(photo) and (named or _stated_suffix(packet)) in RAW_SUFFIXES


def _stated_suffix(packet: Packet) -> str:
    return "." + "".join(packet.values(FOR_EXTENSION) or []).lstrip(".").lower()


def _may_describe(packet: Packet, photo: str, exists: Exists) -> bool:
    """Whether `a.xmp` is not another file's. A RAW file's is also that of its twin."""
    stem, suffix = split_suffix(photo)
    stated = _stated_suffix(packet)
    kind = "".join(packet.values(Name(DC, "format")) or [])
    if stated in VIDEO_SUFFIXES or kind.startswith(("video/", "audio/")):
        return False
    if stated in (".", suffix) or (stated in RAW_SUFFIXES and suffix not in RAW_SUFFIXES):
        return True
    return not (exists(stem + stated) or exists(stem + stated.upper()))
