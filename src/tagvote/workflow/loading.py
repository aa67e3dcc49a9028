"""Opening the files that one rule wrote for the next."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tagvote.collection.model import Collection


def folder_of(files: Sequence[str]) -> Path:
    return Path(files[0]).parent


def load_collection(files: Sequence[str]) -> Collection:
    return Collection.load(folder_of(files))


def load_vectors(path: str) -> np.ndarray:
    return np.load(path, mmap_mode="r")
