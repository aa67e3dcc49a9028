"""Which of the auto method's suggestions are worth a person's time."""

import numpy as np
import pandas as pd

from tagvote.collection.tags import TagIndex
from tagvote.verdicts.evidence import reasons_unknown

MOST_PER_PHOTO = 5

# People give few of the tags that fit, so a modest chance of being given already means much.
_LEAST_CHANCE = 0.15
_LEAST_CHANCE_IF_NOT_VISUAL = 0.5
_LEAST_LIFT = 2  # a word that is on most photos would otherwise be offered for all the rest


def worth_showing(found: pd.DataFrame, words: pd.DataFrame, tags: TagIndex) -> pd.DataFrame:
    """The rows of `found` whose `score`, a chance, stands well above their word's usual one."""
    # A rare word has a chance only where its meaning fits.
    by_meaning = words["auc"].isna() & (words["common"] | (words["owners"] > 1))
    visual = (reasons_unknown(words) == "") | by_meaning
    rates = tags.counts / np.count_nonzero(np.diff(tags.starts))
    least = np.maximum(
        np.where(visual, _LEAST_CHANCE, _LEAST_CHANCE_IF_NOT_VISUAL),
        np.minimum(_LEAST_LIFT * rates, (1 + rates) / 2),
    )
    least[words["auc"].isna() & ~by_meaning] = np.inf
    least[(words["kind"] != "") | words["parent"]] = np.inf  # pixels cannot tell them
    shown = found[found["score"] >= least[tags.words.get_indexer(pd.Index(found["tag"]))]]
    shown = shown.groupby("row").head(MOST_PER_PHOTO)
    return shown.assign(score=shown["score"].clip(upper=1)).reset_index(drop=True)
