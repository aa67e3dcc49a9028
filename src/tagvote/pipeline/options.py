"""What a run is asked for, and the recipe that this comes to, which a later run can repeat."""

import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from tagvote.collection.source import Source
from tagvote.methods.registry import AUTO
from tagvote.readers.registry import READERS


@dataclass(frozen=True)
class Options:
    """The arguments of `tagvote run`. None is an option that was not given."""

    source: Path
    tags: Path | None = None
    embeddings: Path | None = None
    judgements: list[Path] | None = None
    feature: str | None = None
    method: str | None = None
    k: int | None = None
    precision: float | None = None
    loss: float | None = None
    model: Path | None = None
    owner: str | None = None
    columns: dict[str, str] = field(default_factory=dict)
    tag_separator: str | None = None
    refit: bool = False
    cores: int | None = None


@dataclass(frozen=True)
class Recipe:
    """All that decides the verdicts, apart from judgements and what any file holds."""

    source: Source
    feature: str
    method: str = AUTO
    k: int | None = None
    loss: float | None = None
    precision: float | None = None
    model: str | None = None  # a folder with the pretrained networks

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return cls(Source(**stored.pop("source")), **stored)

    def differences(self, before: "Recipe") -> list[str]:
        """A line for each option, in the command's words."""
        then = before._as_options()
        return [
            f"  {option}: was {_shown(then[option])}, is now {_shown(value)}"
            for option, value in self._as_options().items()
            if value != then[option]
        ]

    def _as_options(self) -> dict[str, object]:
        source = self.source
        columns = " ".join(f"{role}={header}" for role, header in sorted(source.columns.items()))
        return {
            "SOURCE": source.images or source.path,
            "--tags": source.path if source.images else READERS[source.reader].keyword or None,
            "--embeddings": source.embeddings,
            "--feature": self.feature,
            "--method": self.method,
            "-k": self.k,
            "--precision": self.precision,
            "--loss": self.loss,
            "--model": self.model,
            "--owner": source.owner,
            "--column": columns or None,
            "--tag-separator": source.tag_separator,
        }


def _shown(value: object) -> str:
    return "not given" if value is None else shlex.quote(str(value))
