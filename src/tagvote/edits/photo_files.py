"""A photo as it is now, with its sidecars and its RAW twins."""

import os
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from tagvote.collection.edits import PARENT, Tags
from tagvote.edits import contents
from tagvote.formats.metadata.embedded import Embedded, read_embedded
from tagvote.formats.metadata.keywords import (
    BOOKKEEPING,
    Metadata,
    combined,
    of_embedded,
    over_and_beside,
)
from tagvote.formats.metadata.sidecars import read_sidecars
from tagvote.formats.metadata.xmp import Packet
from tagvote.formats.photo_files import is_raw, split_suffix, stamp

_DUPLICATE = re.compile(r"(.*)_\d\d+(\.\w+)\.xmp")  # darktable's other versions of a photo


class Folders:
    """The names in each folder as they are spelled, whether or not the file system minds that."""

    def __init__(self) -> None:
        self._names: dict[Path, set[str]] = {}
        self._stems: dict[tuple[Path, str], list[str]] = defaultdict(list)
        self._related: dict[tuple[Path, str], list[Path]] = defaultdict(list)

    def names(self, folder: Path) -> set[str]:
        if folder not in self._names:
            names = self._names[folder] = set(os.listdir(folder)) if folder.is_dir() else set()  # noqa: PTH208
            for name in sorted(names):
                self._stems[folder, split_suffix(split_suffix(name)[0])[0]].append(name)
                if is_raw(name):
                    self._related[folder, split_suffix(name)[0].casefold() + "/"] += [folder / name]
                elif (found := _DUPLICATE.fullmatch(name)) and name[:-4] not in names:
                    self._related[folder, found[1] + found[2]].append(folder / name)
        return self._names[folder]

    def stamps(self, path: Path) -> list[object]:
        """Of a photo and all that may be its sidecars."""
        self.names(path.parent)
        stems = {path.stem, split_suffix(path.stem)[0]}
        names = [name for stem in sorted(stems) for name in self._stems[path.parent, stem]]
        return [(name, stamp(path.with_name(name))) for name in names]

    def sidecars(self, path: Path) -> dict[Path, Packet]:
        return read_sidecars(path.name, self.names(path.parent).__contains__, path.parent)

    def twins(self, path: Path) -> list[Path]:
        key = path.parent, split_suffix(path.name)[0].casefold() + "/"
        return [] if is_raw(path.name) else self._related.get(key, [])

    def duplicates(self, path: Path) -> list[Path]:
        return self._related.get((path.parent, path.name), [])


@dataclass(frozen=True)
class PhotoFile:
    """A photo or its RAW twin."""

    path: Path
    stamp: tuple[int, ...]
    embedded: Embedded
    own: Metadata
    sidecars: dict[Path, Packet]  # whose keywords replace its own
    beside: dict[Path, Packet]  # its RAW twin's, whose keywords join its own

    @classmethod
    def read(cls, path: Path, folders: Folders) -> "PhotoFile":
        seen = stamp(path)
        with path.open("rb") as file:
            embedded = read_embedded(file, is_raw(path.name))
        own = of_embedded(embedded)
        sidecars, beside = over_and_beside(path.name, own, folders.sidecars(path))
        return cls(path, seen, embedded, own, sidecars, beside)

    @property
    def metadata(self) -> Metadata:
        return combined(self.own, list(self.sidecars.values()), list(self.beside.values()))

    @property
    def tags(self) -> Tags:
        metadata, places, parents = self.metadata, Tags(), Tags()
        for branch in metadata.branches:
            if not any(f"{branch[0]}{separator}" in BOOKKEEPING for separator in "|/"):
                places.setdefault(branch[-1], branch[:-1])
                parents |= {level + PARENT: branch[:n] for n, level in enumerate(branch[:-1])}
        return {word: places.get(word, ()) for word in metadata.keywords or ()} | parents

    @property
    def keywords_without_twin(self) -> tuple[str, ...]:
        return combined(self.own, list(self.sidecars.values()), ()).keywords or ()

    @property
    def all_sidecars(self) -> dict[Path, Packet]:
        return self.sidecars | self.beside

    @property
    def sources(self) -> list[Packet]:
        """Where its lists are, by precedence. XMP that IPTC has overtaken is not among them."""
        inside = [] if self.embedded.iptc_is_current is False else [self.embedded.xmp]
        return [*self.sidecars.values(), *inside]

    @property
    def stating(self) -> Path | None:
        return next(
            (p for p, each in self.sidecars.items() if contents.states_keywords(each)), None
        )

    def sidecar_named(self, name: str) -> Path:
        """As it is spelled, if it has one of that name."""
        found = (path for path in self.all_sidecars if path.name.casefold() == name.casefold())
        return next(found, self.path.with_name(name))


class KeywordReader:
    """The photos' tags as they are now. Those whose files have not changed are not read again."""

    def __init__(self) -> None:
        self._folders = Folders()
        self._known: dict[Path, tuple[list[object], Tags]] = {}

    def look_again(self) -> None:
        self._folders = Folders()

    def tags(self, path: Path) -> Tags:
        stamps = self._folders.stamps(path)
        if path not in self._known or self._known[path][0] != stamps:
            self._known[path] = stamps, PhotoFile.read(path, self._folders).tags
        return self._known[path][1]
