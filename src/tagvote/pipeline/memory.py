"""What an output folder remembers between runs: `run.json`, in this version and the first."""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from tagvote.collection.source import Source
from tagvote.errors import InputError
from tagvote.features.registry import OWN_VECTORS
from tagvote.formats.files import read_json, write_json
from tagvote.pipeline.freshness import Snapshot
from tagvote.pipeline.options import Recipe
from tagvote.pipeline.relocation import Move, files_in
from tagvote.review.layout import RECORD

FORMAT = 2
NAME = "run.json"

Copies = dict[str, str]  # a user's judgements file -> our copy, relative to the work folder


@dataclass(frozen=True)
class Finished:
    recipe: Recipe
    judgements: Copies
    snapshot: Snapshot | None = None
    summary: str = ""


@dataclass(frozen=True)
class Memory:
    """The first four are of the last run that began, whether or not it ended."""

    feature: str = ""
    had_embeddings: bool = False
    photos: int = 0  # that have been described with that feature
    judgements: Copies = field(default_factory=dict)
    finished: Finished | None = None  # the run whose results the folder holds
    unfinished: Recipe | None = None  # a later one


def write_memory(work: Path, memory: Memory) -> None:
    write_json(work / NAME, {"format": FORMAT, "folder": str(work.parent), **asdict(memory)})


def read_memory(work: Path) -> Memory:
    path = work / NAME
    if not path.exists():
        return Memory()
    try:
        stored = read_json(path)
        if (version := int(stored.pop("format"))) <= FORMAT:
            if version == 1:
                return _from_version_1(work, stored)
            return _followed(work, stored.pop("folder", None), _from_json(stored))
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"{path} is damaged. Delete it, and run again with all options and judgements. "
            f"Copies of those are in {work / 'judgements'}."
        ) from error
    raise InputError(
        f"{work.parent} was written by a newer tagvote. Upgrade, or run into a new folder."
    )


def _from_json(stored: dict[str, Any]) -> Memory:
    if done := stored["finished"]:
        snapshot = done["snapshot"] and Snapshot(**done["snapshot"])
        parts = {"recipe": Recipe.from_json(done["recipe"]), "snapshot": snapshot}
        stored["finished"] = Finished(**done | parts)
    stored["unfinished"] = stored["unfinished"] and Recipe.from_json(stored["unfinished"])
    return Memory(**stored)


def _from_version_1(work: Path, stored: dict[str, Any]) -> Memory:
    """That version left a run's options in the settings that it wrote for Snakemake."""
    if not (work / "config.json").exists():
        return Memory(**stored)
    config = read_json(work / "config.json")
    given = config["collections"]["photos"]
    source = Source(
        given["reader"],
        given["source"],
        given["images"],
        given["embeddings"].get(OWN_VECTORS),
        given["owner"],
        given["columns"],
        given["tag_separator"],
    )
    finished = Finished(Recipe(source, **config["verdicts"]), stored["judgements"])
    return _followed(work, given.get("ignore"), Memory(**stored, finished=finished))


def _followed(work: Path, was: str | None, memory: Memory) -> Memory:
    """With the paths that hold now, if the output folder `was` elsewhere."""
    if not was or was == str(work.parent):
        return memory
    record = work.parent / RECORD
    photos = files_in(pd.read_parquet(record)) if record.is_file() else []
    move, done = Move(was, str(work.parent), photos), memory.finished

    def follow(judgements: Copies) -> Copies:
        return {move(file): copy for file, copy in judgements.items()}

    return replace(
        memory,
        judgements=follow(memory.judgements),
        finished=done
        and replace(done, recipe=move.recipe(done.recipe), judgements=follow(done.judgements)),
        unfinished=memory.unfinished and move.recipe(memory.unfinished),
    )
