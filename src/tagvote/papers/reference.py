"""Copying a collection's photo-free results to the folder that is kept in git."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tagvote.io.files import atomic, write_text
from tagvote.papers.results import stamp


def copy_reference(
    folder: Path,
    files: Sequence[str],
    about: dict[str, Any],
    catalogue: dict[str, dict[str, Any]],
    left_out: dict[str, str],
) -> None:
    """PNG, CSV and JSON files are copied, and the Markdown tables are joined into a README."""
    shutil.rmtree(folder, ignore_errors=True)
    sections = {}
    for path in map(Path, files):
        if path.suffix in (".png", ".csv", ".json"):
            with atomic(folder / path.name) as partial:
                shutil.copyfile(path, partial)
        if path.suffix in (".png", ".md"):
            item = catalogue[path.stem]
            body = f"![{item['title']}]({path.name})\n"
            if path.suffix == ".md":
                body = path.read_text(encoding="utf-8").split("\n\n", 1)[1]
            sections[path.stem] = f"## {item['title']}\n\n{item['caption']}\n\n{body}"
    ordered = sorted(sections, key=lambda name: catalogue[name]["section"] != "summary")
    missing = "".join(f"- {catalogue[name]['title']}. {why}\n" for name, why in left_out.items())
    parts = [
        f"# {stamp(folder.name, about)}\n",
        "Written by `snakemake reference`. `provenance.json` holds the settings, versions and "
        "input checksums. Figures that show photos are not kept here.\n",
        *(sections[name] for name in ordered),
        *([f"## Left out\n\n{missing}"] if missing else []),
    ]
    write_text(folder / "README.md", "\n".join(parts))
