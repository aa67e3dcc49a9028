"""Each photo's tags as they should be: the owner's own, under the marks and any verdicts."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from tagvote.collection.edits import PARENT, Action, Asker, Edit, Written
from tagvote.collection.marks import NO_PHOTO, Marks, Topic
from tagvote.collection.tags import normalize
from tagvote.errors import InputError
from tagvote.formats.metadata.fields import unjoined


class _Mark(NamedTuple):
    turn: int
    tag: str
    spelling: str
    topic: str
    relevant: bool
    contested: bool
    to: str
    time: str
    lasting: bool

    @property
    def by(self) -> Asker:
        return Asker.MARK if self.lasting else Asker.FILE

    @property
    def is_wrong(self) -> bool:
        return self.topic == Topic.TAG and not self.relevant and not self.contested


class Renames:
    """They chain: with dogs to dog, and dog to hound, both become hound.

    Among keywords that have a hierarchy, a new name such as `Animals|Fox` gives a place too.
    """

    def __init__(self, marks: Iterable[_Mark], spared: Container[str], has_hierarchy: bool) -> None:
        self._has_hierarchy = has_hierarchy
        self.marks: dict[str, _Mark] = {}  # the last on each tag
        self._joins: dict[str, _Mark] = {}  # to another tag
        self._respelled: dict[str, _Mark] = {}
        self._rejected: set[str] = set()
        for mark in marks:
            self.marks[mark.tag] = mark
            if not mark.relevant:
                self._rejected.add(mark.spelling)
            elif self._target(mark) == mark.tag:
                self._respelled[mark.tag] = mark
            elif mark.tag not in spared:
                self._join(mark)

    def names(self) -> dict[str, str]:
        """By the old tag."""
        tags = sorted(self._joins.keys() | self._respelled.keys())
        return {tag: self.followed(Edit(Action.RENAME, tag, tag), True).new for tag in tags}

    def followed(self, edit: Edit, every_spelling: bool = False) -> Edit:
        """With the name that its result has in the end."""
        ending = PARENT * (self._has_hierarchy and edit.old.endswith(PARENT))
        edit = self._named(edit, edit.new.removesuffix(ending))
        is_kept = not every_spelling and edit.new in self._rejected
        while mark := self._joins.get(normalize(edit.new)):
            edit, is_kept = self._named(replace(edit, parents=None), mark.to, mark), False
        if not is_kept and (mark := self._respelled.get(normalize(edit.new))):
            edit = self._named(edit, mark.to, mark)
        return replace(edit, new=edit.new + ending)

    def _named(self, edit: Edit, name: str, mark: _Mark | None = None) -> Edit:
        levels = [level.strip() for level in name.split("|")] if self._has_hierarchy else [name]
        *parents, new = list(filter(None, levels)) or [""]
        if self._has_hierarchy and mark and unjoined([name]) != [name]:
            raise InputError(
                f"The new name {name!r} would be read back as several keywords. Give "
                f"{mark.spelling!r} one without that separator."
            )
        by = mark.by if mark and edit.action == Action.RENAME else edit.by
        return replace(edit, new=new, parents=tuple(parents) or edit.parents, by=by)

    def _target(self, mark: _Mark) -> str:
        return normalize(self._named(Edit(Action.RENAME, "", ""), mark.to).new)

    def _join(self, mark: _Mark) -> None:
        """One that would close a circle is a change of mind: its target stays as it is."""
        step = target = self._target(mark)
        while step != mark.tag and step in self._joins:
            step = self._target(self._joins[step])
        if step == mark.tag:
            del self._joins[target]
        self._joins[mark.tag] = mark


class Wishes:
    """`removals` are the rows and tags whose verdict is to be applied. No `spared` tag may go.

    Where photos `have_classes`, to accept another class moves a photo there.
    """

    def __init__(
        self,
        marks: Marks,
        removals: Iterable[tuple[int, str]],
        spared: Container[str],
        has_hierarchy: bool,
        have_classes: bool = False,
    ) -> None:
        self._has_hierarchy, self._have_classes = has_hierarchy, have_classes
        self._marks: dict[int, list[_Mark]] = defaultdict(list)
        table = marks.table.loc[marks.table["topic"] != Topic.PHOTO, ["row", *_Mark._fields[1:]]]
        for turn, (row, *values) in enumerate(table.to_numpy().tolist()):
            self._marks[row].append(_Mark(turn, *values))
        of_words = (mark for mark in self._marks.pop(NO_PHOTO, []) if mark.topic == Topic.RENAME)
        self.renames = Renames(of_words, spared, has_hierarchy)
        self._removals, self._spared = set(removals), spared
        self.left_out = marks.left_out
        self.rows = {*self._marks, *self.left_out, *(row for row, _ in self._removals)}

    def wanted(self, row: int, before: Written) -> Written:
        """The edits from what the owner `had` to what is wanted now.

        An edit that a verdict or a passing file asked for stays until a mark says otherwise.
        """

        def counts(mark: _Mark) -> bool:
            return mark.tag not in before.overruled or mark.time > before.overruled[mark.tag]

        marks = {mark.tag: mark for mark in self._marks.get(row, ()) if counts(mark)}
        if self._have_classes and len(before.had) == 1:
            marks = _as_move(marks, normalize(*before.had))
        earlier = {edit.origin: edit for edit in before.edits}
        former = sorted({*before.former, *((e.new, e.origin) for e in before.edits if e.new)})
        owned, edits = {normalize(word) for word in before.had}, dict[str, Edit]()
        for word in before.had:
            tag, rename = normalize(word), self.renames.marks.get(normalize(word).rstrip(PARENT))
            start = self._of_own(row, word, marks, earlier.get(tag), tag in before.overruled)
            if start.action != Action.RENAME or not rename or counts(rename):
                start = self._in_the_end(start, marks, former, owned)
            if start.new != word or start.parents is not None:
                edits.setdefault(tag, start)
        for tag in [*dict.fromkeys([*earlier, *marks])]:
            if tag not in owned and (added := _addition(marks.get(tag), earlier.get(tag))):
                added = added if self._has_hierarchy else replace(added, parents=None)
                edits[tag] = self._in_the_end(added, marks, former, owned)
        renames = filter(None, (self.renames.marks.get(tag.rstrip(PARENT)) for tag in edits))
        time = max([before.time, *(mark.time for mark in (*marks.values(), *renames))])
        made = [edit for edit in edits.values() if edit.old or edit.new]
        return replace(before, edits=made, time=time, former=former)

    def _of_own(
        self, row: int, word: str, marks: Mapping[str, _Mark], last: Edit | None, is_put_back: bool
    ) -> Edit:
        tag, stays = normalize(word), Edit(Action.RENAME, word, word)
        if tag in self._spared:
            return last if last and last.action != Action.RENAME else stays
        if (mark := marks.get(tag)) and mark.is_wrong:
            return _instead(stays, mark)
        if mark:
            return stays
        if last and last.by != Asker.MARK and last.cause not in marks:
            return stays if last.action == Action.RENAME and tag in self.renames.marks else last
        judged = normalize(last.new) if last and last.action == Action.RENAME else tag
        if (row, judged) in self._removals and not is_put_back:
            return Edit(Action.REMOVE, word, "", Asker.VERDICT, cause=judged)
        return stays

    def _in_the_end(
        self,
        edit: Edit,
        marks: Mapping[str, _Mark],
        former: Sequence[tuple[str, str]],
        owned: Container[str],
    ) -> Edit:
        """After renames, and marks on what it becomes: where dog is wrong, dogs cannot join it."""
        tag = edit.origin
        edit, own = self.renames.followed(edit), marks.get(tag)
        for mark in marks.values():
            if not mark.is_wrong or mark.tag == tag or not edit.new or tag in self._spared:
                continue
            names = {normalize(edit.new)}
            if mark.tag in owned:
                counts = not own and edit.action == Action.RENAME
            else:  # it is on a word that an apply wrote, so it is about this tag
                names |= {normalize(word) for word, origin in former if origin == tag}
                counts = not own or mark.turn > own.turn
            if counts and mark.tag in names and mark.tag not in self._spared:
                edit = self.renames.followed(_instead(edit, mark))
        return edit


def _instead(edit: Edit, wrong: _Mark) -> Edit:
    if not edit.old:
        return replace(edit, new=wrong.to, by=wrong.by, parents=None)
    return Edit(
        Action.MOVE if wrong.to else Action.REMOVE, edit.old, wrong.to, wrong.by, None, wrong.tag
    )


def _addition(mark: _Mark | None, last: Edit | None) -> Edit | None:
    """Once it is written, a suggestion is a tag like any other."""
    if not mark:
        return last if last and not last.old and last.by != Asker.MARK else None
    if mark.topic == Topic.SUGGESTION or (last and not last.old):
        new = mark.spelling if mark.relevant else mark.to
        parents = tuple(filter(None, mark.to.split(PARENT)[:-1])) if mark.relevant else ()
        if mark.topic == Topic.TAG and mark.relevant and last:  # to confirm it moves nothing
            parents = last.parents or ()
        return Edit(Action.ADD, "", new, mark.by, parents or None, mark.tag) if new else None
    return None


def _as_move(marks: dict[str, _Mark], label: str) -> dict[str, _Mark]:
    """The class that was chosen last holds."""
    accepted = [m for m in marks.values() if m.topic == Topic.SUGGESTION and m.relevant]
    own, rest = marks.get(label), {tag: m for tag, m in marks.items() if m not in accepted}
    last = max([*accepted, *([own] if own and (own.relevant or own.to) else [])], default=None)
    if last is None or last.tag == label:
        return rest
    return rest | {
        label: last._replace(tag=label, topic=Topic.TAG, relevant=False, to=last.spelling)
    }
