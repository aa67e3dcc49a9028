"""Which tags an export removes: what people and verdicts reject, less what is protected."""

import os
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

import pandas as pd
from tqdm import tqdm

from tagvote.cli import xmp
from tagvote.collection.judgements import read_judgements
from tagvote.collection.keywords import embedded_xmp, sidecar_of
from tagvote.collection.tabular import read_text
from tagvote.collection.tags import normalize
from tagvote.errors import InputError

# True or not, none of these can be seen in the pixels.
_PROTECTED = {
    "a date": re.compile(
        r"(?<!\d)(1[89]|20)\d\d(\d{4})?(?!\d)|^\d\d?[./-]\d\d?[./-]\d\d$|^'?\d0'?s$", re.IGNORECASE
    ),
    "a statement of rights": re.compile(
        r"©|\(c\)|copyright|rights\W*(reserved|managed)|creative\W*commons|public\W*domain"
        r"|royalty\W*free|\bcc\W*(by|0)|\brights$|\blicen[cs]ed?\b(?!\W*plate)",
        re.IGNORECASE,
    ),
}


def choose_removals(
    record: pd.DataFrame, judgements: Sequence[Path], apply_verdicts: bool, protect: Sequence[str]
) -> tuple[pd.DataFrame, list[str]]:
    """The record with `removed` and `protected` (why a rejected tag stays, or ""), and notices."""
    tags, notices = _overruled(record, judgements)
    by_people = tags["reason"] == "judged wrong"
    by_verdict = (tags["verdict"] == "remove") & ~by_people & apply_verdicts
    protected = pd.Series("", tags.index)
    if by_verdict.any():
        protected[by_verdict & tags["tag"].isin(_people(tags))] = "a person's name"
        for why, pattern in _PROTECTED.items():
            fitting = list(filter(pattern.search, tags.loc[by_verdict, "spelling"].unique()))
            protected[by_verdict & tags["spelling"].isin(fitting)] = why
    words, listed = tags["tag"].unique().tolist(), set()
    for given in protect:
        if not (matched := _matching(words, given)):
            notices.append(f"--protect {given!r} matches no tag.")
        listed |= matched
    protected[(by_people | by_verdict) & tags["tag"].isin(listed)] = "listed with --protect"
    removed = (by_people | by_verdict) & (protected == "")
    return tags.assign(removed=removed, protected=protected), [f"Note: {n}" for n in notices]


def _overruled(record: pd.DataFrame, judgements: Sequence[Path]) -> tuple[pd.DataFrame, list[str]]:
    photos = record.drop_duplicates("row").reset_index(drop=True)
    judged, notices = read_judgements(list(map(str, judgements)), photos)
    matched = record[["row", "tag"]].reset_index(names="place").merge(judged, on=["row", "tag"])
    if len(matched) < len(judged):
        notices.append(f"{len(judged) - len(matched):,} judged tags are not on their photos.")
    wrong = ~matched["relevant"] & ~matched["contested"]
    tags = record.copy()
    tags.loc[matched["place"][wrong], ["verdict", "reason"]] = "remove", "judged wrong"
    tags.loc[matched["place"][~wrong], ["verdict", "reason"]] = "keep", "not judged wrong"
    return tags, notices


def _people(tags: pd.DataFrame) -> set[str]:
    """A name that any photo's metadata gives to a person is a name on every photo."""
    paths = tags.loc[(tags["archive"] == "") & (tags["path"] != ""), "path"].unique()
    names: set[str] = set()
    for path in tqdm(list(map(Path, paths)), "Looking for names", leave=False, disable=None):
        if not path.is_file():
            raise InputError(
                f"{path} has moved since the run, so the names in it cannot be protected. "
                "Run tagvote again."
            )
        sidecar = sidecar_of(path)
        for packet in (embedded_xmp(path), sidecar and sidecar.read_bytes()):
            names.update(xmp.people(xmp.parse(packet)) if packet else ())
    return set(map(normalize, names))


def _matching(words: list[str], given: str) -> set[str]:
    is_file = os.path.isfile(given)  # noqa: PTH113 (a Path raises on a very long tag)
    patterns = set(map(normalize, read_text(Path(given)).splitlines() if is_file else [given]))
    wild = [pattern for pattern in patterns if re.search(r"[*?\[]", pattern)]
    return {w for w in words if w and (w in patterns or any(fnmatchcase(w, p) for p in wild))}
