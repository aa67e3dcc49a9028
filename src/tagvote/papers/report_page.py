"""The report of a collection: one page that needs no other file."""

import base64
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tagvote.collection.photos import Collection
from tagvote.io.files import read_json
from tagvote.io.pages import render

_MOST_SKIPPED = 200


def report_page(
    collection: Collection,
    provenance: dict[str, Any],
    catalogue: dict[str, dict[str, Any]],
    files: Sequence[str],
    left_out: dict[str, str],
) -> str:
    """`files` holds a PNG or a table's cells for each item of the `catalogue` not `left_out`."""
    items = [{"name": Path(p).stem, **catalogue[Path(p).stem], **_content(Path(p))} for p in files]
    settings = provenance["settings"]
    return render(
        Path(__file__).parent / "templates/report_page.html",
        about=collection.about,
        items=items,
        left_out={catalogue[name]["title"]: reason for name, reason in left_out.items()},
        skipped=collection.skipped.head(_MOST_SKIPPED).to_numpy(),
        provenance=provenance,
        settings=settings,
        settings_text={
            key: json.dumps(value, ensure_ascii=False) for key, value in settings.items()
        },
    )


def _content(path: Path) -> dict[str, Any]:
    if path.suffix == ".png":
        return {"png": base64.b64encode(path.read_bytes()).decode()}
    return read_json(path)
