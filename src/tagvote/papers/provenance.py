"""What a run was made from: settings, versions and checksums."""

import hashlib
import platform
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from tagvote.collection.photos import Collection
from tagvote.formats.files import read_json
from tagvote.parallel import blocks

_PACKAGES = (
    *("tagvote", "snakemake", "numpy", "scipy", "pandas", "pyarrow", "numba", "pillow"),
    *("opencv-python-headless", "scikit-image", "matplotlib", "seaborn"),
    *("torch", "transformers", "faiss-cpu"),
)


def provenance(
    collection: Collection,
    settings: dict[str, Any],
    inputs: Sequence[str],
    features: Sequence[str],
    recalls: Sequence[str],
) -> dict[str, Any]:
    checksums = {Path(path).name: _checksum(path) for path in inputs if Path(path).is_file()}
    if collection.about["side"]:
        digests = "".join(collection.photos["digest"]).encode()
        checksums["the photos' own checksums, joined"] = hashlib.sha256(digests).hexdigest()
    # The first on the path is the one in use: under conda, the launcher's packages follow.
    found = reversed(list(metadata.distributions()))
    installed = {package.name.lower(): package.version for package in found}
    return {
        "collection": {key: value for key, value in collection.about.items() if key != "branches"},
        "settings": settings,
        "versions": {"python": platform.python_version()}
        | {name: installed[name] for name in _PACKAGES if name in installed},
        "sha256": checksums,
        "zero_vectors": {Path(path).stem: _zero_rows(path) for path in features},
        "approximate_search": [read_json(path) for path in recalls],
    }


def _checksum(path: str) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _zero_rows(path: str) -> int:
    vectors = np.load(path, mmap_mode="r")
    parts = (vectors[block.start : block.stop] for block in blocks(len(vectors), 65536))
    return sum(int((~part.any(axis=1)).sum()) for part in parts)
