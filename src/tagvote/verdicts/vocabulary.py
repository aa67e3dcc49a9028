"""What verdicts need to know of a collection's words, apart from any pixels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tagvote.collection.tags import TagIndex
from tagvote.words.irrefutable import kinds_of, may_be_names
from tagvote.words.kind import Kind
from tagvote.words.lexicon import look_up
from tagvote.words.plain import plain
from tagvote.words.protection import matching

_SHARE_WITH_ONE_TAG = 0.9


@dataclass(frozen=True)
class Vocabulary:
    """spellings: each word's usual one. None if the tags are numbers, which say nothing.
    branches: the levels of hierarchical keywords.
    protected: the lines of the owner's list.
    """

    spellings: pd.Series | None = None
    branches: Sequence[Sequence[str]] = ()
    protected: Sequence[str] = ()

    def describe(self, words: pd.Index, classes: bool) -> pd.DataFrame:
        """Each word's `kind` or "", its `own_kind` without the owner's list, if it is `common` in
        English, and if it `may_be_name`.
        """
        if self.spellings is None:
            nothing = pd.Series([""] * len(words), dtype=object)
            table = pd.DataFrame({"own_kind": nothing, "common": False, "may_be_name": False})
            return table.assign(kind=nothing)
        spellings = self.spellings.reindex(words).tolist()
        kinds = pd.Series(kinds_of(spellings, classes, self.branches), dtype=object)
        common = look_up(map(plain, spellings))["common"].to_numpy(bool)
        doubts = False if classes else may_be_names(spellings, common)
        table = pd.DataFrame(
            {"tag": words, "own_kind": kinds, "common": common, "may_be_name": doubts}
        )
        return with_protection(table, self.protected, self.branches).drop(columns="tag")


def with_protection(
    words: pd.DataFrame, lines: Sequence[str], branches: Sequence[Sequence[str]]
) -> pd.DataFrame:
    """`kind`, from `own_kind` and the lines of the owner's list."""
    listed = words["tag"].isin(matching(words["tag"].tolist(), lines, branches))
    return words.assign(kind=words["own_kind"].astype(object).mask(listed, Kind.PROTECTED.value))


def are_classes(tags: TagIndex) -> bool:
    """Whether the photos have one label each, as in a training set."""
    sizes = np.diff(tags.starts)
    tagged = np.count_nonzero(sizes)
    return bool(
        (sizes == 1).sum() >= _SHARE_WITH_ONE_TAG * tagged and 2 <= len(tags.words) <= tagged / 2
    )
