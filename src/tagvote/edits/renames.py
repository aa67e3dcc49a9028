"""What each word is called once the accepted merges and renames have all been made."""

from collections.abc import Container

import pandas as pd

from tagvote.collection.marks import Decisions, Topic
from tagvote.collection.tags import as_text, normalize
from tagvote.edits.edit_list import Action, Edit


class Renames:
    """They chain: with dogs to dog, and dog to hound, both become hound."""

    def __init__(self, decisions: Decisions, spared: Container[str] = ()) -> None:
        self._joins: dict[str, str] = {}  # a tag -> the spelling of another
        self._respelled: dict[str, str] = {}  # a tag -> another spelling of it
        marks = decisions.table[decisions.table["topic"] == Topic.RENAME]
        self._rejected = set(marks["spelling"][~marks["relevant"]])
        for tag, new in marks.loc[marks["relevant"], ["tag", "to"]].to_numpy():
            if normalize(new) == tag:
                self._respelled[tag] = new
            elif tag not in spared:
                self._join(tag, new)

    def final(self, spellings: pd.Series) -> pd.Series:
        codes, distinct = pd.factorize(spellings)
        return as_text([*map(self._final, distinct)]).take(codes).set_axis(spellings.index)

    def edits(self) -> dict[str, Edit]:
        """By the old tag."""
        tags = sorted(self._joins.keys() | self._respelled.keys())
        return {tag: Edit(Action.RENAME, tag, self._final_word(tag)) for tag in tags}

    def _final(self, spelling: str) -> str:
        if normalize(spelling) not in self._joins and spelling in self._rejected:
            return spelling
        return self._final_word(spelling)

    def _final_word(self, spelling: str) -> str:
        while (tag := normalize(spelling)) in self._joins:
            spelling = self._joins[tag]
        return self._respelled.get(tag, spelling)

    def _join(self, tag: str, new: str) -> None:
        """One that would close a circle is a change of mind: its target stays as it is."""
        step = target = normalize(new)
        while step != tag and step in self._joins:
            step = normalize(self._joins[step])
        if step == tag:
            del self._joins[target]
        self._joins[tag] = new
