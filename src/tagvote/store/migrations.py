"""Reading what earlier releases stored. Each function gives today's form of it."""

import json
import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tagvote.collection.marks import Answers
from tagvote.collection.source import Source
from tagvote.errors import InputError
from tagvote.formats.bundles import read_bundle
from tagvote.formats.files import read_json
from tagvote.formats.judgements import parse_answers, with_defaults
from tagvote.formats.photo_files import WORK_FOLDER
from tagvote.store.layout import HISTORY, PAGE, PAGE_FILES
from tagvote.store.results import Results
from tagvote.verdicts.deciding import Evidence
from tagvote.verdicts.names import BY_PEOPLE, Goal, Reason

RECORD = f"{WORK_FOLDER}/results/photos/record.parquet"
_GROUNDS = f"{WORK_FOLDER}/grounds.zip"
_OBSOLETE = (".snakemake", "logs", "snakemake.log", "config.json", "results", "grounds.zip")


def results_from_record(folder: Path) -> Results:
    """Of releases 0.1 and 0.2. The verdicts stay as they were until the next run, but for marks."""
    try:
        record = pd.read_parquet(folder / RECORD)
    except ValueError as error:
        raise InputError(f"{folder / RECORD} is damaged. Delete it and run again.") from error
    stated, source = record.attrs, Source(**record.attrs["source"])
    record.attrs = {}
    photos = record.drop_duplicates("row")[["image", "digest", "archive", "path"]].assign(
        picture=""
    )
    photos, tags = photos.reset_index(drop=True), record[record["tag"] != ""].reset_index(drop=True)
    about, goal, page = {"branches": json.loads(stated.get("branches", "[]"))}, Goal(), {}
    judged = tags[tags["reason"].isin([Reason.JUDGED_RIGHT, Reason.JUDGED_WRONG])]
    answers = _as_answers(judged, judged["reason"] == Reason.JUDGED_RIGHT)
    if "id" in stated and (folder / _GROUNDS).exists():
        grounds = read_bundle(folder / _GROUNDS, "what a run's verdicts rest on")
        if grounds["about"]["about"]["id"] == stated["id"]:
            about, goal = grounds["about"]["about"], Goal(**grounds["about"]["goal"])
            photos["picture"], answers = grounds["photos"]["picture"].array, grounds["answers"]
            page = _page_setup(folder)
    if source.embeddings and Path(source.embeddings).is_file():
        is_older = Path(source.embeddings).stat().st_mtime <= (folder / RECORD).stat().st_mtime
        if is_older and about.get("listed", len(photos)) == len(photos):
            photos = photos.assign(vector_row=photos.index, vector="")
    chances, proposed = (_page_column(folder, page, n, len(tags)) for n in ("chance", "proposed"))
    pairs = tags[["score"]].assign(
        word=pd.factorize(tags["tag"], sort=True)[0],
        chance=np.where(chances < 0, np.nan, chances / page.get("scale", 1)),
        reason=tags["reason"].mask(tags["reason"].isin(BY_PEOPLE), Reason.BORDERLINE_SCORE.value),
        weight=1.0,
        review_from=np.inf,
        proposed=proposed,
        **dict.fromkeys(["refutable", "judgeable", "removable"], False),
    )
    was = stated.get("folder") or (source.ignore if (folder / HISTORY).exists() else "")
    judgements = None if answers is None else Answers(answers, "")
    tags = tags[["row", "tag", "spelling", "verdict"]]
    return Results(source, photos, tags, Evidence(pairs), goal, judgements, about, page, was or "")


def history_from_version_1(work: Path, stored: dict[str, Any]) -> dict[str, Any]:
    """It left a run's options in the settings that it wrote for Snakemake."""
    if not (work / "config.json").exists():
        return stored | {"finished": None, "unfinished": None}
    config = read_json(work / "config.json")
    given = config["collections"]["photos"]
    source = {
        name: given[name] for name in ("reader", "images", "owner", "columns", "tag_separator")
    }
    source |= {"path": given["source"], "embeddings": given["embeddings"].get("embeddings")}
    finished = {
        "recipe": {"source": source, "method": "auto", **config["verdicts"]},
        "judgements": stored["judgements"],
    }
    return stored | {"finished": finished, "unfinished": None, "folder": given.get("ignore")}


def history_from_version_2(stored: dict[str, Any]) -> dict[str, Any]:
    if done := stored["finished"]:
        stored["finished"] = {"settings": done["recipe"], "judgements": done["judgements"]}
    for settings in filter(None, [done and done["recipe"], stored["unfinished"]]):
        settings["method"] = {"auto-assign": "auto"}.get(settings["method"], settings["method"])
    return stored


def remove_obsolete(work: Path) -> None:
    """Once a run has replaced it."""
    for path in filter(Path.exists, (work / name for name in _OBSOLETE)):
        (shutil.rmtree if path.is_dir() else Path.unlink)(path)


def _as_answers(tags: pd.DataFrame, right: Iterable[bool]) -> pd.DataFrame | None:
    rows = tags[["image", "digest"]].assign(tag=tags["spelling"], sample="browsed")
    rows = with_defaults(rows.assign(relevant=np.where(list(right), "1", "0")).astype("str"))
    return parse_answers(rows, str, "the last run") if len(rows) else None


def _page_setup(folder: Path) -> dict[str, Any]:
    with suppress(OSError):
        if found := re.search(r"const SETUP = (.*);\n", (folder / PAGE).read_text("utf-8")):
            return json.loads(found[1])
    return {}


def _page_column(folder: Path, page: dict[str, Any], name: str, tags: int) -> np.ndarray:
    with suppress(OSError, KeyError):
        files = (folder / PAGE_FILES / f"data/{file}.js" for file in page["tables"][name]["files"])
        parts = [json.loads(file.read_text()[len("receive(") : -len(");\n")]) for file in files]
        return np.concatenate(parts)[:tags]
    return np.full(tags, -1)
