"""Finding the photo that a mark is about. `page.data.js` goes the same way."""

import hashlib
from collections.abc import Callable
from itertools import product

import pandas as pd

from tagvote.collection.names import name_key
from tagvote.collection.tags import as_text


def identities(photos: pd.DataFrame) -> pd.DataFrame:
    """`image`, `digest`, and `picture`, which stays when only a file's metadata changes."""
    if "picture" in photos or "sketch" not in photos:
        return photos.reindex(columns=["image", "digest", "picture"], fill_value="")
    pictures = [
        hashlib.sha256(b"%d %d " % (width, height) + sketch).hexdigest()[:16] if sketch else ""
        for width, height, sketch in photos[["width", "height", "sketch"]].to_numpy()
    ]
    return photos[["image", "digest"]].assign(picture=as_text(pictures).array)


def photo_rows(marks: pd.DataFrame, photos: pd.DataFrame) -> tuple[pd.Series, int]:
    """By content, else by picture, else by name if no picture tells against it. NaN if not found.

    Also how many were found by name although the file's content differs.
    """
    rows, photos = pd.Series(float("nan"), marks.index), identities(photos).reset_index(drop=True)

    def find(asked: pd.Series, content: str | None, spell: Callable[[str], str] | None) -> int:
        def keys(table: pd.DataFrame) -> pd.Series:
            if not spell:
                return table[content]
            return table["image"].map(spell) + ("\n" + table[content] if content else "")

        if (wanted := marks[asked & rows.isna()]).empty:
            return 0
        known = pd.Series(photos.index, pd.Index(keys(photos)))
        # Identical files are one photo, but two files with one picture need not be.
        known = known[~known.index.duplicated(False if content == "picture" else "first")]
        rows[wanted.index] = keys(wanted).map(known)
        return int(rows[wanted.index].notna().sum())

    # A file whose keywords were edited keeps its marks, though a copy still has its old bytes.
    of_copies = marks["digest"].map(photos.drop_duplicates("digest").set_index("digest")["picture"])
    marks = marks.assign(
        picture=marks["picture"].mask(marks["picture"] == "", of_copies.fillna(""))
    )
    for spells in ((str, name_key), (None,)):
        for content, spell in product(("digest", "picture"), spells):
            find(marks[content] != "", content, spell)
    unsure = (marks["picture"] == "") | (photos["picture"] == "").all()
    differs = unsure & (marks["digest"] != "") & (photos["digest"] != "").any()
    changed = sum(find(differs, None, spell) for spell in (str, name_key))
    for spell in (str, name_key):
        find(unsure, None, spell)
    return rows, changed
