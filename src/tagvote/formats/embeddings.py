"""A user's own vectors: one row per photo, as a .npy file or as plain text."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tagvote.errors import InputError
from tagvote.formats.files import StrPath

TEXT_SUFFIXES = (".dat", ".txt", ".tsv")
MOST_COLUMNS = 2**18
_BLOCK_VALUES = 1 << 22


def embedding_shape(path: StrPath) -> tuple[int, int]:
    """Rows and dimensions: from the header of a .npy file, or by counting the lines of text."""
    path = Path(path)
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check the path of the embeddings.")
    if path.suffix.lower() not in TEXT_SUFFIXES:
        rows, dimensions = _map_array(path).shape
        check_width(path.name, dimensions)
        return rows, dimensions
    with path.open("rb") as file:
        lines = (line for line in file if not line.isspace())
        dimensions = len(next(lines, b"").split(maxsplit=MOST_COLUMNS))
        check_width(path.name, dimensions)
        return bool(dimensions) + sum(1 for _ in lines), dimensions


def check_width(name: str, columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise InputError(
            f"{name} has more than {MOST_COLUMNS:,} columns, which is the limit. Pool or reduce "
            "the vectors, or transpose them if each column is a photo."
        )


def check_row_count(path: StrPath, photos: int) -> None:
    if (rows := embedding_shape(path)[0]) != photos:
        raise InputError(
            f"{Path(path).name} has {rows:,} rows, but the source lists {photos:,} photos. "
            "Give one row per photo, in the order in which the photos first appear."
        )


def open_embeddings(path: StrPath, images: Sequence[str]) -> np.ndarray:
    """The checked matrix, whose row i belongs to `images[i]`. A .npy file stays on disk."""
    path = Path(path)
    check_row_count(path, len(images))
    vectors = _parse_text(path) if path.suffix.lower() in TEXT_SUFFIXES else _map_array(path)
    step = max(1, _BLOCK_VALUES // vectors.shape[1])
    for start in range(0, len(vectors), step) if vectors.dtype.kind == "f" else ():
        finite = np.isfinite(vectors[start : start + step]).all(axis=1)
        if not finite.all():
            row = start + int(finite.argmin())
            value = "NaN" if np.isnan(vectors[row]).any() else "an infinite value"
            raise InputError(
                f"{path.name}, row {row} (counting from 0; image {images[row]!r}) holds {value}. "
                "Compute that row again, or remove the photo from the table and the embeddings."
            )
    return vectors


def _map_array(path: Path) -> np.ndarray:
    try:
        vectors = np.lib.format.open_memmap(path, mode="r")
    except (OSError, ValueError, EOFError) as error:
        raise InputError(
            f"{path.name} is not a whole .npy file of numbers. Save one array with "
            "numpy.save(path, numpy.asarray(vectors, dtype='float32'))."
        ) from error
    if vectors.ndim != 2 or vectors.shape[1] == 0:
        raise InputError(
            f"{path.name} has the shape {vectors.shape}. Save a 2-D array: photos × dimensions."
        )
    if vectors.dtype.kind not in "fiub":
        raise InputError(f"{path.name} holds {vectors.dtype}. Save it as floats or integers.")
    return vectors


def _parse_text(path: Path) -> np.ndarray:
    try:
        return np.loadtxt(path, np.float32, comments=None, ndmin=2, encoding="utf-8-sig")
    except ValueError as error:
        raise InputError(
            f"{path.name} is not a matrix of numbers separated by spaces: "
            f"{str(error).partition(';')[0].rstrip('.')}. Mend it, or give a .npy file."
        ) from error
