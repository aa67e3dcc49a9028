"""One photo's edits, as changes to the files in which a program will see them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tagvote.edits import contents
from tagvote.edits.edit_list import Action, Edit
from tagvote.edits.identity import digest_of
from tagvote.edits.keyword_lists import Hierarchy, Rewriter
from tagvote.edits.places import Places
from tagvote.edits.programs import ANY, Program
from tagvote.edits.related_files import Folders, PhotoFile
from tagvote.formats.images import UnreadablePhoto
from tagvote.formats.metadata import heif
from tagvote.formats.metadata.embedding import Embedding
from tagvote.formats.metadata.fields import SEEN
from tagvote.formats.metadata.keywords import as_seen, embedded_since, of_packet
from tagvote.formats.metadata.sidecars import FOR_EXTENSION, is_of_twin, read_sidecar
from tagvote.formats.metadata.xmp import Packet


@dataclass(frozen=True)
class Change:
    path: Path
    digest: str | None  # of the file as it was planned for; None for a new one
    content: bytes | Embedding
    keeps_time: bool = False


@dataclass(frozen=True)
class Setting:
    """What is the same for all photos."""

    program: Program
    in_place: bool
    tree: Hierarchy
    folders: Folders


class Planner:
    """`namesakes` are the other photos with this one's stem, as a.png is to a.jpg."""

    def __init__(
        self,
        file: PhotoFile,
        edits: Sequence[Edit],
        namesakes: Sequence[tuple[Path, Sequence[Edit]]],
        setting: Setting,
    ) -> None:
        self._file, self._edits, self._tree = file, edits, setting.tree
        self._program, self._folders = setting.program, setting.folders
        self._has_namesakes = bool(namesakes)
        self._shared = {each for path, _ in namesakes for each in self._folders.sidecars(path)}
        # What several photos read takes only the edits that all of them have.
        self._common = [e for e in edits if all(e in theirs for _, theirs in namesakes)]
        metadata = file.metadata
        self._keywords = metadata.keywords or ()
        self._usual = Rewriter(edits, self._keywords, self._tree)
        self._after = self._usual.keywords
        differs = self._after != list(self._keywords) or self._tree.renames(metadata.branches)
        # A named program may lack a list even where tagvote reads the right keywords.
        self._makes_lists = differs or self._program != ANY
        self._places = Places(self._program, setting.in_place, self._shared, bool(namesakes))

    def changes(self) -> Iterator[Change]:
        """Photos come before sidecars, so that a stop between the two hides nothing."""
        twins = [
            PhotoFile.read(path, self._folders) for path in self._folders.twins(self._file.path)
        ]
        files = [self._file, *twins]
        targets: dict[Path, PhotoFile] = {}
        for file in [self._file] if self._has_namesakes else files:
            if change := self._inside if file is self._file else self._embedding(file):
                yield change
            if self._needs_sidecar(file):
                targets.setdefault(self._places.sidecar(file), file)
        existing = {path: packet for file in files for path, packet in file.all_sidecars.items()}
        for path in (path for file in files for path in self._folders.duplicates(file.path)):
            existing[path] = read_sidecar(path)
        for path in {**targets, **existing}:
            before = existing.get(path)
            if path in targets and not (before and contents.states_keywords(before)):
                after = self._filled(path, before, targets[path])
            else:
                after = self._edited(path, existing[path], path in targets)
            if not before or after.data != before.data:
                yield Change(path, _digest_as_read(path, before) if before else None, after.data)

    @cached_property
    def _inside(self) -> Change | None:
        return self._embedding(self._file)

    def _rewriter(self, keywords: Sequence[str], edits: Sequence[Edit] | None = None) -> Rewriter:
        if edits is None and keywords == self._keywords:
            return self._usual
        return Rewriter(self._edits if edits is None else edits, keywords, self._tree)

    def _embeds(self, file: PhotoFile) -> bool:
        return self._places.embeds(file, is_emptied=not self._after)

    def _sources_inside(self, file: PhotoFile) -> list[Packet]:
        """Where a file without keywords of its own gets its lists from."""
        borrows = file is self._file and not file.own.keywords and not self._only_mends(file)
        return self._file.sources if borrows else []

    def _rewriter_inside(self, file: PhotoFile) -> Rewriter:
        borrowed = self._keywords if self._sources_inside(file) else ()
        return self._rewriter(file.own.keywords or borrowed)

    def _concerns(self, file: PhotoFile) -> bool:
        """A twin gets the edits, and none of the photo's other keywords."""
        keywords = list(file.keywords_without_twin)
        return file is self._file or self._rewriter(keywords).keywords != keywords

    def _only_mends(self, file: PhotoFile) -> bool:
        """Under a sidecar, the lists inside a photo are edited, but none is added."""
        return self._program == ANY and file.stating is not None

    def _embedding(self, file: PhotoFile) -> Change | None:
        if not self._embeds(file):
            return None
        if file.embedded.damaged:
            raise UnreadablePhoto(f"the XMP or IPTC inside {file.path.name} is damaged")
        makes_lists = self._makes_lists and not self._only_mends(file) and self._concerns(file)
        needed = contents.required(self._program) if makes_lists else []
        rewriter, sources = self._rewriter_inside(file), self._sources_inside(file)
        needs_iptc = makes_lists and self._program.reads_iptc
        if not (change := contents.embedding(file.embedded, rewriter, needed, sources, needs_iptc)):
            return None
        if file.embedded.format in heif.FORMATS:
            heif.require_exiftool()
        digest = file.digest or digest_of(file.path.read_bytes())
        return Change(file.path, digest, change, keeps_time=not file.own.taken)

    def _needs_sidecar(self, file: PhotoFile) -> bool:
        if not self._makes_lists or not self._concerns(file):
            return False
        if file is not self._file and self._program == ANY and not file.own.keywords:
            return False
        in_force = [file.stating] if file.stating else file.beside
        is_overruled = self._common != self._edits and not self._shared.isdisjoint(in_force)
        return is_overruled or not self._embeds(file) or self._places.always_has_sidecar

    def _edited(self, path: Path, packet: Packet, is_target: bool) -> Packet:
        keywords = of_packet(packet).keywords or ()
        if path in self._shared:
            return contents.rewritten(packet, self._rewriter(keywords, self._common))
        if path not in self._file.all_sidecars or is_of_twin(path, packet, self._file.path.name):
            needed = contents.required(self._program) if is_target else []
            return contents.rewritten(packet, self._rewriter(keywords), needed)
        later = [word for word in embedded_since(packet, self._file.own) if word in self._after]
        needed = contents.required(self._program) if is_target else []
        sources = self._file.sources if contents.states_keywords(packet) else []
        after = contents.rewritten(packet, self._gaining(keywords, later), needed, sources)
        return self._noted(after) if packet.values(SEEN) is not None else after

    def _filled(self, path: Path, packet: Packet | None, file: PhotoFile) -> Packet:
        """A sidecar that is new, or has stated no keywords so far."""
        if file.embedded.damaged and not file.stating:
            raise UnreadablePhoto(
                f"the XMP or IPTC inside {file.path.name} is damaged, and a sidecar would hide the "
                "keywords that could not be read"
            )
        if packet is None:
            packet = contents.new_sidecar(self._places.hidden_by_sidecar(file))
            if self._program.carries:
                packet = contents.with_credits(packet, file.embedded)
            if path.stem == file.path.stem:
                packet = packet.changed({FOR_EXTENSION: [file.path.suffix[1:].upper()]})
        keywords = file.keywords_without_twin
        if file is not self._file:
            needed = contents.required(self._program)
            return contents.rewritten(packet, self._rewriter(keywords), needed, file.sources)
        own = self._rewriter(keywords)
        rewriter = self._gaining(keywords, [word for word in self._after if not own.has(word)])
        sources = file.sources
        return self._noted(
            contents.rewritten(packet, rewriter, contents.required(self._program), sources)
        )

    def _gaining(self, keywords: Sequence[str], words: Sequence[str]) -> Rewriter:
        additions = (Edit(Action.ADD, "", word) for word in words)
        return self._rewriter(keywords, [*self._edits, *additions])

    def _noted(self, packet: Packet) -> Packet:
        """With what the photo will hold inside, so that later keywords can be told from these."""
        file = self._file
        seen = as_seen(
            self._rewriter_inside(file).keywords if self._inside else file.own.keywords or ()
        )
        is_noted = packet.values(SEEN) == list(filter(None, seen))
        return packet if is_noted else packet.changed({SEEN: seen})


def _digest_as_read(path: Path, packet: Packet) -> str:
    data = path.read_bytes()
    if data != packet.data and Packet(data).data != packet.data:
        raise UnreadablePhoto(f"another program is writing {path.name}")
    return digest_of(data)
