"""The offline page on which people look through the verdicts and judge tags."""

import hashlib
import json
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from tagvote.collection.photos import Collection
from tagvote.io.files import write_text
from tagvote.io.judgements import FORMAT
from tagvote.io.pages import render
from tagvote.review.layout import THUMBNAILS
from tagvote.review.page_data import page_data
from tagvote.verdicts.names import USUAL_LOSS, Verdict
from tagvote.verdicts.thresholds import CONFIDENCE, judgements_needed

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
    tables = page_data(
        collection, verdicts, suggestions, pairs, run["seed"], thresholds["loss"] is None
    )
    layout = {name: _write_table(folder, name, records) for name, records in tables.items()}
    needed = judgements_needed(thresholds["loss"] or USUAL_LOSS)
    page = render(
        Path(__file__).parent / "templates/page.html",
        about=collection.about,
        run=run,
        thresholds=thresholds,
        confidence=CONFIDENCE,
        needed=needed,
        verdicts=verdicts["verdict"]
        .value_counts()
        .reindex([v.value for v in Verdict], fill_value=0)
        .to_dict(),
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
    _keep_only(Path(out, THUMBNAILS).glob("*/*.jpg"), set(collection.photos["digest"]))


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
