"""Atomic writing: a file under its final name is always whole."""

import json
import shutil
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

StrPath = str | Path
FORMULA = r"^(?=[=+\-@\t\r])(?![+-]?[\d.]+$)"  # the start of a cell that a spreadsheet would run


@contextmanager
def atomic(path: StrPath, replacing: bool = True) -> Iterator[Path]:
    """Yield a temporary path, with the same suffix, that becomes `path` on success."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{uuid.uuid4().hex}{path.suffix}")
    try:
        yield partial
        if replacing or not path.exists():
            partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def new_folder(out: Path) -> Iterator[Path]:
    """Yield a folder that becomes `out` on success, unless it stays empty."""
    out = out.resolve()
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=out.parent) as scratch:
        (whole := Path(scratch, "whole")).mkdir()
        yield whole
        parts = list(whole.iterdir())
        if out.exists():  # it may be somebody's working directory
            for part in parts:
                shutil.move(part, out)
        elif parts:
            whole.rename(out)


def within(folder: Path, name: StrPath) -> Path:
    """The place for a file, with its folders made."""
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    return folder / name


def write_text(path: StrPath, text: str) -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: StrPath, value: Any) -> None:
    write_text(path, json.dumps(value, indent=1) + "\n")


def read_json(path: StrPath) -> Any:
    return json.loads(Path(path).read_bytes())


def write_parquet(path: StrPath, frame: "pd.DataFrame") -> None:
    with atomic(path) as partial:
        frame.to_parquet(partial, index=False)


def write_csv(path: StrPath, frame: "pd.DataFrame") -> None:
    """Write a table for people. Text that a spreadsheet would run gets a leading apostrophe."""
    text = frame[[name for name in frame if frame[name].dtype.kind == "O"]]
    inert = {name: text[name].replace(FORMULA, "'", regex=True) for name in text}
    with atomic(path) as partial:
        frame.assign(**inert).to_csv(partial, index=False, float_format="%.6g", lineterminator="\n")


def write_rows(path: StrPath, rows: int, parts: Iterable["np.ndarray"]) -> None:
    """Stream the parts of a matrix into one .npy file, so that it is never whole in memory."""
    from numpy.lib.format import write_array_header_1_0  # late: building the DAG needs no NumPy

    with atomic(path) as partial, partial.open("wb") as file:
        for part in parts:
            if not file.tell():
                shape = (rows, part.shape[1])
                header = {"descr": part.dtype.str, "fortran_order": False, "shape": shape}
                write_array_header_1_0(file, header)
            file.write(part.tobytes())
