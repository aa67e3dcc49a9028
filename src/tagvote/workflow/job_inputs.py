"""Opening the files that one rule wrote for the next."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tagvote.collection.photos import Collection
from tagvote.collection.truth import GroundTruth
from tagvote.formats.stage_files import read_collection, read_truth


def folder_of(files: Sequence[str]) -> Path:
    return Path(files[0]).parent


def load_collection(files: Sequence[str]) -> Collection:
    return read_collection(folder_of(files))


def load_truth(files: Sequence[str]) -> GroundTruth:
    return read_truth(folder_of(files))


def load_vectors(path: str) -> np.ndarray:
    return np.load(path, mmap_mode="r")
