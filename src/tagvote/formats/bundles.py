"""Named arrays, tables and plain values in one zip file. Nothing in it is ever run."""

import json
import zipfile
import zlib
from collections.abc import Callable, Mapping
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from tagvote.errors import InputError
from tagvote.formats.files import StrPath, atomic

Bundle = dict[str, Any]  # each value is an array, a frame, or what JSON can hold


def write_bundle(path: StrPath, bundle: Mapping[str, Any]) -> None:
    with atomic(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        for name, value in bundle.items():
            suffix = {np.ndarray: "npy", pd.DataFrame: "parquet"}.get(type(value), "json")
            # A ZipInfo has a fixed date, so that the same bundle has the same bytes.
            with archive.open(zipfile.ZipInfo(f"{name}.{suffix}"), "w", force_zip64=True) as file:
                if suffix == "npy":
                    np.save(file, value, allow_pickle=False)
                else:
                    file.write(
                        json.dumps(value).encode() if suffix == "json" else value.to_parquet()
                    )


def read_bundle(path: StrPath, what: str) -> Bundle:
    """`what` completes "... is not", for the message about a file of another kind."""
    readers: dict[str, Callable[[Any], Any]] = {
        "npy": lambda file: np.load(file, allow_pickle=False),
        "parquet": lambda file: pd.read_parquet(BytesIO(file.read())),
        "json": json.load,
    }
    bundle = {}
    try:
        with zipfile.ZipFile(path) as archive:
            for member in archive.namelist():
                name, _, suffix = member.rpartition(".")
                with archive.open(member) as file:
                    bundle[name] = readers[suffix](file)
    except (
        zipfile.BadZipFile,
        zlib.error,
        pa.ArrowException,
        KeyError,
        ValueError,
        RecursionError,
    ) as error:
        raise InputError(f"{Path(path).name} is not {what}, or it is damaged.") from error
    return bundle


def within(bundle: Bundle, prefix: str) -> Bundle:
    """The part whose names start with `prefix`, without it."""
    return {n.removeprefix(prefix): value for n, value in bundle.items() if n.startswith(prefix)}
