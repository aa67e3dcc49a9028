"""A photo's keywords, creator and time taken, from its XMP, IPTC and EXIF, and its sidecars."""

import hashlib
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum
from itertools import chain
from pathlib import Path

from PIL import ExifTags

from tagvote.collection.tags import normalize
from tagvote.formats.images import UnreadablePhoto
from tagvote.formats.metadata import iptc
from tagvote.formats.metadata.embedded import Embedded, read_embedded
from tagvote.formats.metadata.fields import DC, FIELDS, READ, SEEN, SUBJECT, Field, unjoined
from tagvote.formats.metadata.sidecars import is_of_twin, read_sidecars
from tagvote.formats.metadata.xmp import Name, Packet
from tagvote.formats.photo_files import is_raw

BOOKKEEPING = ("darktable|", "_Digikam_Internal_Tags_/")
CREATOR = Name(DC, "creator", "dc", "Seq")
_TIMES = (
    Name("http://ns.adobe.com/exif/1.0/", "DateTimeOriginal"),
    Name("http://ns.adobe.com/photoshop/1.0/", "DateCreated"),
)
_PERSON_PROPERTIES = ("PersonInImage", "PersonName", "PersonDisplayName")
_PEOPLE = {"people", "person", "persons", "personen", "personnes", "personas", "persone", "who"}

Branches = tuple[tuple[str, ...], ...]


class Doubt(Enum):
    DAMAGED = "Keywords may be missing where the embedded XMP or IPTC is damaged"
    JOINED = "An entry that joins several keywords was split"
    STALE = "Keywords that only an older list has, IPTC's or Windows', are left out"
    HIDDEN = "A sidecar hides keywords in a photo that was saved after it"


@dataclass(frozen=True)
class Metadata:
    keywords: tuple[str, ...] | None = None  # None: not stated; (): stated to be none
    creator: str = ""
    taken: str = ""
    doubts: frozenset[Doubt] = frozenset()
    branches: Branches = ()  # the levels of each hierarchical keyword


def read_metadata(path: Path, sidecars: dict[Path, Packet] | None = None) -> Metadata:
    """Each field from the first sidecar that states it, or else from the photo itself."""
    own, sidecars = of_embedded(_embedded(path)), sidecars or {}
    over, beside = over_and_beside(path.name, own, sidecars)
    found = combined(own, list(over.values()), list(beside.values()))
    hidden = {*map(normalize, own.keywords or ())} - {*map(normalize, found.keywords or ())}
    # Programs save both at once, and a copy gives both about the same time.
    if hidden and all(
        packet.values(SEEN) is None and path.stat().st_mtime > sidecar.stat().st_mtime + 3600
        for sidecar, packet in sidecars.items()
    ):
        return replace(found, doubts=found.doubts | {Doubt.HIDDEN})
    return found


def time_taken(path: Path) -> str:
    return of_embedded(_embedded(path)).taken


def people_in(photo: Path) -> set[str]:
    """The names that the photo or any of its sidecars gives to people."""
    packets = [_embedded(photo).xmp]
    with suppress(UnreadablePhoto):
        packets += read_sidecars(str(photo), os.path.isfile).values()
    names = set()
    for packet in packets:
        has_regions = any(each.name.local == "Regions" for each in packet.properties)
        properties = (*_PERSON_PROPERTIES, "Name") if has_regions else _PERSON_PROPERTIES
        names |= {text.strip() for local, text in packet.nested if local in properties}
        for field in FIELDS:
            for path in field.read(packet) or ():
                *parents, last = path.split(field.separator)
                if _PEOPLE.intersection(map(normalize, parents)):
                    names.add(last)
    return names


def over_and_beside(
    photo: str, own: Metadata, sidecars: dict[Path, Packet]
) -> tuple[dict[Path, Packet], dict[Path, Packet]]:
    """A RAW twin's sidecar was not made from this photo's keywords, so it cannot remove any."""
    beside = {
        p: each for p, each in sidecars.items() if own.keywords and is_of_twin(p, each, photo)
    }
    return {p: each for p, each in sidecars.items() if p not in beside}, beside


def combined(own: Metadata, sidecars: Sequence[Packet], beside: Sequence[Packet]) -> Metadata:
    """A sidecar's keywords replace the embedded ones. Those of one `beside` them are added."""
    if beside:
        twin = combined(Metadata(), beside, ())
        own = (
            own if any(of_packet(p).keywords is not None for p in sidecars) else _joined(own, twin)
        )
        own = replace(own, creator=own.creator or twin.creator, taken=own.taken or twin.taken)
    layers = [*map(of_packet, sidecars), own]
    first = next((n for n, layer in enumerate(layers) if layer.keywords is not None), -1)
    stated = layers[first]
    later = () if stated is own else embedded_since(sidecars[first], own)
    return Metadata(
        keywords=_distinct([*(stated.keywords or ()), *later]),
        creator=next((layer.creator for layer in layers if layer.creator), ""),
        taken=next((layer.taken for layer in layers if layer.taken), ""),
        doubts=own.doubts
        if stated is own
        else stated.doubts | own.doubts - {Doubt.JOINED, Doubt.STALE},
        branches=stated.branches + tuple(each for each in own.branches if each[-1] in later),
    )


def embedded_since(sidecar: Packet, own: Metadata) -> tuple[str, ...]:
    """The keywords that a photo has gained since tagvote wrote this sidecar for it."""
    if (seen := sidecar.values(SEEN)) is None:
        return ()
    return tuple(word for word in own.keywords or () if _hash(word) not in " ".join(seen))


def as_seen(keywords: Iterable[str]) -> list[str]:
    return [" ".join(sorted(set(map(_hash, keywords))))]


def of_packet(packet: Packet, known: Sequence[str] = ()) -> Metadata:
    """`known` keywords help to tell whether an entry holds one or several."""
    times = [time for name in _TIMES for time in packet.values(name) or []]
    stated = {field: entries for field in READ if (entries := field.read(packet)) is not None}
    lists = {}
    for field, entries in stated.items():
        others = [_leaf(e, f.separator) for f in stated.keys() - {field} for e in stated[f]]
        words = {*known, *others} if len(known) > 1 else set(others)
        # A catalogue program that repeats a word in its hierarchy means it as one.
        leaves = [_leaf(entry, field.separator) for entry in entries]
        is_repeated = words.issuperset(leaves) and not any(";" in leaf for leaf in leaves)
        lists[field] = entries if is_repeated else unjoined(entries, words)
    return Metadata(
        _xmp_keywords(lists) if stated else None,
        "; ".join(packet.values(CREATOR) or []),
        times[0] if times else "",
        frozenset([Doubt.JOINED] * (lists != stated)),
        tuple(each for field in lists for each in _branches(lists[field], field.separator)),
    )


def of_embedded(found: Embedded) -> Metadata:
    """By the Metadata Working Group's rule: XMP wins, unless IPTC was changed after it."""
    xmp = of_packet(found.xmp, found.iptc.texts(iptc.KEYWORDS))
    doubts = {*xmp.doubts, *[Doubt.DAMAGED] * found.damaged}
    keywords, branches = xmp.keywords or (), xmp.branches
    entries = found.iptc.texts(iptc.KEYWORDS)
    split = unjoined(entries, {*keywords} - {*entries[: len(entries) == len(keywords) == 1]})
    entries, joined = split, split != entries
    whole = {copy: word for word in keywords for copy in iptc.lossy_copies(word)}
    words = [whole.get(entry) or _leaf(entry) for entry in entries]
    if iptc_wins(found):
        doubts |= {Doubt.JOINED} if joined else set()
        keywords = _distinct([*(() if found.iptc_is_current is False else keywords), *words])
        branches = (*(each for each in branches if each[-1] in keywords), *_branches(entries, "|"))
    elif xmp.keywords is None:
        keywords = _distinct(found.windows_keywords)
    copies = [*words, *found.windows_keywords]
    if copies and not _are_among(copies, keywords, branches):
        doubts.add(Doubt.STALE)
    byline, date = ((found.iptc.texts(key) or [""])[0] for key in (iptc.BYLINE, iptc.DATE))
    return Metadata(
        keywords=keywords,
        creator=xmp.creator or byline or found.exif.get(ExifTags.Base.Artist, ""),
        taken=found.exif.get(ExifTags.Base.DateTimeOriginal)
        or xmp.taken
        or re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", date),
        doubts=frozenset(doubts),
        branches=branches,
    )


def iptc_wins(found: Embedded) -> bool:
    is_newer = found.iptc_is_current is False or SUBJECT.read(found.xmp) is None
    return is_newer and bool(found.iptc.texts(iptc.KEYWORDS))


def _joined(own: Metadata, twin: Metadata) -> Metadata:
    keywords = _distinct([*(own.keywords or ()), *(twin.keywords or ())])
    return replace(own, keywords=keywords, branches=own.branches + twin.branches)


def _embedded(path: Path) -> Embedded:
    with suppress(OSError):  # whoever decodes the photo gives the reason
        if path.is_file():
            with path.open("rb") as file:
                return read_embedded(file, is_raw(path.name))
    return Embedded()


def _are_among(words: Iterable[str], keywords: Iterable[str], branches: Branches) -> bool:
    known = {*map(normalize, chain(keywords, *branches)), ""}
    return known.issuperset(map(normalize, words))


def _xmp_keywords(lists: dict[Field, list[str]]) -> tuple[str, ...]:
    stated = dict(lists)
    flat = stated.pop(SUBJECT, [])
    keywords = [_leaf(keyword) for keyword in flat if not keyword.startswith(BOOKKEEPING)]
    internal, meant = set(), set()
    for field, paths in stated.items():
        separator = field.separator
        for path in paths:
            levels = path.split(separator)
            if path.startswith(BOOKKEEPING):
                internal.update(levels)
                continue
            meant.update(levels)
            # A flat keyword such as AC/DC shows that a separator is part of the last level.
            if not any(f"{separator}{path}".endswith(separator + keyword) for keyword in flat):
                keywords.append(_leaf(path, separator))
    return _distinct(keyword for keyword in keywords if keyword in meant or keyword not in internal)


def _branches(paths: Iterable[str], separator: str) -> Branches:
    return tuple(tuple(path.split(separator)) for path in paths if separator in path)


def _leaf(path: str, separator: str = "|") -> str:
    return path.rstrip(separator).rpartition(separator)[2].strip()


def _distinct(keywords: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, keywords)))


def _hash(keyword: str) -> str:
    """Not the word itself, which a search of the sidecar would find after its removal."""
    return hashlib.sha256(normalize(keyword).encode()).hexdigest()[:8]
