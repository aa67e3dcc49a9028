"""Which tags an export removes: what people and verdicts reject, less what is protected."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from tqdm import tqdm

from tagvote.collection.tags import normalize
from tagvote.errors import InputError
from tagvote.formats.metadata.keywords import people_in
from tagvote.formats.tabular.reading import read_text
from tagvote.progress import listener
from tagvote.review.layout import PROTECTED
from tagvote.verdicts.names import Reason, Verdict
from tagvote.words.irrefutable import DATE, RIGHTS
from tagvote.words.protection import matching

# True or not, none of these can be seen in the pixels.
_PROTECTED = {"a date": DATE, "a statement of rights": RIGHTS}


def choose_removals(
    tags: pd.DataFrame,
    apply_verdicts: bool,
    protect: Sequence[str],
    kept_list: Sequence[str] = (),
) -> pd.DataFrame:
    """A record with `removed`, `protected` (why a rejected tag stays, or "") and `listed`.

    The `kept_list` shields tags from verdicts, and `protect` (what is `listed`) from marks too.
    """
    by_people = tags["reason"] == Reason.JUDGED_WRONG
    by_verdict = (tags["verdict"] == Verdict.REMOVE) & ~by_people & apply_verdicts
    protected = pd.Series("", tags.index)
    if by_verdict.any():
        protected[by_verdict & tags["tag"].isin(_people(tags))] = "a person's name"
        for why, pattern in _PROTECTED.items():
            fitting = list(filter(pattern.search, tags.loc[by_verdict, "spelling"].unique()))
            protected[by_verdict & tags["spelling"].isin(fitting)] = why
    words, listed = tags["tag"].unique().tolist(), set()
    branches = json.loads(tags.attrs.get("branches", "[]"))
    protected[by_verdict & tags["tag"].isin(matching(words, kept_list, branches))] = (
        f"listed in {PROTECTED}"
    )
    for given in protect:
        if not (matched := matching(words, _lines(given), branches)):
            listener().notice(f"--protect {given!r} matches no tag.")
        listed |= matched
    protected[(by_people | by_verdict) & tags["tag"].isin(listed)] = "listed with --protect"
    removed = (by_people | by_verdict) & (protected == "")
    return tags.assign(removed=removed, protected=protected, listed=tags["tag"].isin(listed))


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
        names |= people_in(path)
    return set(map(normalize, names))


def _lines(given: str) -> list[str]:
    is_file = os.path.isfile(given)  # noqa: PTH113 (a Path raises on a very long tag)
    return read_text(Path(given)).splitlines() if is_file else [given]
