"""Photos whose vectors are the same."""

import hashlib

import numpy as np
import pandas as pd

from tagvote.neighbors.points import Points

_GLANCE = 16  # columns, which with the length tell nearly all photos apart


def first_copies(points: Points) -> np.ndarray:
    """For each point, the place of the first with its vector. Zero vectors are not copies."""
    first, seen = np.arange(len(points)), dict[bytes, int]()
    glance = pd.DataFrame(points.vectors[:, :_GLANCE]).assign(norm=points.norms)
    for place in np.flatnonzero(glance.duplicated(keep=False) & (points.norms > 0)):
        digest = hashlib.sha256(points.vectors[place].tobytes()).digest()
        first[place] = seen.setdefault(digest, int(place))
    return first
