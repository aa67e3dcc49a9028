"""Where one photo's edits must be written, for a program to see them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from tagvote.edits import contents
from tagvote.edits.edit_list import Action, Edit
from tagvote.edits.identity import digest_of
from tagvote.edits.keyword_lists import Hierarchy, Rewriter
from tagvote.edits.programs import ANY, Embeds, Naming, Program
from tagvote.edits.related_files import Folders, PhotoFile
from tagvote.io.exiftool import Embedding, can_embed
from tagvote.io.images import UnreadablePhoto
from tagvote.io.keyword_fields import SEEN
from tagvote.io.keywords import (
    as_seen,
    embedded_since,
    of_packet,
)
from tagvote.io.photo_files import is_raw
from tagvote.io.sidecar_files import FOR_EXTENSION, read_sidecar
from tagvote.io.xmp import Packet


@dataclass(frozen=True)
class Change:
    path: Path
    digest: str | None  # of the file as it was planned for; None for a new one
    content: bytes | Embedding


@dataclass(frozen=True)
class Setting:
    """What is the same for all photos."""

    program: Program
    in_place: bool
    tree: Hierarchy
    folders: Folders


class Planner:
    """The changes for one photo. `others` are photos with its stem, as a.png is to a.jpg."""

    def __init__(
        self,
        file: PhotoFile,
        edits: Sequence[Edit],
        others: Sequence[tuple[Path, Sequence[Edit]]],
        setting: Setting,
    ) -> None:
        self._file, self._edits, self._tree = file, edits, setting.tree
        self._program, self._in_place = setting.program, setting.in_place
        self._folders = folders = setting.folders
        self._alone = not others
        self._shared = {sidecar for path, _ in others for sidecar in folders.sidecars(path)}
        # What several photos read takes only the edits that all of them have.
        self._common = [e for e in edits if all(e in theirs for _, theirs in others)]
        self._metadata = file.metadata
        self._keywords = self._metadata.keywords or ()
        self._usual = Rewriter(edits, self._keywords, self._tree)
        self._after = self._usual.keywords
        self._embedded_after: Sequence[str] = file.own.keywords or ()

    def changes(self) -> Iterator[Change]:
        """Photos come before sidecars, so that a stop between the two hides nothing."""
        twins = [
            PhotoFile.read(path, self._folders) for path in self._folders.twins(self._file.path)
        ]
        files = [self._file, *twins]
        targets: dict[Path, PhotoFile] = {}
        for file in files if self._alone else files[:1]:
            embeds = self._embeds(file)
            if embeds and (change := self._embedding(file)):
                yield change
            if self._needs_sidecar(file, embeds):
                targets.setdefault(self._sidecar_name(file), file)
        existing = {path: packet for file in files for path, packet in file.sidecars.items()}
        for path in (path for file in files for path in self._folders.duplicates(file.path)):
            existing[path] = read_sidecar(path)
        for path in {**targets, **existing}:
            before = existing.get(path)
            if before and contents.states_keywords(before):
                after = self._edited(path, before, path in targets)
            elif path in targets:
                after = self._filled(path, before, targets[path])
            else:
                after = self._edited(path, existing[path], False)
            if not before or after.data != before.data:
                yield Change(path, _digest_as_read(path, before) if before else None, after.data)

    def _rewriter(self, keywords: Sequence[str], edits: Sequence[Edit] | None = None) -> Rewriter:
        if edits is None and keywords == self._keywords:
            return self._usual
        return Rewriter(self._edits if edits is None else edits, keywords, self._tree)

    def _embeds(self, file: PhotoFile) -> bool:
        program = self._program
        if not can_embed(file.embedded, file.path.name) or (
            is_raw(file.path.name) and not program.in_dng
        ):
            return False
        if program.skips_empty and not self._after and file.own.keywords:
            return True
        return (
            self._in_place if program.embeds == Embeds.IN_PLACE else program.embeds != Embeds.NEVER
        )

    def _embedding(self, file: PhotoFile) -> Change | None:
        only_mends = self._program == ANY and file.stating
        if file.embedded.damaged:
            if only_mends:
                return None
            raise UnreadablePhoto(f"the XMP or IPTC inside {file.path.name} is damaged")
        needed = [] if only_mends or not self._is_wanted() else contents.required(self._program)
        sources = [] if only_mends or file.own.keywords else self._file.sources
        rewriter = self._rewriter(file.own.keywords or (self._keywords if sources else ()))
        change = contents.embedding(file.embedded, rewriter, needed, sources)
        if not change:
            return None
        if file is self._file:
            self._embedded_after = rewriter.keywords
        return Change(file.path, file.digest or digest_of(file.path.read_bytes()), change)

    def _is_wanted(self) -> bool:
        """Whether to write lists that are not there yet. A program may lack what tagvote reads."""
        differs = self._after != list(self._keywords)
        return self._program != ANY or differs or self._tree.renames(self._metadata.branches)

    def _needs_sidecar(self, file: PhotoFile, embeds: bool) -> bool:
        if not self._is_wanted() or (file is not self._file and self._program == ANY):
            return False
        is_overruled = file.stating in self._shared and self._common != self._edits
        return not embeds or is_overruled or self._program.embeds in (Embeds.NEVER, Embeds.AS_WELL)

    def _sidecar_name(self, file: PhotoFile) -> Path:
        naming, path = self._program.naming, file.path
        own = file.sidecar_named(f"{path.name}.xmp")
        stem = file.sidecar_named(f"{path.stem}.xmp")
        if naming == Naming.STEM and is_raw(path.name):
            if stem in self._shared or (stem not in file.sidecars and stem.exists()):
                raise UnreadablePhoto(f"{stem.name} is also, or only, the sidecar of another file")
            return stem
        choices = {
            Naming.EITHER: [own, stem],
            Naming.FOUND: [file.stating or next(iter(file.sidecars), own)],
        }.get(naming, [])
        return next((p for p in choices if p in file.sidecars and p not in self._shared), own)

    def _edited(self, path: Path, packet: Packet, is_target: bool) -> Packet:
        keywords, edits = of_packet(packet).keywords or (), self._edits
        later = embedded_since(packet, self._file.own)
        if path in self._shared:
            return contents.rewritten(packet, self._rewriter(keywords, self._common))
        edits = [*edits, *(Edit(Action.ADD, "", word) for word in later if word in self._after)]
        needed = contents.required(self._program) if is_target else []
        sources = self._file.sources if contents.states_keywords(packet) else []
        after = contents.rewritten(packet, self._rewriter(keywords, edits), needed, sources)
        return self._noted(after) if packet.values(SEEN) is not None else after

    def _filled(self, path: Path, packet: Packet | None, file: PhotoFile) -> Packet:
        """A sidecar that is new, or has stated no keywords so far."""
        for each in (self._file, file):
            if each.embedded.damaged and not each.stating:
                raise UnreadablePhoto(
                    f"the XMP or IPTC inside {each.path.name} is damaged, and a sidecar would hide "
                    "the keywords that could not be read"
                )
        if packet is None:
            stem = file.sidecars.get(file.sidecar_named(f"{file.path.stem}.xmp"))
            packet = contents.new_sidecar(self._program, file.embedded, stem)
            if path.stem == file.path.stem:
                packet = packet.changed({FOR_EXTENSION: [file.path.suffix[1:].upper()]})
        keywords = dict.fromkeys([*(file.metadata.keywords or ()), *self._keywords])
        rewriter, needed = self._rewriter(list(keywords)), contents.required(self._program)
        sources = [*file.sources, *self._file.sources]
        return self._noted(contents.rewritten(packet, rewriter, needed, sources))

    def _noted(self, packet: Packet) -> Packet:
        seen = as_seen(self._embedded_after)
        is_noted = packet.values(SEEN) == list(filter(None, seen))
        return packet if is_noted else packet.changed({SEEN: seen})


def _digest_as_read(path: Path, packet: Packet) -> str:
    data = path.read_bytes()
    if data != packet.data and Packet(data).data != packet.data:
        raise UnreadablePhoto(f"another program is writing {path.name}")
    return digest_of(data)
