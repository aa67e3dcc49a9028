"""The features that can be computed from pixels.

A feature's module defines `describer(settings, model)`, which returns a function from a batch of
encoded photos to one vector each, and `VERSION`, which is raised when its vectors change. A
feature that learns from the collection also defines `fit(photos, settings, seed, threads)`.
"""

from dataclasses import dataclass
from importlib import import_module
from types import ModuleType


@dataclass(frozen=True)
class Feature:
    module: str
    label: str
    fitted: bool = False
    needs_torch: bool = False

    def load(self) -> ModuleType:
        return import_module(self.module)


FEATURES = {
    "scd": Feature("tagvote.features.scd", "SCD"),
    "bovw": Feature("tagvote.features.bovw", "BoVW", fitted=True),
    "autoencoder": Feature(
        "tagvote.features.autoencoder", "Autoencoder", fitted=True, needs_torch=True
    ),
    "dinov2": Feature("tagvote.features.dinov2", "DINOv2", needs_torch=True),
}


def parts(name: str) -> list[str]:
    """The features in a name such as `scd+bovw`."""
    return name.split("+")


def label(name: str) -> str:
    return " + ".join(FEATURES[part].label if part in FEATURES else part for part in parts(name))


def all_parts(names: list[str]) -> set[str]:
    return {part for name in names for part in parts(name)}
