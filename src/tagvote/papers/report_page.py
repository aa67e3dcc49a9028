"""The report of a collection: one page that needs no other file."""

import base64
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from markupsafe import Markup, escape

from tagvote.collection.photos import Collection
from tagvote.formats.pages import render
from tagvote.papers.outline import SECTIONS, VERDICTS, outline

_MOST_SKIPPED = 200


def report_page(
    collection: Collection,
    provenance: dict[str, Any],
    catalogue: dict[str, dict[str, Any]],
    shown: Sequence[str],
    figures: Sequence[str],
    left_out: dict[str, str],
) -> str:
    """`shown` has a file for each item of the `catalogue` not `left_out`, `figures` the PNGs."""
    settings = provenance["settings"]
    return render(
        Path(__file__).parent / "templates/report_page.html",
        **vars(outline(catalogue, shown, left_out)),
        pictures={Path(p).stem: base64.b64encode(Path(p).read_bytes()).decode() for p in figures},
        sections=SECTIONS,
        verdicts=VERDICTS,
        prose=_prose,
        about=collection.about,
        skipped=collection.skipped.head(_MOST_SKIPPED).to_numpy(),
        provenance=provenance,
        settings=settings,
        settings_text={
            key: json.dumps(value, ensure_ascii=False) for key, value in settings.items()
        },
    )


def _prose(text: str) -> Markup:
    """Escaped, with what stands in backticks set as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))
