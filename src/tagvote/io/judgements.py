"""Judgements files, as the review page saves them or as people type them."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from tagvote.collection.judgements import Answers
from tagvote.collection.tags import normalize_all
from tagvote.errors import InputError
from tagvote.io.files import StrPath
from tagvote.io.tables import NO, SUM_NAMES, YES, parse_flags, place, read_text_columns

FORMAT = 1
REQUIRED = ("image", "tag", "relevant")
OPTIONAL = {"judge": "", "digest": "", "sample": "blind", "format": ""}  # if there is no column


def read_answers(paths: Sequence[StrPath]) -> Answers | None:
    """Each file is one judge's, unless it names its judges. None if there are no files."""
    if not paths:
        return None
    parts = [
        parse_answers(read_rows(path), partial(place, path), str(Path(path).resolve()))
        for path in dict.fromkeys(map(str, paths))
    ]
    return Answers(pd.concat(parts, ignore_index=True), ", ".join(Path(p).name for p in paths))


def read_rows(path: StrPath) -> pd.DataFrame:
    """Every column of the format, as text."""
    return with_defaults(read_text_columns(path, REQUIRED, list(OPTIONAL)))


def with_defaults(rows: pd.DataFrame) -> pd.DataFrame:
    absent = {name: value for name, value in OPTIONAL.items() if name not in rows}
    return rows.assign(**absent)[[*REQUIRED, *OPTIONAL]]


def parse_answers(rows: pd.DataFrame, where: Callable[[object], str], judge: str) -> pd.DataFrame:
    """The rows that hold an answer, for `Answers`. `where` names a row for a message."""
    rows = rows[~_sums(rows)]
    judged, sample = rows["relevant"] != "", rows["sample"].str.lower()
    version = pd.to_numeric(rows["format"].replace("", str(FORMAT)), errors="coerce")
    newer = (version > FORMAT) & (version > FORMAT).all()  # one program wrote the whole file
    faults = {
        f"its format is newer than version {FORMAT}; upgrade tagvote to read it": newer,
        f"format should be {FORMAT}": version != FORMAT,
        "sample should be 'blind' or 'browsed'": judged & ~sample.isin(["blind", "browsed", ""]),
        "the tag is missing": judged & (rows["tag"] == ""),
        "the image is missing": judged & (rows["image"] == "") & (rows["digest"] == ""),
    }
    for fault, at in faults.items():
        if at.any():
            raise InputError(f"{where(at.idxmax())}: {fault}.")
    return rows.assign(
        tag=normalize_all(rows["tag"]),
        relevant=parse_flags(where, rows["relevant"]),
        judge=rows["judge"].replace("", judge),
        digest=rows["digest"].str.lower(),
        blind=sample == "blind",
    )[judged]


def _sums(rows: pd.DataFrame) -> pd.Series:
    """The rows that a spreadsheet user adds: no tag, or a count of tags, and a name like Total."""
    names = rows["image"].str.fullmatch(SUM_NAMES, case=False)
    figures = rows["relevant"].str.fullmatch(r"[\d.,]+ ?%?|=.*")
    no_flag = figures & ~rows["relevant"].isin(YES + NO)
    nameless = (rows["image"] == "") & (rows["digest"] == "")
    in_tag = nameless & rows["tag"].str.fullmatch(SUM_NAMES, case=False)
    untagged = rows["tag"] == ""
    counted = rows["tag"].str.fullmatch(r"\d+") & no_flag
    return in_tag | (names & (untagged | counted)) | (nameless & untagged & no_flag)
