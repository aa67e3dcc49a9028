"""A photo as it is now, with its sidecars and its RAW twins."""

import io
import os
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from tagvote.edits import contents
from tagvote.formats.metadata.embedded import Embedded, read_embedded
from tagvote.formats.metadata.keywords import Metadata, combined, of_embedded, over_and_beside
from tagvote.formats.metadata.sidecars import read_sidecars
from tagvote.formats.metadata.xmp import Packet
from tagvote.formats.photo_files import is_raw, split_suffix

_DUPLICATE = re.compile(r"(.*)_\d\d+(\.\w+)\.xmp")  # darktable's other versions of a photo


class Folders:
    """The names in each folder as they are spelled, whether or not the file system minds that."""

    def __init__(self) -> None:
        self._names: dict[Path, set[str]] = {}
        self._related: dict[tuple[Path, str], list[Path]] = defaultdict(list)

    def names(self, folder: Path) -> set[str]:
        if folder not in self._names:
            names = self._names[folder] = set(os.listdir(folder)) if folder.is_dir() else set()  # noqa: PTH208
            for name in sorted(names):
                if is_raw(name):
                    self._related[folder, split_suffix(name)[0].casefold() + "/"] += [folder / name]
                elif (found := _DUPLICATE.fullmatch(name)) and name[:-4] not in names:
                    self._related[folder, found[1] + found[2]].append(folder / name)
        return self._names[folder]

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
    digest: str  # "" for a twin, which is read whole only if it is to change
    embedded: Embedded
    own: Metadata
    sidecars: dict[Path, Packet]  # whose keywords replace its own
    beside: dict[Path, Packet]  # its RAW twin's, whose keywords join its own

    @classmethod
    def read(
        cls, path: Path, folders: Folders, data: bytes | None = None, digest: str = ""
    ) -> "PhotoFile":
        with path.open("rb") if data is None else io.BytesIO(data) as file:
            embedded = read_embedded(file, is_raw(path.name))
        own = of_embedded(embedded)
        sidecars, beside = over_and_beside(path.name, own, folders.sidecars(path))
        return cls(path, digest, embedded, own, sidecars, beside)

    @property
    def metadata(self) -> Metadata:
        return combined(self.own, list(self.sidecars.values()), list(self.beside.values()))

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
