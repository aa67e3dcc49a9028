"""How many files were written, and which were left alone."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from tagvote.errors import InputError


@dataclass
class Tally:
    skipped: dict[str, str] = field(default_factory=dict)  # a name -> the reason
    photos: int = 0
    sidecars: int = 0

    @classmethod
    def of(cls, paths: Iterable[Path]) -> Self:
        tally = cls()
        for path in paths:
            tally.count(path)
        return tally

    def count(self, path: Path) -> None:
        if path.suffix.lower() == ".xmp":
            self.sidecars += 1
        else:
            self.photos += 1

    def add(self, other: "Tally") -> None:
        self.skipped |= other.skipped
        self.photos += other.photos
        self.sidecars += other.sidecars

    def __bool__(self) -> bool:
        return bool(self.photos or self.sidecars)

    def __str__(self) -> str:
        counts = {"photo": self.photos, "sidecar": self.sidecars}
        parts = [f"{n:,} {kind}{'s' * (n > 1)}" for kind, n in counts.items() if n]
        return " and ".join(parts) or "no file"

    def skipped_lines(self) -> str:
        return "\n".join(f"  {name}: {why}" for name, why in sorted(self.skipped.items()))

    def raise_if_incomplete(self) -> None:
        """So that a script learns of it from the exit status."""
        if self.skipped:
            raise InputError(
                f"These could not be changed, and are as before:\n{self.skipped_lines()}"
            )
