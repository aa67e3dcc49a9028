"""`tagvote search`: the photos that carry some tags, the most trustworthy first."""

import difflib
import sys
from argparse import Namespace
from collections.abc import Sequence

import pandas as pd

from tagvote.cli.output_folder import OutputFolder
from tagvote.collection.tags import normalize, usual_spellings
from tagvote.errors import InputError

_SHOWN_IN_A_TERMINAL = 20


def main(arguments: Namespace) -> None:
    ranked = rank(OutputFolder(arguments.folder).record(), arguments.tags)
    shown = ranked.head(_SHOWN_IN_A_TERMINAL) if sys.stdout.isatty() else ranked
    shown.to_csv(sys.stdout, sep="\t", index=False, float_format="%.4f", lineterminator="\n")
    if more := len(ranked) - len(shown):
        print(f"... and {more:,} more. Send the output to a file or a pipe to get them all.")


def rank(record: pd.DataFrame, spellings: Sequence[str]) -> pd.DataFrame:
    """`image`, `score` and `tags`: by how many of the tags a photo has, their sum, then name."""
    tags = record[record["tag"] != ""]
    found = tags[tags["tag"].isin([normalize(spelling) for spelling in spellings])]
    for spelling in spellings:
        if not (found["tag"] == normalize(spelling)).any():
            raise InputError(f"No photo has the tag {spelling!r}. {_hint(tags, spelling)}")
    found = found[found["reason"] != "judged wrong"]
    photos = found.groupby("image", as_index=False).agg(
        matches=("tag", "size"), score=("score", "sum"), tags=("spelling", "|".join)
    )
    ordered = photos.sort_values(["matches", "score", "image"], ascending=[False, False, True])
    return ordered.drop(columns="matches").reset_index(drop=True)


def _hint(tags: pd.DataFrame, spelling: str) -> str:
    usual = usual_spellings(tags)
    close = difflib.get_close_matches(normalize(spelling), usual.index.tolist(), 3)
    if close:
        return f"Did you mean {' or '.join(map(repr, usual[close]))}?"
    frequent = tags.groupby("tag").size().nlargest(5).index
    return f"The most used are {', '.join(map(repr, usual[frequent]))}."
