"""Tags as the engine sees them: normalised, numbered, and listed per photo."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd


def normalize(tag: str) -> str:
    """The form in which tags are compared: `Golden Gate Bridge` becomes `goldengatebridge`."""
    folded = unicodedata.normalize("NFKC", tag).casefold()
    return unicodedata.normalize("NFKC", "".join(folded.split()))


def normalize_all(spellings: pd.Series) -> pd.Series:
    codes, distinct = pd.factorize(spellings)
    tags = pd.array([normalize(spelling) for spelling in distinct.tolist()], dtype="str")
    return pd.Series(tags.take(codes), index=spellings.index)


def tag_table(rows: Sequence[int] | np.ndarray, spellings: Sequence[str]) -> pd.DataFrame:
    """The (photo, tag) pairs as `row`, `tag`, `spelling`, by row and then in the given order.

    Blank tags are dropped, and a tag repeated on a photo keeps its first spelling.
    """
    table = pd.DataFrame(
        {"row": np.asarray(rows, dtype=np.int64), "spelling": pd.array(spellings, dtype="str")}
    )
    table.insert(1, "tag", normalize_all(table["spelling"]))
    table = table[table["tag"] != ""].drop_duplicates(["row", "tag"])
    return table.sort_values("row", kind="stable", ignore_index=True)


def usual_spellings(table: pd.DataFrame) -> pd.Series:
    """Each tag's most frequent spelling, the first in sorted order on a tie."""
    counts = table.groupby(["tag", "spelling"]).size().sort_values(ascending=False, kind="stable")
    return counts.reset_index().drop_duplicates("tag").set_index("tag")["spelling"]


@dataclass(frozen=True)
class TagIndex:
    """Photo i carries the words `ids[starts[i]:starts[i + 1]]`.

    A position in `ids` is called a pair, and is also a row of the table it was made from.
    Words are sorted, so that a tie between words can go to the lower id.
    """

    starts: np.ndarray
    ids: np.ndarray
    words: pd.Index

    @classmethod
    def from_table(cls, table: pd.DataFrame, photos: int) -> Self:
        ids, words = pd.factorize(table["tag"], sort=True)
        starts = np.searchsorted(table["row"].to_numpy(), np.arange(photos + 1))
        return cls(starts, ids.astype(np.int32), words)

    @property
    def photos(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def rows(self) -> np.ndarray:
        """The photo of each pair."""
        return np.repeat(np.arange(self.photos), np.diff(self.starts))

    @cached_property
    def counts(self) -> np.ndarray:
        """The number of photos that carry each word."""
        return np.bincount(self.ids, minlength=len(self.words))

    def pairs(self, rows: range) -> slice:
        return slice(int(self.starts[rows.start]), int(self.starts[rows.stop]))


def owner_codes(owners: pd.Series) -> np.ndarray:
    """Number the owners. Photos of unknown owner share one, as they may not be independent."""
    return pd.factorize(owners.fillna(""))[0].astype(np.int32)
