"""Vectors as people hold them, lined up with their tags and owners."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_hashable
from scipy import sparse

from tagvote.api.containers import Entries, line_up, unpack, without_tensor
from tagvote.api.tag_input import as_tags
from tagvote.collection.tags import TagIndex, owner_codes, tag_table
from tagvote.errors import InputError
from tagvote.features.grid import notice_zero_rows, to_grid
from tagvote.formats.embeddings import check_width
from tagvote.model.saving import Labelled
from tagvote.neighbors.points import Points
from tagvote.parallel import blocks
from tagvote.verdicts.predictions import aligned, with_headers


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
    notice_zero_rows(name, points.norms > 0)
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


def as_labelled(vectors: Any, tags: Any, owners: Any = None, *, by_row: bool = False) -> Labelled:
    """In the order of `vectors`. `by_row` numbers the photos, whatever index they came with."""
    points, of_vectors = as_points(vectors)
    given = as_tags(tags)
    names, of_owners = ([], []) if owners is None else _as_owners(owners)
    images, (rows, *owner_rows) = line_up(of_vectors, [given.entries, *of_owners], not by_row)
    codes = None
    if owner_rows:
        codes = owner_codes(pd.Series(names, dtype=object).take(np.argsort(owner_rows[0])))
        if codes.max() == 0:
            raise InputError(
                "All photos have a single owner, so the owner rules leave no voters. "
                "Pass owners=None, or a stand-in such as the day each photo was taken."
            )
    table = tag_table(rows[given.places], given.spellings)
    images = pd.RangeIndex(len(points)) if by_row else images
    return Labelled(points, images, table, given.numeric, codes, of_vectors.columns)


def as_predictions(given: Any, photos: Labelled) -> np.ndarray:
    """A frame's rows are matched by its index, if it has the photos' own."""
    size, name = len(photos.points), "predictions"
    if not isinstance(given, pd.DataFrame):
        try:
            array = np.asarray(without_tensor(given), np.float32)
        except (TypeError, ValueError) as error:
            raise InputError(f"{name} must be a frame or an N × C array of numbers.") from error
        given = with_headers(array, size, photos.spellings, (), name)
    elif len(given) != size:
        raise InputError(f"{name} has {len(given):,} rows, but vectors has {size:,}.")
    elif not given.index.equals(photos.images):
        if given.index.is_unique and photos.images.isin(given.index).all():
            given = given.loc[photos.images]
        elif not given.index.equals(pd.RangeIndex(size)):
            raise InputError(f"The index of {name} is not the photos'. Align it, or reset it.")
    return aligned(given, TagIndex.from_table(photos.tags, size), (), name)


def _as_owners(owners: Any) -> tuple[list[Any], list[Entries]]:
    values, labels, by_key = unpack("owners", owners)
    if isinstance(values, pd.DataFrame | np.ndarray):
        values = np.asarray(values)
        if values.shape[1:] not in ((), (1,)):
            raise InputError(
                f"owners must have one value for each photo, not shape {values.shape}."
            )
        values = values.ravel()
    names = [without_tensor(owner) for owner in values]
    names = [n.item() if isinstance(n, np.ndarray) and n.size == 1 else n for n in names]
    for place, name in enumerate(names):
        if not is_hashable(name):
            raise InputError(f"owners[{place}] must be a name or a number, not {name!r:.60}.")
    return names, [Entries("owners", len(names), labels, by_key)]
