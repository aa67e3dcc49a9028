"""The one list of edits that every writer takes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

import pandas as pd

from tagvote.collection.source import Source
from tagvote.collection.tags import normalize


class Action(StrEnum):
    REMOVE = "remove"
    ADD = "add"
    MOVE = "move"  # this photo belongs to another class
    RENAME = "rename"  # the word has a new name, or joins another, wherever it is


@dataclass(frozen=True)
class Edit:
    """One change to one photo. `old` is "" for an addition, and `new` for a removal.

    Both are spellings. `old` stands for every spelling of its tag, and a photo has at most one
    edit for it. No edit acts on the result of another.
    """

    action: Action
    old: str
    new: str
    by_person: bool = True  # or by a verdict


@dataclass(frozen=True)
class Edits:
    """`record` is what the run saw. `by_image` holds only the photos that change, in its order.

    `renames`, by the old tag, are about words: they also reach parents, lists of classes, and
    photos that the run never saw.
    """

    record: pd.DataFrame
    by_image: dict[str, list[Edit]]
    renames: dict[str, Edit]

    @property
    def source(self) -> Source:
        return Source(**self.record.attrs["source"])


def edited(spellings: Iterable[str], edits: Sequence[Edit]) -> list[str]:
    """A photo's tags afterwards. A new name takes the old one's place, and additions come last.

    An edit never repeats a tag that the photo has. Tags that no edit names stay as they are.
    """
    given = [(normalize(spelling), spelling) for spelling in spellings]
    changes = {normalize(edit.old): edit.new for edit in edits if edit.old}
    present = {tag for tag, _ in given if tag not in changes}
    after = []
    for tag, spelling in [*given, *(("", edit.new) for edit in edits if not edit.old)]:
        new = changes.get(tag, spelling)
        if tag and tag not in changes:
            after.append(spelling)
        elif new and normalize(new) not in present:
            present.add(normalize(new))
            after.append(new)
    return after
