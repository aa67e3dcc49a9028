"""Vectors kept between runs, keyed by the content of each photo.

A cache folder holds packs, which are written once and never changed, so jobs can share it.
"""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tagvote.io.files import StrPath, atomic

FORMAT = 1


def recipe_key(recipe: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(recipe, sort_keys=True).encode()).hexdigest()[:16]


class VectorCache:
    """The vectors of one feature under one `recipe`: everything but the photo that shapes them."""

    def __init__(self, root: StrPath, feature: str, recipe: dict[str, Any]) -> None:
        self.folder = Path(root, f"vectors-v{FORMAT}", f"{feature}-{recipe_key(recipe)}")

    def get(self, digests: Sequence[str]) -> dict[str, np.ndarray]:
        wanted = set(digests)
        found: dict[str, np.ndarray] = {}
        for path in sorted(self.folder.glob("pack-*.npz")):
            with np.load(path) as pack:
                places = {d: i for i, d in enumerate(pack["digests"].tolist()) if d in wanted}
                if places:
                    found.update(zip(places, pack["vectors"][list(places.values())], strict=True))
        return found

    def put(self, vectors: dict[str, np.ndarray]) -> None:
        name = hashlib.sha256("".join(vectors).encode()).hexdigest()[:24]
        with atomic(self.folder / f"pack-{name}.npz") as partial:
            np.savez(partial, digests=list(vectors), vectors=list(vectors.values()))
