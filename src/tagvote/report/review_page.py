"""The offline page on which people look through the verdicts and judge tags."""

import hashlib
import json
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from tagvote.collection.judgements import FORMAT
from tagvote.collection.model import Collection
from tagvote.files import write_text
from tagvote.relevance.verdicts import CONFIDENCE, VERDICTS, judgements_needed
from tagvote.report.pages import render
from tagvote.report.review_tables import review_tables
from tagvote.report.review_thumbnails import make_thumbnails

__all__ = ["make_thumbnails", "write_review_page"]

# A screen reads one stretch of a list, but photos from all over, so their files are the smallest.
_PHOTOS_PER_FILE = 50
_RECORDS_PER_FILE = 10_000


def write_review_page(
    out: Path,
    collection: Collection,
    verdicts: pd.DataFrame,
    thresholds: dict[str, Any],
    suggestions: pd.DataFrame,
    pairs: pd.DataFrame,
    run: dict[str, Any],
) -> None:
    """Write `index.html` and `review/data`. Thumbnails are expected in `review/thumbnails`.

    `verdicts` has a row per row of `collection.tags`, `suggestions` has `row`, `tag` and `score`,
    `pairs` is as mined, and `run` gives the `name`, `feature`, `method` and `seed`.
    """
    folder = Path(out, "review", "data")
    tables = review_tables(collection, verdicts, suggestions, pairs, run["seed"])
    layout = {name: _write_table(folder, name, records) for name, records in tables.items()}
    needed = judgements_needed(thresholds["loss"])
    page = render(
        "review_page.html",
        about=collection.about,
        run=run,
        thresholds=thresholds,
        confidence=CONFIDENCE,
        needed=needed,
        verdicts=verdicts["verdict"].value_counts().reindex(VERDICTS, fill_value=0).to_dict(),
        reasons=verdicts["reason"].value_counts().to_dict(),
        suggestions=len(suggestions),
        setup={
            "collection": run["name"],
            "format": FORMAT,
            "needed": needed,
            "owners": bool(collection.about["owners"]),
            "tables": layout,
        },
    )
    write_text(Path(out, "index.html"), page)
    _keep_only(folder.glob("*.js"), {name for table in layout.values() for name in table["files"]})
    # A photo that its owner has deleted must not live on in a folder that gets shared.
    _keep_only(Path(out, "review", "thumbnails").glob("*/*.jpg"), set(collection.photos["digest"]))


def _keep_only(files: Iterable[Path], stems: set[str]) -> None:
    for path in files:
        if path.stem not in stems:
            path.unlink()


def _write_table(folder: Path, name: str, records: Iterable[Any]) -> dict[str, Any]:
    """As scripts, which are all that a page may load from `file://`.

    Files are named by content, so that a page left open never mixes the data of two runs.
    """
    per_file = _PHOTOS_PER_FILE if name == "photos" else _RECORDS_PER_FILE
    files, length, rest = [], 0, iter(records)
    while part := list(islice(rest, per_file)):
        length += len(part)
        text = json.dumps(part, separators=(",", ":"))
        files.append(f"{name}-{hashlib.sha256(text.encode()).hexdigest()[:16]}")
        write_text(folder / f"{files[-1]}.js", f"receive({text});\n")
    return {"length": length, "perFile": per_file, "files": files}
