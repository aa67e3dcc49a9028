"""Edits of photos whose labels are boxes. What is said of a whole photo changes no box."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from tagvote.collection.tags import normalize
from tagvote.edits.edit_list import Action, Edit
from tagvote.errors import InputError
from tagvote.formats.files import write_csv

IN_A_FOLDER = "boxes-to-review.csv"
_COLUMNS = ["image", "action", "tag", "new_tag", "decided_by", "boxes"]

Boxes = Mapping[tuple[str, str], Sequence[object]]  # (image, tag) -> what finds each of its boxes


def to_review(by_image: Mapping[str, Sequence[Edit]], boxes: Boxes) -> pd.DataFrame:
    """A row for each edit that a person must make in their labelling tool."""
    rows = []
    for image, own in by_image.items():
        for edit in own:
            found = boxes.get((image, normalize(edit.old or edit.new)), [])
            if edit.action != Action.RENAME and bool(found) == bool(edit.old):
                who, which = "person" if edit.by_person else "verdict", " ".join(map(str, found))
                rows.append((image, edit.action.value, edit.old, edit.new, who, which))
    return pd.DataFrame(rows, columns=_COLUMNS, dtype="str")


def list_beside(out: Path, review: pd.DataFrame) -> Path:
    """Where the list for an exported file goes. Asked before anything is written."""
    path = out.with_name(f"{out.stem}.{IN_A_FOLDER}")
    if len(review) and path.exists():
        raise InputError(f"{path} exists, and export overwrites nothing. Give --out a new name.")
    return path


def write_list(path: Path, review: pd.DataFrame, shown: Path | None = None) -> str:
    """Returns a sentence about it, or "" if there is nothing to list."""
    if review.empty:
        return ""
    write_csv(path, review)
    return (
        f"No box was deleted, added or moved to another class: {shown or path} lists the edits "
        f"({len(review):,}) to look at in your labelling tool."
    )
