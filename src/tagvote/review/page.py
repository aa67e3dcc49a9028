"""The page on which people look through the verdicts and mark tags, served or as a file."""

import hashlib
import json
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from tagvote.collection.marks import Answers, identities
from tagvote.collection.photos import Collection
from tagvote.formats.files import write_text
from tagvote.formats.judgements import FORMAT
from tagvote.formats.pages import render
from tagvote.review.findings import Findings
from tagvote.review.layout import COLLECTION_ID, THUMBNAILS
from tagvote.review.page_data import REASONS, SCALE, page_data
from tagvote.verdicts.names import VERDICT_FOR, Verdict
from tagvote.verdicts.thresholds import CONFIDENCE, Thresholds, judgements_needed
from tagvote.verdicts.vocabulary import are_classes

_TEMPLATES = Path(__file__).parent / "templates"
# A screen shows photos from all over, so the files with their details are the smallest.
_PER_FILE = {"details": 50, "photos": 20_000}
_USUALLY_PER_FILE = 200_000


def write_review_page(
    out: Path,
    collection: Collection,
    verdicts: pd.DataFrame,
    thresholds: Thresholds,
    findings: Findings,
    answers: Answers | None,
    run: dict[str, Any],
) -> dict[str, Any]:
    """Write `index.html` and `review/data`. Thumbnails are expected in `review/thumbnails`.

    `verdicts` has a row per row of `collection.tags`, and `run` gives the `name`, `feature`,
    `method` and `seed`. Returns what `render_outcome` needs, with the `id` of this very page.
    """
    folder, photos = Path(out, "review", "data"), identities(collection.photos)
    tables = page_data(collection, photos, verdicts, findings, answers, run["seed"])
    layout = {name: _write_table(folder, name, records) for name, records in tables.items()}
    about = collection.about | {
        "run": run,
        "id": _short_hash(json.dumps(layout)),
        "suggestions": len(findings.suggestions),
        "sample": layout["sample"]["length"],
    }
    outcome = _outcome(about, verdicts, thresholds)
    setup = {
        "collection": _collection_id(
            out, json.dumps([layout[n] for n in ("photos", "words", "row")])
        ),
        "name": run["name"],
        "run": about["id"],
        "format": FORMAT,
        "needed": outcome["needed"],
        "byChance": thresholds.loss is None,
        "owners": bool(about["owners"]),
        "pixels": bool(about["side"]),
        "classes": are_classes(collection.index),
        "tags": len(collection.tags),
        "scale": SCALE,
        "reasons": REASONS,
        "verdicts": VERDICT_FOR,
        "tables": layout,
    }
    write_text(out / "index.html", render(_TEMPLATES / "page.html", setup=setup, **outcome))
    _keep_only(folder.glob("*.js"), {name for table in layout.values() for name in table["files"]})
    # A photo that its owner has deleted must not live on in a folder that gets shared.
    _keep_only(Path(out, THUMBNAILS).glob("*/*.jpg"), set(collection.photos["digest"]))
    return about


def render_outcome(about: dict[str, Any], verdicts: pd.DataFrame, thresholds: Thresholds) -> str:
    return render(_TEMPLATES / "outcome.html", **_outcome(about, verdicts, thresholds))


def _outcome(
    about: dict[str, Any], verdicts: pd.DataFrame, thresholds: Thresholds
) -> dict[str, Any]:
    counts = verdicts["verdict"].value_counts()
    return {
        "about": about,
        "thresholds": thresholds,
        "confidence": CONFIDENCE,
        "needed": judgements_needed(thresholds.loss) if thresholds.loss else 0,
        "sample": about["sample"],
        "verdicts": {verdict.value: counts.get(verdict, 0) for verdict in Verdict},
        "reasons": verdicts["reason"].value_counts().to_dict(),
    }


def _collection_id(out: Path, content: str) -> str:
    """Under which a browser keeps marks. It is the first run's, so that it outlives any change."""
    if not (path := out / COLLECTION_ID).exists():
        write_text(path, _short_hash(content))
    return path.read_text()


def _short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _keep_only(files: Iterable[Path], stems: set[str]) -> None:
    for path in files:
        if path.stem not in stems:
            path.unlink()


def _write_table(folder: Path, name: str, records: Iterable[Any]) -> dict[str, Any]:
    """As scripts, which are all that a page may load from `file://`.

    Files are named by content, so that a page left open never mixes the data of two runs.
    """
    per_file = _PER_FILE.get(name, _USUALLY_PER_FILE)
    files, length, rest = [], 0, iter(records)
    while part := list(islice(rest, per_file)):
        length += len(part)
        text = json.dumps(part, separators=(",", ":"))
        files.append(f"{name}-{_short_hash(text)}")
        write_text(folder / f"{files[-1]}.js", f"receive({text});\n")
    return {"length": length, "perFile": per_file, "files": files}
