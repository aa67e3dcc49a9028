"""People's judgements of tags, matched to a collection's photos and combined by majority."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from tagvote.collection.photo_files import name_key
from tagvote.collection.tabular import parse_flags, place, read_text_columns
from tagvote.collection.tags import normalize_all
from tagvote.errors import InputError

FORMAT = 1


def read_judgements(paths: Sequence[str], photos: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """`row`, `tag`, `relevant`, `blind` and `contested` per judged pair, sorted, and notices.

    A tag is relevant if a strict majority of its judges says so, and contested on a tie.
    """
    if not paths:
        types = {"row": "int64", "tag": "str", "relevant": bool, "blind": bool, "contested": bool}
        return pd.DataFrame(columns=list(types)).astype(types), []
    votes = pd.concat(map(_read_file, dict.fromkeys(map(str, paths))), ignore_index=True)
    names = ", ".join(Path(path).name for path in paths)
    if votes.empty:
        raise InputError(f"{names}: nothing is judged. Fill in the column 'relevant' with 1 or 0.")
    votes["row"] = _photo_rows(votes, photos)
    lost = votes["image"][votes["row"].isna()]
    if len(lost) == len(votes):
        raise InputError(
            f"{names}: no judgement matches a photo. The first names {lost.iloc[0]!r}, but photos "
            f"have names like {photos['image'].iloc[0]!r}. Check that it is for this collection."
        )
    votes = votes.dropna(subset="row").astype({"row": "int64"})
    votes["blind"] = votes.groupby(["row", "tag"])["blind"].transform("any")
    latest = votes.drop_duplicates(["row", "tag", "judge"], keep="last")
    pairs = latest.groupby(["row", "tag"], as_index=False).agg(
        relevant=("relevant", "mean"), blind=("blind", "any")
    )
    pairs = pairs.assign(relevant=pairs["relevant"] > 0.5, contested=pairs["relevant"] == 0.5)
    notices = []
    if len(lost):
        notices.append(
            f"{len(lost):,} of {len(lost) + len(votes):,} judgements matched no photo and were "
            f"left out; the first names {lost.iloc[0]!r}."
        )
    if ties := int(pairs["contested"].sum()):
        notices.append(f"The judges are tied on {ties:,} of {len(pairs):,} tags.")
    return pairs, notices


def _read_file(path: str) -> pd.DataFrame:
    rows = read_text_columns(
        path, ["image", "tag", "relevant"], ["judge", "digest", "sample", "format"]
    )
    defaults = {"judge": "", "digest": "", "sample": "blind", "format": ""}
    rows = rows.assign(**{name: value for name, value in defaults.items() if name not in rows})
    judged, sample = rows["relevant"] != "", rows["sample"].str.lower()
    version = pd.to_numeric(rows["format"].replace("", str(FORMAT)), errors="coerce")
    faults = {
        f"its format is newer than version {FORMAT}; upgrade tagvote to read it": version > FORMAT,
        f"format should be {FORMAT}": version != FORMAT,
        "sample should be 'blind' or 'browsed'": judged & ~sample.isin(["blind", "browsed", ""]),
        "the tag is missing": judged & (rows["tag"] == ""),
        "the image is missing": judged & (rows["image"] == "") & (rows["digest"] == ""),
    }
    for fault, at in faults.items():
        if at.any():
            raise InputError(f"{place(path, at.idxmax())}: {fault}.")
    return rows.assign(
        tag=normalize_all(rows["tag"]),
        relevant=parse_flags(path, rows["relevant"]),
        judge=rows["judge"].replace("", str(Path(path).resolve())),
        digest=rows["digest"].str.lower(),
        blind=sample == "blind",
    )[judged]


def _photo_rows(votes: pd.DataFrame, photos: pd.DataFrame) -> pd.Series:
    """By name and content, else by content (it was renamed), else by name (it was edited)."""
    rows = pd.Series(float("nan"), index=votes.index)
    keys = (
        lambda table: table["image"] + "\n" + table["digest"],
        lambda table: table["image"].map(name_key) + "\n" + table["digest"],
        lambda table: table["digest"],
        lambda table: table["image"],
        lambda table: table["image"].map(name_key),
    )
    for key in keys:
        if rows.isna().any():
            known = pd.Series(range(len(photos)), index=pd.Index(key(photos)))
            known = known[~known.index.duplicated() & (known.index != "")]
            rows = rows.fillna(key(votes).map(known))
    return rows
