"""What verdicts need to know of a collection's words, apart from any pixels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from tagvote.methods.folksonomy import Folksonomy
from tagvote.words.irrefutable import kinds_of, may_be_names
from tagvote.words.kind import Kind
from tagvote.words.lexicon import in_english, look_up
from tagvote.words.plain import plain

PLAIN_FIT = 0.055  # SigLIP 2's usual cosine for a right tag
_ABSTRACT, _ABSTRACT_SPREAD = 0.5, 0.08  # halfway from things to notions


@dataclass(frozen=True)
class Vocabulary:
    """spellings: each word's usual one. None if the tags are numbers, which say nothing.
    branches: the levels of hierarchical keywords.
    """

    spellings: pd.Series | None = None
    branches: Sequence[Sequence[str]] = ()

    def describe(self, words: pd.Index, classes: bool) -> pd.DataFrame:
        """Each word's `kind` or "", if it is `common` in English, if it `may_be_name`, and its
        text in `english` if the dictionary has all of its parts.
        """
        if self.spellings is None:
            nothing = pd.Series([""] * len(words), dtype=object)
            return pd.DataFrame({"kind": nothing, "english": nothing}).assign(
                common=False, may_be_name=False
            )
        spellings = self.spellings.reindex(words).tolist()
        kinds = pd.Series(kinds_of(spellings, classes, self.branches), dtype=object)
        common = look_up(map(plain, spellings))["common"].to_numpy(bool)
        doubts = False if classes else may_be_names(spellings, common)
        return pd.DataFrame(
            {
                "kind": kinds,
                "english": in_english(spellings),
                "common": common,
                "may_be_name": doubts,
            }
        )


def concreteness(abstractness: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Each word's prior chance of naming what photos show. It is even without its `abstractness`,
    and at best even for a word that is not `known` to the dictionary.
    """
    chances = special.expit(np.nan_to_num((_ABSTRACT - abstractness) / _ABSTRACT_SPREAD))
    return chances.clip(0.02, np.where(known, 0.98, 0.5))


def things_among_names(folksonomy: Folksonomy, words: pd.DataFrame) -> np.ndarray:
    """The listed names whose photos mostly show what the word means, as with `rose` and `robin`."""
    tags, meanings = folksonomy.tags, folksonomy.meanings
    assert meanings
    named = (words["kind"] == Kind.NAME) & (words["common"] | (words["photos"] > 1))
    pairs = np.flatnonzero(named.to_numpy()[tags.ids])
    fits = meanings.of_pairs(folksonomy.points, tags.rows[pairs], tags.ids[pairs])
    usual = pd.Series(fits).groupby(tags.ids[pairs]).median()
    return usual.index[usual >= PLAIN_FIT].to_numpy()
