"""A collection's report: as one page that needs no other file, and as Markdown to keep in git."""

import base64
import hashlib
import json
import platform
import re
import shutil
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib import metadata
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from markupsafe import Markup, escape

from tagvote.collection.photos import Collection
from tagvote.formats.files import atomic, read_json, write_text
from tagvote.formats.pages import render
from tagvote.papers.catalogue import ITEMS
from tagvote.papers.results import item_checksum, stamp
from tagvote.parallel import blocks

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
_MOST_SKIPPED = 200
_PACKAGES = (
    *("tagvote", "snakemake", "numpy", "scipy", "pandas", "pyarrow", "numba", "pillow"),
    *("opencv-python-headless", "scikit-image", "matplotlib", "seaborn"),
    *("torch", "transformers", "faiss-cpu"),
)


@dataclass(frozen=True)
class Contents:
    """An item has the fields of its `Item` and of its file, and `name`, `path` and `terms`."""

    overview: dict[str, Any]
    items: list[dict[str, Any]]
    left_out: dict[str, list[str]]  # titles, by reason


def contents(shown: Sequence[str], left_out: dict[str, str]) -> Contents:
    """`shown` has what `make_item` wrote for the report, of each item that is not `left_out`."""
    files = {Path(path).stem: read_json(path) | {"path": path} for path in shown}
    items = [{"name": n, **vars(item), **files[n]} for n, item in ITEMS.items() if n in files]
    items.sort(key=lambda item: list(SECTIONS).index(item["section"]))
    undefined = tomllib.loads(Path(__file__).with_name("report_terms.toml").read_text("utf-8"))

    def new_terms(*texts: str) -> dict[str, str]:
        text = " ".join(texts)
        found = [term for term, (sign, _) in undefined.items() if re.search(sign, text, re.I)]
        return {term: undefined.pop(term)[1] for term in found}

    overview = files["claims"]["overview"]
    texts = [claim["text"] for claim in overview["claims"]]
    overview["terms"] = new_terms("feature", *overview["features"], *texts)
    for item in items:
        cells = [cell for row in item.get("cells", ()) for cell in row]
        in_panels = "truth potential" if {"concepts", "truth"} & {*item["requires"]} else ""
        item["terms"] = new_terms(item["title"], item["caption"], *cells, *item["notes"], in_panels)
    by_reason: dict[str, list[str]] = {}
    for name, reason in left_out.items():
        by_reason.setdefault(reason, []).append(ITEMS[name].title)
    return Contents(overview, items, by_reason)


def report_page(
    report: Contents, collection: Collection, provenance: dict[str, Any], figures: Sequence[str]
) -> str:
    settings = provenance["settings"]
    # Nothing tells whether a file that could not be read is private, and its name is its title.
    named = 0 if "private" in collection.photos else _MOST_SKIPPED
    pictures = {Path(path).stem: path for path in figures}
    return render(
        Path(__file__).parent / "templates/report_page.html",
        **vars(report),
        pictures={n: base64.b64encode(Path(p).read_bytes()).decode() for n, p in pictures.items()},
        checksum=lambda item: item_checksum(item["path"], pictures.get(item["name"])),
        sections=SECTIONS,
        verdicts=VERDICTS,
        prose=_prose,
        about=collection.about,
        skipped=collection.skipped.head(named).to_numpy(),
        provenance=provenance,
        settings=settings,
        settings_text={key: json.dumps(of, ensure_ascii=False) for key, of in settings.items()},
    )


def _prose(text: str) -> Markup:
    """Escaped, with what stands in backticks set as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def copy_reference(
    report: Contents, about: dict[str, Any], files: Sequence[str], folder: Path
) -> None:
    """Markdown tables are joined into a README, and the other files are copied."""
    shutil.rmtree(folder, ignore_errors=True)
    bodies = {}
    for path in map(Path, files):
        if path.suffix == ".md":
            bodies[path.stem] = path.read_text(encoding="utf-8").split("\n\n", 1)[1].strip()
        else:
            with atomic(folder / path.name) as partial:
                shutil.copyfile(path, partial)
    whole = "[A short paper](../README.md) sums up the results on all collections."
    parts = [f"# {stamp(folder.name, about)}", whole, *_opening(report)]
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


def _opening(report: Contents) -> Iterator[str]:
    overview, titles = report.overview, {item["name"]: item["title"] for item in report.items}
    for name, paper in overview["papers"].items():
        yield "{authors}, *{title}*. {idea}".format(**paper)
        leading = (claim["headline"] for claim in overview["claims"] if claim["paper"] == name)
        line = "- {text}: **{verdict}**. {figure}"
        yield "\n".join(line.format(**headline) for headline in leading if headline)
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


def provenance(
    collection: Collection,
    settings: dict[str, Any],
    inputs: Sequence[str],
    features: Sequence[str],
    recalls: Sequence[str],
) -> dict[str, Any]:
    checksums = {Path(path).name: _checksum(path) for path in inputs if Path(path).is_file()}
    if collection.about["side"]:
        digests = "".join(collection.photos["digest"]).encode()
        checksums["the photos' own checksums, joined"] = hashlib.sha256(digests).hexdigest()
    # The first on the path is the one in use: under conda, the launcher's packages follow.
    found = reversed(list(metadata.distributions()))
    installed = {package.name.lower(): package.version for package in found}
    return {
        "collection": {key: value for key, value in collection.about.items() if key != "branches"},
        "settings": settings,
        "versions": {"python": platform.python_version()}
        | {name: installed[name] for name in _PACKAGES if name in installed},
        "sha256": checksums,
        "zero_vectors": {Path(path).stem: _zero_rows(path) for path in features},
        "approximate_search": [read_json(path) for path in recalls],
    }


def _checksum(path: str) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _zero_rows(path: str) -> int:
    vectors = np.load(path, mmap_mode="r")
    parts = (vectors[block.start : block.stop] for block in blocks(len(vectors), 65536))
    return sum(int((~part.any(axis=1)).sum()) for part in parts)
