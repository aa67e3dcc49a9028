"""A photo's keywords, creator and time taken, from its XMP, IPTC and EXIF, and its sidecars."""

import io
import os
import re
import struct
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO
from xml.etree.ElementTree import Element, ParseError

from defusedxml import ElementTree
from PIL import ExifTags, Image, ImageFile, IptcImagePlugin, PngImagePlugin

from tagvote.io.images import UnreadablePhoto, open_image, pillow_settings
from tagvote.io.photo_files import RAW_SUFFIXES, split_suffix

SUBJECT = "{http://purl.org/dc/elements/1.1/}subject"
HIERARCHIES = {  # property -> what separates the levels of a path
    "{http://ns.adobe.com/lightroom/1.0/}hierarchicalSubject": "|",
    "{http://www.digikam.org/ns/1.0/}TagsList": "/",
}
_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_CREATOR = "{http://purl.org/dc/elements/1.1/}creator"
_TIMES = (
    "{http://ns.adobe.com/exif/1.0/}DateTimeOriginal",
    "{http://ns.adobe.com/photoshop/1.0/}DateCreated",
)
_BOOKKEEPING = ("darktable|", "_Digikam_Internal_Tags_/")
_IPTC_KEYWORDS, _IPTC_DATE, _IPTC_BYLINE = (2, 25), (2, 55), (2, 80)
_IPTC_KEYWORD_BYTES = 64
_PHOTOSHOP_IPTC = 0x0404
_RAW_SIDECARS = [f"{raw}.xmp" for name in sorted(RAW_SUFFIXES) for raw in (name, name.upper())]


@dataclass(frozen=True)
class Metadata:
    keywords: tuple[str, ...] | None = None  # None: not stated; (): stated to be none
    creator: str = ""
    taken: str = ""
    damaged: bool = False  # some of it could not be parsed
    branches: tuple[tuple[str, ...], ...] = ()  # the levels of each hierarchical keyword


def read_metadata(path: Path, sidecars: Iterable[Path] = ()) -> Metadata:
    """Each field from the first sidecar that states it, or else from the photo itself.

    So a sidecar's keywords replace the embedded ones, and can thereby remove one.
    """
    layers = [*map(_read_sidecar, sidecars), _read_embedded(path)]
    return Metadata(
        keywords=next((layer.keywords for layer in layers if layer.keywords is not None), None),
        creator=next((layer.creator for layer in layers if layer.creator), ""),
        taken=next((layer.taken for layer in layers if layer.taken), ""),
        damaged=layers[-1].damaged,
        branches=next((layer.branches for layer in layers if layer.keywords is not None), ()),
    )


def time_taken(path: Path) -> str:
    return _read_embedded(path).taken


def sidecar_names(photo: str, exists: Callable[[str], bool]) -> list[str]:
    """A photo's sidecars, by precedence: `a.jpg.xmp`, `a.xmp`, then its RAW twin's `a.cr2.xmp`."""
    stem = split_suffix(photo)[0]
    names = [f"{photo}.xmp", f"{photo}.XMP", f"{stem}.xmp", f"{stem}.XMP"]
    return list(filter(exists, names + [stem + ending for ending in _RAW_SIDECARS]))


def sidecar_of(path: Path) -> Path | None:
    """The sidecar that the photo's keywords come from, or else its first, if it has any."""
    sidecars = [Path(name) for name in sidecar_names(str(path), os.path.isfile)]
    if len(sidecars) > 1:
        with suppress(UnreadablePhoto):
            return min(sidecars, key=lambda sidecar: _read_sidecar(sidecar).keywords is None)
    return sidecars[0] if sidecars else None


@pillow_settings
def embedded_xmp(path: Path) -> bytes | None:
    with suppress(OSError, UnreadablePhoto), Path(path).open("rb") as file:
        return _packet(_open_with_metadata(file), file)
    return None


def _read_sidecar(path: Path) -> Metadata:
    try:
        return _parse_xmp(path.read_bytes())
    except (OSError, ParseError, ValueError, LookupError) as error:
        # Falling back on the embedded keywords could bring back ones that were removed.
        raise UnreadablePhoto(f"its sidecar {path.name} cannot be read as XMP") from error


@pillow_settings
def _read_embedded(path: Path) -> Metadata:
    with suppress(OSError, UnreadablePhoto):  # whoever decodes the photo gives the reason
        if path.is_file():
            with path.open("rb") as file:
                return _combine(_open_with_metadata(file), file)
    return Metadata()


def _combine(image: ImageFile.ImageFile, file: BinaryIO) -> Metadata:
    xmp, iptc, damaged = Metadata(), {}, False
    try:
        xmp = _parse_xmp(_packet(image, file) or b"")
    except (ParseError, ValueError, LookupError):
        damaged = True
    try:
        iptc = _iptc(image)
    except (SyntaxError, OSError, ValueError, IndexError, struct.error):
        damaged = True
    artist, taken = _exif(image)
    keywords = xmp.keywords or ()
    # IPTC often repeats XMP, but cut short or with "?" for letters that Latin-1 lacks.
    copies = {
        keyword.encode(encoding, "replace")[:_IPTC_KEYWORD_BYTES]
        for keyword in keywords
        for encoding in ("utf-8", "cp1252")
    }
    others = [_iptc_text(raw) for raw in iptc.get(_IPTC_KEYWORDS, []) if raw not in copies]
    byline, date = (_iptc_text(iptc.get(key, [b""])[0]) for key in (_IPTC_BYLINE, _IPTC_DATE))
    return Metadata(
        keywords=_distinct([*keywords, *map(_leaf, others)]),
        creator=xmp.creator or byline or artist,
        taken=taken or xmp.taken or re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", date),
        damaged=damaged,
        branches=xmp.branches + _branches(others, "|"),
    )


def _open_with_metadata(file: BinaryIO) -> ImageFile.ImageFile:
    image = open_image(file)
    if image.format == "PNG":  # Pillow would decode the pixels to reach what follows them
        chunks = PngImagePlugin.PngStream(file)
        file.seek(8)
        with suppress(OSError, SyntaxError, ValueError, struct.error):
            while (chunk := chunks.read())[0] != b"IEND":
                kind, start, length = chunk
                if kind in (b"iTXt", b"zTXt", b"tEXt", b"eXIf"):
                    chunks.call(kind, start, length)
                file.seek(start + length + 4)
        image.info.update(chunks.im_info)
    return image


def _packet(image: Image.Image, file: BinaryIO) -> bytes | None:
    packet = image.info.get("xmp") or image.info.get("XML:com.adobe.xmp")
    if image.format in ("GIF", "JPEG2000"):  # Pillow does not look for it in these
        file.seek(0)
        found = re.search(rb"<x:xmpmeta.*?</x:xmpmeta>", file.read(), re.DOTALL)
        packet = found and found[0]
    if not packet:
        return None
    return (packet.encode() if isinstance(packet, str) else bytes(packet)).rstrip(b"\0")


def _parse_xmp(packet: bytes) -> Metadata:
    if not packet.strip():
        return Metadata()
    # Only the top level: deeper ones describe other pictures, such as those pasted into this.
    descriptions = [
        description
        for rdf in ElementTree.fromstring(packet.lstrip()).iter(f"{_RDF}RDF")
        for description in rdf
    ]
    creators = _values(descriptions, _CREATOR) or []
    times = [time for name in _TIMES for time in _values(descriptions, name) or []]
    branches = tuple(
        branch
        for name, separator in ({SUBJECT: "|"} | HIERARCHIES).items()
        for branch in _branches(_values(descriptions, name) or [], separator)
    )
    taken = times[0] if times else ""
    return Metadata(_xmp_keywords(descriptions), "; ".join(creators), taken, branches=branches)


def _branches(paths: Iterable[str], separator: str) -> tuple[tuple[str, ...], ...]:
    return tuple(tuple(path.split(separator)) for path in paths if separator in path)


def _values(descriptions: list[Element], name: str) -> list[str] | None:
    """A property's items, whether it is a list, an element or an attribute. None if absent."""
    values = [each.attrib[name] for each in descriptions if name in each.attrib]
    for element in (found for each in descriptions for found in each.findall(name)):
        values += [item.text or "" for item in element.findall(f"*/{_RDF}li") or [element]]
    return [value.strip() for value in values if value.strip()] if values else None


def _xmp_keywords(descriptions: list[Element]) -> tuple[str, ...] | None:
    stated = {name: _values(descriptions, name) for name in (SUBJECT, *HIERARCHIES)}
    if all(values is None for values in stated.values()):
        return None
    flat = stated[SUBJECT] or []
    keywords = [_leaf(keyword) for keyword in flat if not keyword.startswith(_BOOKKEEPING)]
    internal, meant = set(), set()
    for name, separator in HIERARCHIES.items():
        for path in stated[name] or []:
            levels = path.split(separator)
            if path.startswith(_BOOKKEEPING):
                internal.update(levels)
                continue
            meant.update(levels)
            # A flat keyword such as AC/DC shows that a separator is part of the last level.
            if not any(f"{separator}{path}".endswith(separator + keyword) for keyword in flat):
                keywords.append(_leaf(path, separator))
    return _distinct(keyword for keyword in keywords if keyword in meant or keyword not in internal)


def _leaf(path: str, separator: str = "|") -> str:
    return path.rstrip(separator).rpartition(separator)[2].strip()


def _distinct(keywords: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, keywords)))


def _iptc(image: ImageFile.ImageFile) -> dict[tuple[int, int], list[bytes]]:
    if profile := image.info.get("Raw profile type iptc"):
        # A PNG has it in hexadecimal. Pillow parses IPTC only on a JPEG, so lend it one.
        block = bytes.fromhex(profile.split(maxsplit=2)[2])
        if header := re.search(rb"8BIM\x04\x04\0\0(....)", block, re.DOTALL):
            block = block[header.end() :][: int.from_bytes(header[1])]
        Image.new("L", (1, 1)).save(carrier := io.BytesIO(), "JPEG")
        image = open_image(carrier)
        image.info["photoshop"] = {_PHOTOSHOP_IPTC: block}
    fields = IptcImagePlugin.getiptcinfo(image) or {}
    return {
        key: [item or b"" for item in (value if isinstance(value, list) else [value])]
        for key, value in fields.items()
    }


def _iptc_text(raw: bytes) -> str:
    """Most writers do not declare IPTC's character set. UTF-8 and Latin-1 are both in wide use."""
    try:
        return raw.decode().strip("\0 ")
    except UnicodeDecodeError:
        return raw.decode("cp1252", "replace").strip("\0 ")


def _exif(image: Image.Image) -> tuple[str, str]:
    """The artist and the time taken."""
    try:
        exif = Image.Image.getexif(image)  # the PNG plugin's own would decode the pixels
        taken = exif.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal)
        return _exif_text(exif.get(ExifTags.Base.Artist)), _exif_text(taken)
    except Exception:  # Pillow raises all kinds on broken EXIF, which holds no keywords
        return "", ""


def _exif_text(value: Any) -> str:
    """Pillow reads EXIF text as Latin-1, though it is written as IPTC's is."""
    return _iptc_text(value.encode("latin-1", "replace")) if isinstance(value, str) else ""
