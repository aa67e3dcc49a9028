"""What a report says and in which order, whether it becomes a page or Markdown."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tagvote.formats.files import read_json
from tagvote.papers.terms import Glossary

SECTIONS = {
    "lee": "Lee: visually weighted neighbour voting",
    "kennedy": "Kennedy: reliable tags",
    "survey": "The survey's three tasks",
    "auto": "The auto method",
    "summary": "The claims in figures",
}
VERDICTS = (
    "A claim holds if its whole 95% interval lies on the claimed side. It is opposite if the "
    "interval lies on the other side, and otherwise inconclusive. A claim about a feature must "
    "also beat the same test on shuffled vectors, where each photo has another's: if it does not, "
    "it fails control, and a lead that chance could give one of so many claims is inconclusive."
)


@dataclass(frozen=True)
class Outline:
    """An item has its catalogue's keys, `name`, `notes`, `terms`, and a table its `cells`."""

    overview: dict[str, Any]
    items: list[dict[str, Any]]
    left_out: dict[str, list[str]]  # titles, by reason


def outline(
    catalogue: dict[str, dict[str, Any]], shown: Sequence[str], left_out: dict[str, str]
) -> Outline:
    items = [{"name": Path(p).stem, **catalogue[Path(p).stem], **read_json(p)} for p in shown]
    items.sort(key=lambda item: list(SECTIONS).index(item["section"]))
    glossary, [overview] = Glossary(), [item["overview"] for item in items if "overview" in item]
    texts = [claim["text"] for claim in overview["claims"]]
    overview["terms"] = glossary.new_in("feature", *overview["features"], *texts)
    for item in items:
        cells = [cell for row in item.get("cells", ()) for cell in row]
        in_panels = ["truth potential"] * (
            "concepts" in item["requires"] or "truth" in item["requires"]
        )
        item["terms"] = glossary.new_in(
            item["title"], item["caption"], *cells, *item["notes"], *in_panels
        )
    by_reason: dict[str, list[str]] = {}
    for name, reason in left_out.items():
        by_reason.setdefault(reason, []).append(catalogue[name]["title"])
    return Outline(overview, items, by_reason)
