"""Tags as the engine sees them: normalised, numbered, and listed per photo."""

import hashlib
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

_SHARE_WITH_ONE_TAG = 0.9


def normalize(tag: str) -> str:
    """The form in which tags are compared: `Golden Gate Bridge` becomes `goldengatebridge`."""
    folded = unicodedata.normalize("NFKC", tag).casefold()
    return unicodedata.normalize("NFKC", "".join(folded.split()))


def tag_digest(tag: str) -> str:
    """Names a tag in a file that must hold none of a collection's text."""
    return hashlib.sha256(normalize(tag).encode()).hexdigest()[:12]


def as_text(values: Any) -> pd.Series:
    """Strings, numbered from 0, in the type that the installed pandas keeps them in."""
    if isinstance(values, pd.Series):
        values = values.array
    return pd.Series(values, dtype="str")


def normalize_all(spellings: pd.Series) -> pd.Series:
    codes, distinct = pd.factorize(spellings)
    tags = as_text([normalize(spelling) for spelling in distinct.tolist()])
    return tags.take(codes).set_axis(spellings.index)


def tag_table(rows: Sequence[int] | np.ndarray, spellings: Sequence[str]) -> pd.DataFrame:
    """The (photo, tag) pairs as `row`, `tag`, `spelling`, by row and then in the given order.

    Blank tags are dropped, and a tag repeated on a photo keeps its first spelling.
    """
    table = pd.DataFrame({"row": np.asarray(rows, dtype=np.int64), "spelling": as_text(spellings)})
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

    @classmethod
    def in_terms_of(cls, known: pd.Index, table: pd.DataFrame, photos: int) -> Self:
        """Other photos' tags, under the ids of the `known` words. New words come after those."""
        own = cls.from_table(table, photos)
        words = known.append(own.words.difference(known))
        return cls(own.starts, words.get_indexer(own.words).astype(np.int32)[own.ids], words)

    @classmethod
    def empty(cls, words: pd.Index, photos: int) -> Self:
        return cls(np.zeros(photos + 1, np.int64), np.empty(0, np.int32), words)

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

    def part(self, rows: range) -> Self:
        starts = self.starts[rows.start : rows.stop + 1]
        return type(self)(starts - starts[0], self.ids[self.pairs(rows)], self.words)

    def pairs(self, rows: range) -> slice:
        return slice(int(self.starts[rows.start]), int(self.starts[rows.stop]))


def owner_codes(owners: pd.Series) -> np.ndarray:
    """Number the owners. Photos of unknown owner share one, as they may not be independent."""
    return pd.factorize(owners.where(owners.notna(), ""))[0].astype(np.int32)


def are_classes(tags: TagIndex) -> bool:
    """Whether the photos have one label each, as in a training set."""
    sizes = np.diff(tags.starts)
    tagged, labels = np.count_nonzero(sizes), tags.ids[sizes[tags.rows] == 1]
    classes = len(np.unique(labels))
    return bool(len(labels) >= _SHARE_WITH_ONE_TAG * tagged and 2 <= classes <= tagged / 2)
