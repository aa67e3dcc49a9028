"""What a sidecar, or the metadata inside a photo, is to hold after the edits."""

from collections.abc import Sequence

from PIL import ExifTags

from tagvote.edits.keyword_lists import Rewriter
from tagvote.edits.programs import Program
from tagvote.io import iptc
from tagvote.io.embedded import Embedded
from tagvote.io.exiftool import Embedding
from tagvote.io.keyword_fields import DC, FIELDS, READ, SEEN, SUBJECT, Field
from tagvote.io.keywords import BOOKKEEPING, CREATOR, iptc_wins, windows_keywords
from tagvote.io.sidecar_files import FOR_EXTENSION
from tagvote.io.xmp import EMPTY, Name, Packet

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
    changes: dict[Name, list[str] | None] = {}
    lists: dict[Field, list[str]] = {}
    for field in FIELDS:
        own = field.read(packet)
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
    return packet.changed(changes)


def states_keywords(packet: Packet) -> bool:
    return any(field.read(packet) is not None for field in READ)


def new_sidecar(program: Program, embedded: Embedded, stem: Packet | None) -> Packet:
    """Without keywords, but with all else that would be hidden, as far as it is safe to repeat."""
    displaced = stem if program.reads_stem else None
    if not displaced and not program.carries:
        return EMPTY
    keeps_dates = program.keeps_dates or displaced is not None
    dropped = {SEEN, FOR_EXTENSION, *(field.name for field in FIELDS)}

    def is_unsafe(name: Name) -> bool:
        is_date = "Date" in name.local or name.local.endswith("TimeStamp")
        of_the_file = name.namespace.startswith(_OF_THE_FILE) or name.local == "Orientation"
        return name in dropped or of_the_file or (is_date and not keeps_dates)

    packet = (displaced or embedded.xmp).without(is_unsafe)
    credits = {
        name: texts
        for name, (key, tag) in _CREDITS.items()
        if program.carries and packet.values(name) is None
        if (
            texts := (key and embedded.iptc.texts(key))
            or list(filter(None, [embedded.exif.get(tag)]))
        )
    }
    return packet.changed(credits)


def embedding(
    found: Embedded, rewriter: Rewriter, needed: Sequence[Field], sources: Sequence[Packet]
) -> Embedding | None:
    """None if nothing would change."""
    packet = rewritten(found.xmp, rewriter, needed, sources)
    entries, windows = found.iptc.texts(iptc.KEYWORDS), windows_keywords(found)
    new_entries, new_windows = (old and rewriter.entries(old) for old in (entries, windows))
    if not iptc_wins(found):  # XMP has the word, and "??" would be one more keyword
        new_entries = [
            each for each in new_entries if each in entries or found.iptc.can_spell(each)
        ]
    change = Embedding(
        found,
        packet if packet.data != found.xmp.data else None,
        found.iptc.with_keywords(new_entries) if new_entries != entries else None,
        new_windows if new_windows != windows else None,
    )
    return None if (change.xmp, change.iptc, change.windows) == (None, None, None) else change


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
