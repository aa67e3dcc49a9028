"""A user's own vectors as a feature."""

from collections.abc import Iterator, Sequence

import numpy as np

from tagvote.features.grid import to_grid
from tagvote.io.embeddings import open_embeddings
from tagvote.io.files import StrPath
from tagvote.parallel import blocks

_BLOCK_VALUES = 2**23


def load_own_vectors(
    path: StrPath, listed: Sequence[str], rows: np.ndarray
) -> Iterator[np.ndarray]:
    """Blocks of grid vectors for these `rows` of the photos that the source `listed`."""
    vectors = open_embeddings(path, listed)
    step = min(_BLOCK_VALUES // vectors.shape[1], 8192)
    return (to_grid(vectors[rows[block]]) for block in blocks(len(rows), step))
