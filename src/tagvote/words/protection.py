"""The tags that an owner shields from verdicts."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from tagvote.collection.tags import normalize
from tagvote.formats.tabular.reading import read_text
from tagvote.progress import listener

TEMPLATE = """\
# Tags listed here never get the verdict `remove`. Later runs keep this file.
# Write one on each line: a tag, a pattern such as project*, or a branch of your keyword hierarchy
# such as Animals|Birds. Case and spaces do not matter. Then run `tagvote update` on this folder.
"""
_LEVELS = re.compile(r"[|/>\\]")


def read_protected(path: Path) -> list[str]:
    """A # starts a comment only before a space, since a hashtag may be a tag."""
    lines = [line.strip() for line in read_text(path).splitlines()]
    return [line for line in lines if line and not f"{line} ".startswith("# ")]


def matching(
    words: Iterable[str], lines: Iterable[str], branches: Iterable[Sequence[str]] = ()
) -> set[str]:
    """Of normalised `words`, those that a line names, fits, or has beneath it in a hierarchy."""
    known, patterns = set(words) - {""}, set(map(normalize, lines))
    paths = [list(map(normalize, branch)) for branch in branches]
    found = set(patterns)
    for pattern in patterns:
        if re.search(r"[*?\[]", pattern):
            found |= {word for word in known if fnmatchcase(word, pattern)}
        wanted = [level for level in _LEVELS.split(pattern) if level]
        for levels in paths if wanted else ():
            for start in range(len(levels) - len(wanted) + 1):
                if all(map(fnmatchcase, levels[start:], wanted)):
                    found.update(levels[start + len(wanted) - 1 :])
    return found & known


def notice_unmatched(
    words: Iterable[str], lines: Sequence[str], branches: Sequence[Sequence[str]]
) -> None:
    """A slip in the list would otherwise protect nothing, without a word."""
    known = set(words) if lines else set()
    unsure = (line for line in lines if normalize(line) not in known)
    if idle := [line for line in unsure if not matching(known, [line], branches)]:
        listener().notice(
            f"No tag matches {len(idle):,} of the protected lines, first {idle[0]!r}."
        )
