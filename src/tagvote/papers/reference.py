"""Copying a collection's photo-free results to the folder that is kept in git."""

import re
import shutil
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from tagvote.formats.files import atomic, write_text
from tagvote.papers.outline import SECTIONS, VERDICTS, Outline, outline
from tagvote.papers.results import stamp


def copy_reference(
    folder: Path,
    files: Sequence[str],
    shown: Sequence[str],
    about: dict[str, Any],
    catalogue: dict[str, dict[str, Any]],
    left_out: dict[str, str],
) -> None:
    """PNG, CSV and JSON files are copied, and the Markdown tables are joined into a README."""
    shutil.rmtree(folder, ignore_errors=True)
    bodies = {}
    for path in map(Path, files):
        if path.suffix in (".png", ".csv", ".json"):
            with atomic(folder / path.name) as partial:
                shutil.copyfile(path, partial)
        if path.suffix == ".md":
            bodies[path.stem] = path.read_text(encoding="utf-8").split("\n\n", 1)[1].strip()
    report = outline(catalogue, shown, left_out)
    parts = [f"# {stamp(folder.name, about)}", *_opening(report)]
    for section, items in groupby(report.items, lambda item: item["section"]):
        parts.append(f"## {SECTIONS[section]}")
        for item in items:
            figure = "\n\n".join([f"![{item['title']}]({item['name']}.png)", *item["notes"]])
            body = bodies.get(item["name"], figure)
            parts += [f"### {item['title']}", item["caption"], _terms(item["terms"]), body]
    if report.left_out:
        lines = (f"- {'; '.join(titles)}. {why}" for why, titles in report.left_out.items())
        parts += ["## Left out", "\n".join(lines)]
    parts.append(
        "Written by `snakemake reference`. `provenance.json` holds the settings, versions and "
        "input checksums. Figures that show photos are not kept here."
    )
    write_text(folder / "README.md", "\n\n".join(filter(None, parts)) + "\n")


def _opening(report: Outline) -> Iterator[str]:
    overview, titles = report.overview, {item["name"]: item["title"] for item in report.items}
    yield from (" ".join(sentences) for sentences in overview["papers"].values())
    yield from ("## The papers' claims", VERDICTS, _terms(overview["terms"]))
    columns = len(overview["features"])
    lines = [["Paper", "Claim", *overview["features"]], ["---"] * (columns + 2)]
    for claim in overview["claims"]:
        text = claim["text"]
        if title := titles.get(claim["evidence"]):
            anchor = re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-")
            text = f"[{text}](#{anchor})"
        verdicts = [*claim["verdicts"], *[""] * columns][:columns]
        lines.append([claim["paper"], f"{text}. {claim['remark']}".strip(), *verdicts])
    yield "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _terms(terms: dict[str, str]) -> str:
    return " ".join(f"**{name}**: {meaning}." for name, meaning in terms.items())
