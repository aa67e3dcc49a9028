"""Where a program looks for a file's keywords: inside it, or in which sidecar."""

import os
from collections.abc import Set
from dataclasses import dataclass
from pathlib import Path

from tagvote.edits.contents import Layer
from tagvote.edits.programs import Embeds, Naming, Program
from tagvote.edits.related_files import PhotoFile
from tagvote.formats.images import UnreadablePhoto
from tagvote.formats.metadata.sidecars import is_of_twin
from tagvote.formats.photo_files import LONGEST_NAME, is_raw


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
