"""Changes to a photo's tags, as every writer takes them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TypeVar

from tagvote.collection.tags import normalize

Id = TypeVar("Id")
Levels = tuple[str, ...]
# A photo's words, each with the levels above it. A word that is a parent is there too, with PARENT
# after it, so that renames reach it.
Tags = dict[str, Levels]
PARENT = "|"


class Action(StrEnum):
    REMOVE = "remove"
    ADD = "add"
    MOVE = "move"  # this photo belongs to another class
    RENAME = "rename"  # the word has a new name, or joins another, wherever it is
    LEAVE_OUT = "leave out"  # the photo, from its set. No Edit has this


class Asker(StrEnum):
    MARK = "mark"
    FILE = "file"  # judgements that were given to one command alone
    VERDICT = "verdict"


@dataclass(frozen=True)
class Edit:
    """One change to one photo. `old` is "" for an addition, and `new` for a removal.

    Both are spellings. `old` stands for every spelling of its tag, and a photo has at most one
    edit for it. No edit acts on the result of another.
    """

    action: Action
    old: str
    new: str
    by: Asker = Asker.MARK
    parents: Levels | None = None  # of `new` in the hierarchy; None is its usual place
    cause: str = ""  # the tag that was found wrong

    @property
    def origin(self) -> str:
        """The owner's tag that it is about, or the suggested one."""
        return normalize(self.old or self.cause)


@dataclass(frozen=True)
class Written:
    """What `apply` last made of a photo.

    Say it `had` dog and street, street became road and then avenue, and dog was removed but put
    back by the owner. Then the one edit is street to avenue, road is `former`, and dog `overruled`.
    """

    had: Tags = field(default_factory=dict)  # as the owner had them
    edits: Sequence[Edit] = ()
    time: str = ""  # of the latest mark behind those
    overruled: Mapping[str, str] = field(default_factory=dict)  # a tag's marks up to a time
    former: Sequence[tuple[str, str]] = ()  # a word that an earlier apply wrote, and for which tag


@dataclass(frozen=True)
class SetEdits:
    """For a table or a training set. `renames`, by the old tag, also reach lists of classes."""

    by_image: Mapping[str, Sequence[Edit]]
    renames: Mapping[str, str]
    dropped: frozenset[str] = frozenset()  # the photos that leave the set

    def below(self, prefix: str) -> "SetEdits":
        own = {i.removeprefix(prefix): e for i, e in self.by_image.items() if i.startswith(prefix)}
        dropped = (image.removeprefix(prefix) for image in self.dropped if image.startswith(prefix))
        return SetEdits(own, self.renames, frozenset(dropped))


def edited(spellings: Iterable[str], edits: Sequence[Edit]) -> list[str]:
    """A photo's tags afterwards. A new name takes the old one's place, and additions come last.

    An edit never repeats a tag that the photo has. Tags that no edit names stay as they are.
    """
    kept, added = edited_in_place(list(spellings), edits)
    return [*filter(None, kept), *added]


def edited_in_place(spellings: Sequence[str], edits: Sequence[Edit]) -> tuple[list[str], list[str]]:
    """What becomes of each spelling ("" if it goes), and the additions."""
    changes = {normalize(edit.old): edit.new for edit in edits if edit.old}
    present = {"", *map(normalize, spellings)} - changes.keys()

    def unless_present(new: str) -> str:
        is_new = normalize(new) not in present
        present.add(normalize(new))
        return new * is_new

    kept = [
        unless_present(changes[tag]) if (tag := normalize(each)) in changes else each
        for each in spellings
    ]
    return kept, list(filter(None, (unless_present(edit.new) for edit in edits if not edit.old)))


def after_renames(
    names: Mapping[Id, str], renames: Mapping[str, str]
) -> tuple[dict[Id, str], dict[Id, Id]]:
    """For a numbered list of classes: those that remain, and which each of the others joins."""
    old = {number: normalize(name) for number, name in names.items()}
    new = {number: renames.get(old[number], name) for number, name in names.items()}
    holders: dict[str, Id] = {}
    for number in sorted(names, key=lambda n: old[n] != normalize(new[n])):
        holders.setdefault(normalize(new[number]), number)
    into = {}
    for number in names:
        holder = holders[normalize(new[number])]
        if old[number] not in (old[holder], normalize(new[number])):
            into[number] = holder
    return {number: name for number, name in new.items() if number not in into}, into
