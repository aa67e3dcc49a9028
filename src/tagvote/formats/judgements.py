"""Judgements files, as the review page saves them or as people type them."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from tagvote.collection.marks import ON_WORDS, UNNAMED, Answers, Topic
from tagvote.collection.tags import normalize_all
from tagvote.errors import InputError
from tagvote.formats.files import StrPath
from tagvote.formats.tabular.reading import (
    NO,
    SUM_NAMES,
    YES,
    parse_flags,
    place,
    read_text_columns,
)

FORMAT = 2
REQUIRED = ("image", "tag", "relevant")
_ADDED_IN_2 = dict.fromkeys(["topic", "to", "picture", "judge_id", "time"], "")
# Each with its value where there is no such column.
OPTIONAL = {"judge": "", "digest": "", "sample": "blind", "format": "", **_ADDED_IN_2}
TIME = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z"


def read_answers(paths: Sequence[StrPath]) -> Answers | None:
    """Each file is one judge's, unless it names its judges. None if there are no files."""
    if not paths:
        return None
    parts = [
        parse_answers(read_rows(path), partial(place, path), str(Path(path).resolve())).assign(
            file=path
        )
        for path in dict.fromkeys(map(str, paths))
    ]
    return Answers(pd.concat(parts, ignore_index=True), ", ".join(Path(p).name for p in paths))


def read_rows(path: StrPath) -> pd.DataFrame:
    """Every column of the format, as text."""
    return with_defaults(read_text_columns(path, REQUIRED, list(OPTIONAL)))


def with_defaults(rows: pd.DataFrame) -> pd.DataFrame:
    absent = {name: value for name, value in OPTIONAL.items() if name not in rows}
    if not absent.keys() & {"judge", "digest", "sample", "format"} and "judge_id" in absent:
        # The first page saved all of a browser's marks each time, so such files are one judge's.
        rows = rows.assign(judge=rows["judge"].replace("", UNNAMED))
    rows = rows.assign(**absent)[[*REQUIRED, *OPTIONAL]]
    if not (pd.to_numeric(rows["format"][rows["tag"] != ""], errors="coerce") >= 2).any():
        return rows.assign(**_ADDED_IN_2)  # until then these were free for people's own notes
    return rows


def answered(rows: pd.DataFrame) -> pd.Series:
    """A blank answer with a time takes an earlier one back."""
    return (rows["relevant"] != "") | (rows["time"] != "")


def parse_answers(rows: pd.DataFrame, where: Callable[[object], str], judge: str) -> pd.DataFrame:
    """The rows that hold an answer, for `Answers`. `where` names a row for a message."""
    rows = rows[~_sums(rows)]
    judged, sample = answered(rows), rows["sample"].str.lower()
    topic = rows["topic"].str.lower().replace("", Topic.TAG.value)
    version = pd.to_numeric(rows["format"].replace("", str(FORMAT)), errors="coerce")
    newer = (version > FORMAT) & (version > FORMAT).all()  # one program wrote the whole file
    nameless = (rows["image"] == "") & (rows["digest"] == "") & ~topic.isin(ON_WORDS)
    faults = {
        f"its format is newer than version {FORMAT}; upgrade tagvote to read it": newer,
        f"format should be 1 or {FORMAT}": ~version.isin([1, FORMAT]),
        "the tag is missing": judged & (rows["tag"] == ""),
        "the image is missing": judged & nameless,
        "sample should be 'blind' or 'browsed'": judged & ~sample.isin(["blind", "browsed", ""]),
        f"topic should be one of {', '.join(Topic)}": judged & ~topic.isin(list(Topic)),
        "`to` lacks the new name": (topic == Topic.RENAME)
        & (rows["relevant"] != "")
        & (rows["to"] == ""),
        "time should be blank, or as the page wrote it": ~rows["time"].str.fullmatch(f"({TIME})?"),
    }
    for fault, at in faults.items():
        if at.any():
            raise InputError(f"{where(at.idxmax())}: {fault}.")
    ids = rows["judge_id"]
    if len(given := ids[ids != ""].unique()) == 1:  # rows typed into a saved file are its judge's
        ids = ids.mask(rows["judge"] == "", given[0])
    return rows.assign(
        spelling=rows["tag"],
        tag=normalize_all(rows["tag"]),
        topic=topic,
        relevant=parse_flags(where, rows["relevant"]),
        withdrawn=rows["relevant"] == "",
        judge=rows["judge"].mask((rows["judge"] == "") & (ids == ""), judge),
        judge_id=ids,
        digest=rows["digest"].str.lower(),
        blind=sample == "blind",
        from_file=True,
    )[judged].drop(columns=["sample", "format"])


def _sums(rows: pd.DataFrame) -> pd.Series:
    """The rows that a spreadsheet user adds: no tag, or a count of tags, and a name like Total."""
    names = rows["image"].str.fullmatch(SUM_NAMES, case=False)
    figures = rows["relevant"].str.fullmatch(r"[\d.,]+ ?%?|=.*")
    no_flag = figures & ~rows["relevant"].isin(YES + NO)
    nameless = (rows[["image", "digest", "topic"]] == "").all(axis=1)
    in_tag = nameless & rows["tag"].str.fullmatch(SUM_NAMES, case=False)
    untagged = rows["tag"] == ""
    counted = rows["tag"].str.fullmatch(r"\d+") & no_flag
    return in_tag | (names & (untagged | counted)) | (nameless & untagged & no_flag)
