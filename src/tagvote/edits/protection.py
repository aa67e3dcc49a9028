"""Which verdicts an export applies, and which tags nothing may remove."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from tqdm import tqdm

from tagvote.collection.photos import are_boxes
from tagvote.collection.tags import normalize
from tagvote.errors import InputError
from tagvote.formats.metadata.keywords import people_in
from tagvote.formats.tabular.reading import read_text
from tagvote.progress import listener
from tagvote.store.results import Results
from tagvote.verdicts.deciding import Decision
from tagvote.verdicts.names import BY_PEOPLE, Verdict
from tagvote.words.irrefutable import DATE, RIGHTS
from tagvote.words.protection import matching

# True or not, none of these can be seen in the pixels.
_UNSEEN = {"a date": DATE, "a statement of rights": RIGHTS}


@dataclass(frozen=True)
class Removals:
    by_verdict: list[tuple[int, str]]  # rows and tags
    spared: set[str]  # from marks too
    protected: pd.DataFrame  # the rejected tags that stay: `row`, `spelling` and `why`
    unapplied: int  # verdicts of `remove`


def choose_removals(
    results: Results, decision: Decision, apply_verdicts: bool, protect: Sequence[str]
) -> Removals:
    spared = set()
    for given in protect:
        is_file = os.path.isfile(given)  # noqa: PTH113 (a Path raises on a very long tag)
        lines = read_text(Path(given)).splitlines() if is_file else [given]
        if not (matched := matching(results.words, lines, results.branches)):
            listener().notice(f"--protect {given!r} matches no tag.")
        spared |= matched
    tags = results.tags.assign(why="")[decision.table["verdict"] == Verdict.REMOVE]
    by_verdict = ~decision.table["reason"][tags.index].isin(BY_PEOPLE)
    applied = by_verdict & apply_verdicts & ~are_boxes(results.photos)[tags["row"]]
    if applied.any():
        tags.loc[applied & tags["tag"].isin(_people(results.photos)), "why"] = "a person's name"
        for why, pattern in _UNSEEN.items():
            fitting = list(filter(pattern.search, tags["spelling"].unique()))
            tags.loc[applied & tags["spelling"].isin(fitting), "why"] = why
    tags.loc[(applied | ~by_verdict) & tags["tag"].isin(spared), "why"] = "listed with --protect"
    going = tags[applied & (tags["why"] == "")]
    pairs = list(zip(going["row"].tolist(), going["tag"].tolist(), strict=True))
    return Removals(pairs, spared, tags[tags["why"] != ""], int((by_verdict & ~applied).sum()))


def _people(photos: pd.DataFrame) -> set[str]:
    """A name that any photo's metadata gives to a person is a name on every photo."""
    paths = photos.loc[(photos["archive"] == "") & (photos["path"] != ""), "path"]
    names: set[str] = set()
    for path in tqdm(list(map(Path, paths)), "Looking for names", leave=False, disable=None):
        if not path.is_file():
            raise InputError(
                f"{path} has moved since the run, so the names in it cannot be protected. "
                "Run `tagvote update` first."
            )
        names |= people_in(path)
    return set(map(normalize, names))
