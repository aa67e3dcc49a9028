"""A user's own vectors as a feature."""

from collections.abc import Iterator, Sequence

import numpy as np

from tagvote.features.grid import to_grid
from tagvote.io.embeddings import open_embeddings
from tagvote.io.files import StrPath
from tagvote.parallel import blocks


def load_own_vectors(
    path: StrPath, listed: Sequence[str], rows: np.ndarray
) -> Iterator[np.ndarray]:
    """Blocks of grid vectors for these `rows` of the photos that the source `listed`."""
    vectors = open_embeddings(path, listed)
    return (to_grid(vectors[rows[block]]) for block in blocks(len(rows), 8192))
