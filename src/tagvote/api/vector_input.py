"""Vectors as people hold them: arrays, lists, frames, Series, dicts, sparse matrices, tensors."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from tagvote.api.containers import Entries, unpack, without_tensor
from tagvote.errors import InputError
from tagvote.features.grid import to_grid
from tagvote.formats.embeddings import check_width
from tagvote.neighbors.points import Points
from tagvote.parallel import blocks
from tagvote.progress import listener


def as_points(vectors: Any, name: str = "vectors") -> tuple[Points, Entries]:
    values, labels, _ = unpack(name, vectors)
    matrix: Any = sparse.csr_array(values) if sparse.issparse(values) else _dense(values, name)
    if matrix.ndim != 2 or 0 in matrix.shape or matrix.dtype.kind not in "biuf":
        raise InputError(
            f"{name} must be a matrix of numbers with a row per photo, "
            f"not {matrix.dtype} of shape {matrix.shape}."
        )
    check_width(name, matrix.shape[1])
    grid = np.empty(matrix.shape, np.int16)
    for block in blocks(len(grid), min(2**22 // grid.shape[1], 1024)):
        part = matrix[block.start : block.stop]
        part = part.toarray() if sparse.issparse(part) else part
        if not (finite := np.isfinite(part).all(axis=1)).all():
            raise InputError(f"Row {block[np.argmin(finite)]} of {name} holds NaN or infinity.")
        grid[block.start : block.stop] = to_grid(part)
    points = Points.of(grid)
    if len(zero := np.flatnonzero(points.norms == 0)):
        listener().notice(
            f"{len(zero)} rows of {name} are all zero, first row {zero[0]}. "
            "They have no neighbours and are nobody's."
        )
    columns = list(map(str, values.columns)) if isinstance(values, pd.DataFrame) else None
    return points, Entries(name, len(points), labels, columns=columns)


def in_order_of(fitted: list[str] | None, vectors: Any, name: str = "vectors") -> Any:
    """A frame's columns in the order of the `fitted` frame's."""
    if fitted is None or not isinstance(vectors, pd.DataFrame) or vectors.shape[1] != len(fitted):
        return vectors
    given = pd.Index(list(map(str, vectors.columns)))
    if given.tolist() == fitted:
        return vectors
    if not given.is_unique or set(given) != set(fitted):
        raise InputError(
            f"The columns of {name} are not named as the fitted ones, which begin with "
            f"{fitted[0]!r}. Rename them, or pass an array in the fitted order."
        )
    return vectors.iloc[:, given.get_indexer(pd.Index(fitted))]


def _dense(values: Any, name: str) -> np.ndarray:
    if isinstance(values, pd.DataFrame):
        if values.shape[1] == 1 and values.dtypes.iloc[0].kind == "O":  # a column of vectors
            return _dense(values.iloc[:, 0], name)
        if all(kind.kind in "biuf" for kind in values.dtypes):
            plain = all(isinstance(kind, np.dtype) and kind.kind != "b" for kind in values.dtypes)
            return values.to_numpy() if plain else values.to_numpy(float, na_value=np.nan)
        for column, cells in values.items():
            if cells.infer_objects().dtype.kind not in "biuf":
                raise InputError(
                    f"The column {column!r} of {name} does not hold numbers. Drop it, or make it "
                    "the index if it names the photos."
                )
        values = values.to_numpy()
    if isinstance(values, np.ma.MaskedArray):
        return np.ma.filled(values.astype(float), np.nan)
    if isinstance(values, np.ndarray) and values.dtype != object:
        return np.asarray(values)
    if hasattr(values, "__array__") and not isinstance(values, np.ndarray | pd.Series):
        return _dense(np.asarray(values), name)
    rows = [np.asarray(without_tensor(row)) for row in values]
    for place, row in enumerate(rows):
        if row.shape != rows[0].shape:
            raise InputError(
                f"Row {place} of {name} has the shape {row.shape}, but row 0 has {rows[0].shape}."
            )
    return np.array([row.tolist() if row.dtype == object else row for row in rows])
