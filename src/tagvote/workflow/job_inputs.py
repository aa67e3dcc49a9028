"""Opening the files that one rule wrote for the next.

Nearly every script imports this, so whatever it imports reruns nearly every rule when it changes.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tagvote.collection.photos import Collection
from tagvote.collection.truth import GroundTruth
from tagvote.formats.stage_files import read_collection, read_owners, read_truth


def folder_of(files: Sequence[str]) -> Path:
    return Path(files[0]).parent


def load_collection(files: Sequence[str]) -> Collection:
    return read_collection(folder_of(files))


def load_truth(files: Sequence[str]) -> GroundTruth:
    return read_truth(folder_of(files))


def load_vectors(path: str) -> np.ndarray:
    return np.load(path, mmap_mode="r")


def load_for_survey(files: Any) -> tuple[Collection, GroundTruth, Collection | None]:
    """From the inputs `collection`, `truth` and `voters`."""
    voters = load_collection(files.voters) if files.voters else None
    return load_collection(files.collection), load_truth(files.truth), voters


def load_owner_rules(files: Sequence[str], settings: dict[str, Any]) -> dict[str, Any]:
    """The fields of `OwnerRules`. Without a rule, the collection need not be among the inputs."""
    rules = {name: settings[name] for name in ("exclude_own", "one_vote_each")}
    return {"owners": read_owners(folder_of(files)), **rules} if any(rules.values()) else {}
