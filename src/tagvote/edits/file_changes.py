"""Which files a photo's edits change, so that a program will see them. Nothing is written here."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import pandas as pd
from tqdm import tqdm

from tagvote.collection.boxes import whole_names
from tagvote.collection.edits import PARENT, Action, Edit, Levels
from tagvote.collection.marks import identities
from tagvote.edits import contents
from tagvote.edits.contents import Layer
from tagvote.edits.photo_files import Folders, PhotoFile
from tagvote.edits.plan import Plan
from tagvote.edits.programs import ANY, Embeds, Naming, Program
from tagvote.errors import InputError
from tagvote.features.inspection import inspect_photos
from tagvote.formats.images import UnreadablePhoto, digest_of
from tagvote.formats.images import as_seen as as_run_saw
from tagvote.formats.metadata import heif
from tagvote.formats.metadata.embedding import Embedding
from tagvote.formats.metadata.fields import SEEN
from tagvote.formats.metadata.keywords import as_seen, embedded_since, of_packet
from tagvote.formats.metadata.rewriting import Rewriter, homes_in
from tagvote.formats.metadata.sidecars import FOR_EXTENSION, is_of_twin, read_sidecar
from tagvote.formats.metadata.xmp import DamagedXMP, Packet
from tagvote.formats.photo_files import LONGEST_NAME, is_raw, split_suffix, stamp
from tagvote.store.journal import Journal


@dataclass(frozen=True)
class Places:
    program: Program
    in_place: bool
    shared: Set[Path]  # the sidecars that other photos read too
    has_namesakes: bool

    @property
    def always_has_sidecar(self) -> bool:
        return self.program.embeds == Embeds.NEVER

    def embeds(self, file: PhotoFile, is_emptied: bool) -> bool:
        program, kind = self.program, file.embedded.format
        if not file.embedded.is_writable or (kind == "DNG" and not program.in_dng):
            return False
        if program.skips_empty and is_emptied and file.own.keywords:
            return True
        return (
            self.in_place if program.embeds == Embeds.IN_PLACE else program.embeds != Embeds.NEVER
        )

    def sidecar(self, file: PhotoFile) -> Path:
        naming, path = self.program.naming, file.path
        own = file.sidecar_named(f"{path.name}.xmp")
        stem = file.sidecar_named(f"{path.stem}.xmp")
        if naming == Naming.STEM and is_raw(path.name):
            if stem in self.shared or (stem not in file.sidecars and stem.exists()):
                raise UnreadablePhoto(f"{stem.name} is also, or only, the sidecar of another file")
            return stem
        if self.program.ignores_beside_photos and not (
            is_raw(path.name) or file.embedded.is_writable
        ):
            why = "has Content Credentials" if file.embedded.is_signed else "cannot hold keywords"
            raise UnreadablePhoto(f"it {why}, and {self.program.title} would not read a sidecar")
        if naming == Naming.EITHER and stem in self.shared and own not in file.sidecars:
            raise UnreadablePhoto(f"{self.program.title} keeps to {stem.name}, which it shares")
        choices = {
            Naming.EITHER: [own, stem],
            Naming.FOUND: [file.stating or next(iter(file.sidecars), own)],
        }.get(naming, [])
        chosen = next((p for p in choices if p in file.sidecars and p not in self.shared), own)
        if len(os.fsencode(chosen.name)) <= LONGEST_NAME:
            return chosen
        if not self.program.reads_stem or self.has_namesakes:
            raise UnreadablePhoto("its sidecar's name would be too long")
        return stem

    def hidden_by_sidecar(self, file: PhotoFile) -> list[Layer]:
        """What a new a.jpg.xmp hides, first what this program has been reading.

        Other programs may read the same folder, so a.xmp counts even if this one ignores it.
        """
        program, path = self.program, file.sidecar_named(f"{file.path.stem}.xmp")
        inside = [Layer(file.embedded.xmp, program.keeps_dates)] if program.carries else []
        if not (packet := file.all_sidecars.get(path)):
            return inside
        is_read = program.naming == Naming.EITHER or (
            program.reads_stem and not is_of_twin(path, packet, file.path.name)
        )
        stem = Layer(packet, keeps_dates=True)
        return [stem, *inside] if is_read else [*inside, stem]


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
    homes: Mapping[str, Levels]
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
        self._file, self._edits, self._homes = file, edits, setting.homes
        self._program, self._folders = setting.program, setting.folders
        self._has_namesakes = bool(namesakes)
        self._shared = {each for path, _ in namesakes for each in self._folders.sidecars(path)}
        # What several photos read takes only the edits that all of them have.
        self._common = [e for e in edits if all(e in theirs for _, theirs in namesakes)]
        self._keywords = file.metadata.keywords or ()
        self._usual = Rewriter(edits, self._keywords, self._homes)
        self._after = self._usual.keywords
        differs = self._after != list(self._keywords) or any(
            edit.old.endswith(PARENT) or edit.parents for edit in edits if edit.old in file.tags
        )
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
        return Rewriter(self._edits if edits is None else edits, keywords, self._homes)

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
        digest = digest_of(file.path.read_bytes())
        if stamp(file.path) != file.stamp:
            raise UnreadablePhoto(f"another program is writing {file.path.name}")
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


@dataclass
class FileChanges:
    root: Path
    by_image: dict[str, list[Change]] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)  # image -> why it cannot be edited


def file_changes(plan: Plan, program: Program, in_place: bool, journal: Journal) -> FileChanges:
    photos = plan.results.photos
    if ((photos["path"] == "") | (photos["archive"] != "")).any():
        raise InputError("Sidecars need photo files, which this run lacks. Give --out a .csv name.")
    require_same_photos(plan, journal, may_be_gone=False)
    namesakes, paths = defaultdict(list), photos["path"].tolist()
    for image, name in zip(photos["image"].tolist(), paths, strict=True):
        steps = plan.photos[image].steps if image in plan.photos else []
        namesakes[split_suffix(name)[0]].append((name, steps))
    setting = Setting(program, in_place, homes_in(plan.results.branches, plan.renames), Folders())
    found, planned = (
        FileChanges(Path(plan.results.source.root), skipped=dict(plan.left)),
        set[Path](),
    )
    for image, photo in tqdm(plan.photos.items(), "Planning", leave=False, disable=None):
        below(found.root, path := Path(name := paths[photo.row]))
        others = [(Path(n), steps) for n, steps in namesakes[split_suffix(name)[0]] if n != name]
        try:
            if not photo.pending and not path.exists():
                continue
            file = PhotoFile.read(path, setting.folders)
            if file.tags != photo.now:
                raise UnreadablePhoto("another program is changing it")
            own = [
                c
                for c in Planner(file, photo.steps, others, setting).changes()
                if c.path not in planned
            ]
        except (UnreadablePhoto, DamagedXMP) as reason:
            found.skipped[image] = str(reason)
        except OSError as error:
            found.skipped[image] = f"{error.filename} cannot be read: {error.strerror}"
        else:
            found.by_image |= {image: own} if own else {}
            planned.update(change.path for change in own)
    return found


def require_same_photos(plan: Plan, journal: Journal, may_be_gone: bool) -> None:
    """That each name with edits still stands for the picture that was judged."""
    chosen = [photo.row for photo in plan.photos.values() if photo.row >= 0 and photo.steps]
    photos = plan.results.photos
    names = whole_names(photos.loc[[*chosen, *plan.dropped.values()]])
    photos = photos[photos["image"].isin(names)].query("archive == '' and digest != ''")
    for image, name, digest, picture in photos[["image", "path", "digest", "picture"]].to_numpy():
        if not (path := Path(name)).is_file():
            if may_be_gone or not plan.photos[image].pending:
                continue
            raise InputError(f"{path} has moved since the run. Run `tagvote update` first.")
        data = path.read_bytes()
        if digest in journal.origins(digest_of(data)) or as_run_saw(data, digest):
            continue
        now = identities(
            inspect_photos(pd.DataFrame({"archive": [""], "path": name})).assign(image="")
        )
        if not picture or picture != now["picture"][0]:
            raise InputError(
                f"{path} has changed since the run, and may be another photo. Nothing was written. "
                "Run `tagvote update` first: marks follow their photos."
            )


def below(root: Path, path: Path) -> Path:
    relative = Path(os.path.relpath(path, root))
    if ".." in relative.parts:
        raise InputError(
            f"{path} lies outside {root}, so its sidecar has no place. Run again with a folder "
            "that holds all the photos as the source, and the table as --tags."
        )
    return relative
