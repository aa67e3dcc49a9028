"""What verdicts need to know of a collection's words, apart from any pixels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tagvote.collection.tags import TagIndex
from tagvote.words.irrefutable import kinds_of, may_be_names
from tagvote.words.lexicon import look_up
from tagvote.words.plain import plain

_SHARE_WITH_ONE_TAG = 0.9


@dataclass(frozen=True)
class Vocabulary:
    """spellings: each word's usual one. None if the tags are numbers, which say nothing.
    branches: the levels of hierarchical keywords.
    """

    spellings: pd.Series | None = None
    branches: Sequence[Sequence[str]] = ()

    def describe(self, words: pd.Index, classes: bool) -> pd.DataFrame:
        """Each word's `kind` or "", if it is `common` in English, and if it `may_be_name`."""
        if self.spellings is None:
            nothing = pd.Series([""] * len(words), dtype=object)
            return pd.DataFrame({"kind": nothing, "common": False, "may_be_name": False})
        spellings = self.spellings.reindex(words).tolist()
        kinds = pd.Series(kinds_of(spellings, classes, self.branches), dtype=object)
        common = look_up(map(plain, spellings))["common"].to_numpy(bool)
        doubts = False if classes else may_be_names(spellings, common)
        return pd.DataFrame({"kind": kinds, "common": common, "may_be_name": doubts})


def are_classes(tags: TagIndex) -> bool:
    """Whether the photos have one label each, as in a training set."""
    sizes = np.diff(tags.starts)
    tagged = np.count_nonzero(sizes)
    return bool(
        (sizes == 1).sum() >= _SHARE_WITH_ONE_TAG * tagged and 2 <= len(tags.words) <= tagged / 2
    )
