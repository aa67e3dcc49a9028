"""What renames make of a numbered list of classes."""

from collections.abc import Mapping
from typing import TypeVar

from tagvote.collection.tags import normalize
from tagvote.edits.edit_list import Edit

Id = TypeVar("Id")


def after_renames(
    names: Mapping[Id, str], renamed: Mapping[str, Edit]
) -> tuple[dict[Id, str], dict[Id, Id]]:
    """The names of the classes that remain, and the class that each of the others joins."""
    old = {number: normalize(name) for number, name in names.items()}
    new = {n: renamed[old[n]].new if old[n] in renamed else name for n, name in names.items()}
    holders: dict[str, Id] = {}
    for number in sorted(names, key=lambda n: old[n] != normalize(new[n])):
        holders.setdefault(normalize(new[number]), number)
    into = {}
    for number in names:
        holder = holders[normalize(new[number])]
        if old[number] not in (old[holder], normalize(new[number])):
            into[number] = holder
    return {number: name for number, name in new.items() if number not in into}, into
