"""What a sidecar, or the metadata inside a photo, is to hold after the edits."""

from collections.abc import Sequence
from dataclasses import dataclass

from PIL import ExifTags

from tagvote.edits.programs import Program
from tagvote.formats.images import UnreadablePhoto
from tagvote.formats.metadata import iptc
from tagvote.formats.metadata.embedded import Embedded
from tagvote.formats.metadata.embedding import WITH_IPTC, Embedding
from tagvote.formats.metadata.fields import (
    DC,
    FIELDS,
    HIERARCHICAL,
    READ,
    SEEN,
    SUBJECT,
    Field,
    with_people_renamed,
)
from tagvote.formats.metadata.keywords import BOOKKEEPING, CREATOR
from tagvote.formats.metadata.rewriting import Rewriter
from tagvote.formats.metadata.sidecars import FOR_EXTENSION
from tagvote.formats.metadata.xmp import EMPTY, Name, Packet

# These tell how a file's pixels were made or are stored. In a sidecar they are applied again.
_OF_THE_FILE = (
    "http://darktable.sf.net/",
    "http://ns.adobe.com/camera-raw",
    "http://ns.adobe.com/hdr-gain-map/",
    "http://ns.adobe.com/xmp/note/",
    "http://ns.google.com/photos/",
)
_CREDITS = {
    Name(DC, "description", "dc", "Alt"): (iptc.CAPTION, ExifTags.Base.ImageDescription),
    Name(DC, "rights", "dc", "Alt"): (iptc.COPYRIGHT, ExifTags.Base.Copyright),
    CREATOR: (iptc.BYLINE, ExifTags.Base.Artist),
    Name("http://ns.adobe.com/xap/1.0/", "Rating", "xmp", ""): (None, ExifTags.Base.Rating),
}
_MADE_ANEW = {SEEN, FOR_EXTENSION, *(field.name for field in FIELDS)}


@dataclass(frozen=True)
class Layer:
    packet: Packet
    keeps_dates: bool  # a date that is new to the sidecars moves the photo in Immich


def required(program: Program) -> list[Field]:
    return [field for field in READ if field == SUBJECT or field.name.local == program.hierarchy]


def rewritten(
    packet: Packet, rewriter: Rewriter, needed: Sequence[Field] = (), sources: Sequence[Packet] = ()
) -> Packet:
    """With the edits in every list that it has, and all keywords in each list that is `needed`.

    A packet that states no keywords takes its lists from the first of the `sources` that does.
    """
    source = next((each for each in (packet, *sources) if states_keywords(each)), packet)
    if states_keywords(packet) and rewriter.keywords and not any(f.read(packet) for f in READ):
        needed = [SUBJECT, *needed]  # or an addition would find no list to join
    if needed and rewriter.needs_hierarchy and not any(f.read(source) for f in READ if f.has_paths):
        needed = [*needed, HIERARCHICAL]
    changes: dict[Name, list[str] | None] = {}
    lists: dict[Field, list[str]] = {}
    for field in FIELDS:
        own = field.read(packet)
        if own is None and (word := rewriter.removed_in(packet.values(field.name) or [])):
            raise UnreadablePhoto(f"{word!r} would stay in its damaged {field.name.local}")
        if own is None and source is packet and field not in needed:
            continue
        before = field.read(source) if own is None and source is not packet else own
        if before and not field.name.container and not field.has_paths:
            own = before = rewriter.regrouped(before)
        after = before
        # Programs take the first list that is not empty, so an addition alone must not fill one.
        if before or (before == [] and field == SUBJECT):
            after = lists[field] = rewriter.entries(before, field.separator, field.has_paths)
        if field in needed and (not own or source is not packet):
            after = after or (_paths(lists, field, sources, rewriter) if field.has_paths else [])
            after = rewriter.completed(after, field.separator, field.has_paths)
        if after is not None and (after != own or field.read(packet) is None):
            changes[field.name] = field.written(after, source)
    return with_people_renamed(packet.changed(changes), rewriter.renamed)


def states_keywords(packet: Packet) -> bool:
    return any(field.read(packet) is not None for field in READ)


def new_sidecar(layers: Sequence[Layer]) -> Packet:
    """Without keywords, but with each other property from the first layer that has it."""
    packet = EMPTY
    for layer in layers:
        taken = {each.name for each in packet.properties}
        unwanted = {
            each.name
            for each in layer.packet.properties
            if each.name in taken or not _may_repeat(each.name, layer.keeps_dates)
        }
        rest = layer.packet.without(unwanted.__contains__)
        if rest.properties:
            packet = packet.joined(rest) if taken else rest
    return packet


def with_credits(packet: Packet, embedded: Embedded) -> Packet:
    """With those that the photo has only in IPTC or EXIF."""
    credits = {}
    for name, (key, tag) in _CREDITS.items():
        texts = (key and embedded.iptc.texts(key)) or list(filter(None, [embedded.exif.get(tag)]))
        if texts and packet.values(name) is None:
            credits[name] = texts
    return packet.changed(credits)


def embedding(
    found: Embedded,
    rewriter: Rewriter,
    needed: Sequence[Field],
    sources: Sequence[Packet],
    needs_iptc: bool,
) -> Embedding | None:
    """None if nothing would change."""
    blocks = []
    for block in found.iptcs or [iptc.NEW] * (needs_iptc and found.format in WITH_IPTC):
        entries = block.texts(iptc.KEYWORDS)
        new = entries and rewriter.entries(entries)
        new = rewriter.completed(new, "|", False) if needs_iptc else new
        # XMP has these words, and "??" would be one more keyword.
        foreign = [entry for entry in new if entry not in entries and not block.can_spell(entry)]
        if foreign and needed and found.iptc_is_current is False:
            raise UnreadablePhoto(
                f"its IPTC overrules its XMP, and has no letters for {foreign[0]!r}"
            )
        new = [entry for entry in new if entry not in foreign]
        if new or block is not iptc.NEW:
            blocks.append(block if new == entries else block.with_keywords(new))
    windows = found.windows_keywords and rewriter.entries(found.windows_keywords)
    change = Embedding(found, rewritten(found.xmp, rewriter, needed, sources), blocks, windows)
    return None if change.is_shown_by(found) else change


def _may_repeat(name: Name, keeps_dates: bool) -> bool:
    is_date = "Date" in name.local or name.local.endswith("TimeStamp")
    of_the_file = name.namespace.startswith(_OF_THE_FILE) or name.local == "Orientation"
    return not (name in _MADE_ANEW or of_the_file or (is_date and not keeps_dates))


def _paths(
    lists: dict[Field, list[str]], field: Field, sources: Sequence[Packet], rewriter: Rewriter
) -> list[str]:
    """For a hierarchy that a packet lacks, the paths that another list gives its keywords."""
    others = [(each, lists[each]) for each in READ if each in lists and each.has_paths]
    others += [
        (each, rewriter.entries(each.read(source) or [], each.separator, True))
        for source in sources
        for each in READ
        if each.has_paths
    ]
    for other, paths in others:
        meant = [path for path in paths if not path.startswith(BOOKKEEPING)]
        branches = [rewriter.levels(path, other.separator) for path in meant]
        if found := [field.separator.join(each) for each in branches if rewriter.has(each[-1])]:
            return found
    return []
