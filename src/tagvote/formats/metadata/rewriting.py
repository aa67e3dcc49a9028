"""Making a photo's edits in one list of keywords, which may hold words or paths."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from tagvote.collection import tags
from tagvote.collection.edits import PARENT, Action, Edit, Levels, edited
from tagvote.formats.metadata.fields import parts_of
from tagvote.formats.metadata.iptc import lossy_copies
from tagvote.formats.metadata.keywords import BOOKKEEPING

normalize = lru_cache(maxsize=1 << 16)(tags.normalize)  # each word is asked for in every list

_CUT_FROM = 60  # bytes; IPTC ends an entry at 64


def homes_in(branches: Iterable[Sequence[str]], renames: Mapping[str, str]) -> dict[str, Levels]:
    """The levels above each word that has just one place in the collection, by their new names."""
    places: dict[str, set[Levels]] = defaultdict(set)
    for branch in branches:
        if not any(f"{branch[0]}{separator}" in BOOKKEEPING for separator in "|/"):
            renamed = [renames.get(normalize(level), level) for level in branch]
            for depth, level in enumerate(branch):
                places[normalize(level)].add(tuple(dict.fromkeys(renamed[:depth])))
    return {tag: min(own) for tag, own in places.items() if len(own) == 1}


class Rewriter:
    """For a file that has these `keywords`. Edits that it already shows change nothing."""

    def __init__(
        self, edits: Sequence[Edit], keywords: Sequence[str], homes: Mapping[str, Levels]
    ) -> None:
        self._parents = {
            normalize(e.old[:-1]): e for e in edits if e.old.endswith(PARENT) and e.new
        }
        edits = [edit for edit in edits if not edit.old.endswith(PARENT)]
        self.keywords, self._homes = edited(keywords, edits), homes
        self._changes = {normalize(edit.old): edit for edit in edits if edit.old}
        self._additions = [edit for edit in edits if not edit.old]
        self._places = {normalize(edit.new): edit.parents for edit in edits if edit.parents}
        words = [*keywords, *(word for edit in edits for word in (edit.old, edit.new) if word)]
        self._known = {normalize(word): word for word in words}
        self._whole = {copy: word for word in words for copy in lossy_copies(word)}

    @property
    def needs_hierarchy(self) -> bool:
        return any(map(self.has, self._places))

    def entries(
        self, before: Sequence[str], separator: str = "|", paths: bool = False
    ) -> list[str]:
        """A list afterwards. What no edit names stays as it is, and no edit makes a repeat."""
        entries = [part for entry in before for part in self._parts(entry, separator)]
        parsed = [(entry, *self._parse(entry, separator)) for entry in entries]
        present = {tag for _, _, tag in parsed if tag not in self._changes}
        after: list[str] = []

        def add(levels: Levels) -> None:
            entry = separator.join(levels)
            if normalize(levels[-1]) not in present and normalize(entry) not in map(
                normalize, after
            ):
                after.append(entry)

        for entry, levels, tag in parsed:
            if not (edit := self._changes.get(tag)):
                path = self._path(levels[:-1], levels[-1]) if tag else levels
                if path == levels:
                    after.append(entry)
                elif (moved := separator.join(path)) not in (*after, *entries):
                    after.append(moved)
            elif edit.new:
                stays = levels[:-1] if edit.action == Action.RENAME else None
                add(self._placed(edit, stays, paths or len(levels) > 1, tag))
        present.update(self._parse(entry, separator)[1] for entry in after)
        for edit in self._additions:
            add(self._placed(edit, None, paths))
        return after

    def regrouped(self, parts: Sequence[str]) -> list[str]:
        """The parts of a text that was split at commas, with Paris, France whole again."""
        words, start = [], 0
        while start < len(parts):
            ends = range(min(start + 4, len(parts)), start + 1, -1)
            whole = (n for n in ends if normalize(",".join(parts[start:n])) in self._known)
            end = next(whole, start + 1)
            words.append(", ".join(parts[start:end]))
            start = end
        return words

    def completed(self, entries: Sequence[str], separator: str, paths: bool) -> list[str]:
        """With each of the file's keywords that the list lacks."""
        parsed = [self._parse(entry, separator)[0] for entry in entries]
        stated = {normalize(level) for levels in parsed for level in levels[0 if paths else -1 :]}
        missing = {normalize(w): w for w in self.keywords if normalize(w) not in stated}
        above = self._places if paths else {}
        return [*entries, *(separator.join([*above.get(t, ()), w]) for t, w in missing.items())]

    def renamed(self, word: str) -> str:
        edit = self._changes.get(normalize(word))
        return edit.new if edit and edit.action == Action.RENAME else word

    def removed_in(self, texts: Sequence[str]) -> str:
        """A word that is to go and occurs in these texts, or ""."""
        return next((self._known[t] for t in self._changes if t in normalize("".join(texts))), "")

    def has(self, word: str) -> bool:
        return normalize(word) in map(normalize, self.keywords)

    def levels(self, entry: str, separator: str) -> Levels:
        return self._parse(entry, separator)[0]

    def _placed(self, edit: Edit, above: Levels | None, paths: bool, old: str = "") -> Levels:
        """A word that the collection has goes where it is there, so that no second one arises."""
        if not paths:
            return (edit.new,)
        home = self._homes.get(normalize(edit.new)) if normalize(edit.new) != old else None
        places = (place for place in (edit.parents, home, above, ()) if place is not None)
        return self._path(next(places), edit.new)

    def _path(self, parents: Levels, word: str) -> Levels:
        """Under its parents' new names. Levels that have become one word become one level."""
        levels: list[str] = []
        was_renamed = False
        for place, level in enumerate((*parents, word)):
            edit = self._parents.get(normalize(level)) if place < len(parents) else None
            new = edit.new.removesuffix(PARENT) if edit else level
            if edit and edit.parents is not None:
                levels = list(edit.parents)
            if (edit or was_renamed) and levels and normalize(levels[-1]) == normalize(new):
                levels.pop()
            levels.append(new)
            was_renamed = bool(edit)
        return tuple(levels)

    def _parse(self, entry: str, separator: str) -> tuple[Levels, str]:
        """Its levels and its tag: the longest ending that is a keyword, as AC/DC is one."""
        if entry.startswith(BOOKKEEPING):
            return (entry,), ""
        levels = self._whole.get(entry, entry).rstrip(separator).split(separator)
        if len(levels) == 1:
            return (levels[0],), normalize(levels[0])
        endings = (separator.join(levels[n:]) for n in range(len(levels)))
        last = next((n for n, end in enumerate(endings) if normalize(end) in self._known), -1)
        word = separator.join(levels[last:])
        return (*levels[:last], word), normalize(word)

    def _parts(self, entry: str, separator: str) -> list[str]:
        """Several keywords in one entry, perhaps cut short, become entries if an edit needs it."""
        if normalize(self._whole.get(entry, entry)) in self._known:
            return [entry]
        leaf = self._parse(entry, separator)[0][-1]
        if normalize(leaf) in self._known and len(parts_of(leaf)[0]) > 1:
            return [entry]
        if len(parts := self.regrouped(parts_of(entry)[0])) < 2:
            return [entry]
        if len(entry.encode()) >= _CUT_FROM and (cut := normalize(parts[-1])) not in self._known:
            unnamed = (w for w in self._known.values() if w not in parts)
            parts[-1] = next((w for w in unnamed if normalize(w).startswith(cut)), parts[-1])
        named = {self._parse(part, separator)[1] for part in parts}
        touched = named & self._changes.keys() or (self._additions and named <= self._known.keys())
        is_one_path = separator in entry and not any(separator in part for part in parts[:-1])
        return parts if touched and not (is_one_path and named - self._known.keys()) else [entry]
