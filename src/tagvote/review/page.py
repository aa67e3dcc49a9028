"""The review page as files: its HTML, its data and its thumbnails."""

import hashlib
import json
import shutil
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any

from markupsafe import Markup

from tagvote.collection.boxes import LEAST_SIDE
from tagvote.collection.photos import are_boxes, are_private
from tagvote.collection.tags import are_classes
from tagvote.features.inspection import make_thumbnails
from tagvote.formats.files import write_text
from tagvote.formats.judgements import FORMAT
from tagvote.formats.pages import render
from tagvote.progress import step
from tagvote.review.page_data import REASONS, SCALE, PageContent, page_data
from tagvote.store.folder import OutputFolder
from tagvote.store.layout import PAGE, PAGE_FILES, PRIVATE_PAGE_FILES, THUMBNAILS
from tagvote.verdicts.deciding import Decision
from tagvote.verdicts.names import VERDICT_FOR, Reason, Verdict
from tagvote.verdicts.overview import Overview
from tagvote.verdicts.thresholds import CONFIDENCE, judgements_needed

_TEMPLATES = Path(__file__).parent / "templates"
# A screen shows photos from all over, so the files with their details are the smallest.
_PER_FILE = {"details": 50, "photos": 20_000}
_USUALLY_PER_FILE = 200_000
_EXPLANATIONS = {
    "low score": "The photo does not fit this tag.",
    "borderline score": "It may be wrong, but the evidence is too weak or mixed to remove it.",
    "good score": "The photo looks like others that carry this tag.",
    "fits the word": "The photo fits what this word means, better than nearly all without it.",
    "place": "A photo need not show where it was taken.",
    "name": "Pixels cannot refute the name of a person, a pet or a make.",
    "date": "Pixels cannot refute a year, month, day or season.",
    "event": "Pixels cannot refute an occasion, such as a wedding.",
    "camera or technique": "Pixels cannot refute how the photo was made.",
    "praise": "Pixels cannot refute an opinion or an award.",
    "rights": "Pixels cannot refute a copyright or licence.",
    "broader word": "It comes with a narrower tag of the photo, as a parent or a venue does.",
    "seen at a second look": "A vision-language model was asked, and sees it in the photo.",
    "protected": "It is protected from verdicts.",
    "not visual": "The pixels do not predict this tag well enough to judge it.",
    "too rare": "Too few photos carry this tag to learn what it looks like.",
    "one owner": "Only one owner uses this tag, so nobody can confirm it.",
    "featureless photo": "The photo has too little detail to compare.",
    "judged right": "It is marked right, which overrules the score.",
    "judged wrong": "It is marked wrong, which overrules the score.",
    "moved": "It is marked for another class, to which an export moves it.",
    "outlier": "It is unlike the rest of the set, and may belong to no class.",
    "too small": f"The box is under {LEAST_SIDE} pixels a side, which is too small to judge.",
    "judges disagree": "As many people judged it right as wrong.",
}
_NO_SET = {"boxes": 0, "leaks": 0}

Facts = dict[str, Any]


def write_page(
    folder: OutputFolder, content: PageContent, run: Facts, threads: int
) -> tuple[Facts, Facts]:
    """The page to send to others, and what the server needs for the owner's: `about` and `setup`.

    `run` gives the `name`, `feature`, `method` and `seed`, whether the tags are `in_photos`,
    whether accepting a class `moves` a photo, and the reader's `needs_label` and `fixed_classes`.
    """
    photos, own = content.collection.photos, folder.path / PRIVATE_PAGE_FILES
    private = are_private(photos)
    public = content.only(~private) if private.any() else content
    for files, some in ((folder.path / PAGE_FILES, photos[~private]), (own, photos[private])):
        make_thumbnails(some, files / THUMBNAILS, threads)
        # A photo that is deleted or private must not live on in a folder that gets shared.
        _keep_only(files.glob(f"{THUMBNAILS}/*/*.jpg"), set(some["digest"]))
    with step("Writing the page"):
        about, setup = _write_data(folder, folder.path / PAGE_FILES / "data", public, run)
        overview = Overview(public.collection.photos, public.collection.tags, public.decision)
        outcome = render_outcome(about, public.decision, overview if run["moves"] else None)
        write_text(folder.path / PAGE, render_page(about, setup, outcome))
        if not private.any():
            shutil.rmtree(own, ignore_errors=True)
            return about, setup
        return _write_data(folder, own / "data", content, run)


def render_page(about: Facts, setup: Facts, outcome: str, served: bool = False) -> str:
    setup = setup | {"format": FORMAT, "scale": SCALE, "reasons": REASONS, "verdicts": VERDICT_FOR}
    setup["explanations"] = _EXPLANATIONS
    shown = {"about": _NO_SET | about, "setup": setup, "outcome": Markup(outcome), "served": served}
    return render(_TEMPLATES / "page.html", **shown)


def render_outcome(about: Facts, decision: Decision, overview: Overview | None) -> str:
    reasons = decision.table["reason"].value_counts().to_dict()
    counts, loss = (
        decision.table["verdict"][decision.table["reason"] != Reason.MOVED].value_counts(),
        decision.thresholds.loss,
    )
    return render(
        _TEMPLATES / "outcome.html",
        about=_NO_SET | about,
        overview=overview,
        thresholds=decision.thresholds,
        lesson=decision.lesson,
        caveat=decision.caveat,
        confidence=CONFIDENCE,
        needed=judgements_needed(loss) if loss else 0,
        verdicts={verdict.value: counts.get(verdict, 0) for verdict in Verdict},
        reasons=reasons,
        unknown={name: n for name, n in reasons.items() if VERDICT_FOR[name] == Verdict.UNKNOWN},
        explanations=_EXPLANATIONS,
    )


def _write_data(
    folder: OutputFolder, place: Path, content: PageContent, run: Facts
) -> tuple[Facts, Facts]:
    collection, loss = content.collection, content.decision.thresholds.loss
    tables = page_data(content, run["seed"])
    layout = {name: _write_table(place, name, records) for name, records in tables.items()}
    _keep_only(place.glob("*.js"), {name for table in layout.values() for name in table["files"]})
    about = collection.about | {
        "run": run,
        "id": _short_hash(json.dumps(layout)),
        "suggestions": len(content.findings.suggestions),
        "leaks": layout["leaks"]["length"],
        "sample": layout["sample"]["length"],
    }
    first_id = _short_hash(json.dumps([layout[name] for name in ("photos", "words", "row")]))
    return about, {
        "collection": folder.collection_id(first_id),
        "name": run["name"],
        "run": about["id"],
        "needed": judgements_needed(loss) if loss else 0,
        "byChance": loss is None,
        "owners": bool(about["owners"]),
        "pixels": bool(about["side"]),
        "classes": are_classes(collection.index),
        "moves": run["moves"],
        "needsLabel": run["needs_label"],
        "fixedClasses": run["fixed_classes"],
        **(
            {"firstBox": int(boxes.argmax())}
            if (boxes := are_boxes(collection.photos)).any()
            else {}
        ),
        "inPhotos": run["in_photos"],
        "pRight": True,
        "tags": len(collection.tags),
        "tables": layout,
    }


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
