"""Recognising the tags that pixels cannot refute."""

import re
import tomllib
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from tagvote.collection.tags import normalize
from tagvote.words.kind import Kind
from tagvote.words.lexicon import in_english, look_up
from tagvote.words.plain import plain, tokens

DATE = re.compile(
    r"(?<!\d)(1[89]|20)\d\d(\d{4})?(?!\d)|^\d\d?[./-]\d\d?[./-]\d\d$|^'?\d0'?s$", re.IGNORECASE
)
RIGHTS = re.compile(
    r"©|\(c\)|copyright|rights\W*(reserved|managed)|creative\W*commons|public\W*domain"
    r"|royalty\W*free|\bcc\W*(by|0)|\brights$|\blicen[cs]ed?\b(?!\W*plate)",
    re.IGNORECASE,
)
_MACHINE_TAG = re.compile(r"\w+:\w+=")
_BEFORE_A_NAME = {"aunt", "auntie", "uncle", "grandma", "grandpa", "cousin", "mr", "mrs", "dr"}
_IN_A_PLACE_NAME = set(
    """
    airport avenue bay beach bridge canyon cape castle cathedral creek falls fort garden gardens
    harbor harbour hill hills island islands isle lake mount mountains mt museum palace park port
    reef river road saint san square st station street tower university valley zoo
    """.split()  # noqa: SIM905
)
_NAMED = {"place": Kind.PLACE, "person": Kind.NAME, "something": Kind.NAME}


def kinds_of(
    spellings: Sequence[str], classes: bool = False, branches: Iterable[Sequence[str]] = ()
) -> np.ndarray:
    """Each tag's Kind, or "". `branches` are the levels of hierarchical keywords.

    `classes` were chosen to be seen, so there a `daisy` is no girl and a `turkey` no country.
    """
    parts = [tokens(spelling) for spelling in spellings]
    entries = look_up({word for each in parts for word in (*each, "".join(each))})
    sure = entries[(entries["names"] != "") & ~entries["common"]]["names"].to_dict()
    if classes:  # breeds and makes are such words
        sure = {word: names for word, names in sure.items() if names != "something"}
    possible = sure if classes else entries.loc[entries["names"] != "", "names"].to_dict()
    filed, patterns = filed_under(branches), _patterns(classes)

    def kind_of(spelling: str, words: list[str]) -> str:
        whole = "".join(words)
        if kind := filed.get(normalize(spelling)):
            return kind
        if _MACHINE_TAG.match(spelling):
            return Kind.CAMERA
        if RIGHTS.search(spelling):
            return Kind.RIGHTS
        # A class may be a number, as in `2013`, or hold one, as in `n02012849`.
        if DATE.search(spelling) and not classes:
            return Kind.DATE
        if listed := patterns.fullmatch(whole):
            return Kind[str(listed.lastgroup).upper()]
        if whole in possible:
            return _NAMED[possible[whole]]
        if len(words) > 1 and not classes:  # as in `Anna Smith` and `Paris, France`
            if words[0] in _BEFORE_A_NAME:
                return Kind.NAME
            if sum(map(str.isupper, spelling)) > 1 and _IN_A_PLACE_NAME.intersection(words):
                return Kind.PLACE
            if possible.get(words[0]) == "person" and (words[0] in sure or spelling.istitle()):
                return Kind.NAME
            if any(sure.get(word) == "place" for word in words):
                return Kind.PLACE
        return ""

    return np.array([str(kind_of(*each)) for each in zip(spellings, parts, strict=True)], object)


def may_be_names(spellings: Sequence[str], common: np.ndarray) -> np.ndarray:
    """No list has every name. A capital hints at one, unless ordinary words have one too."""
    capitals = np.array([spelling[:1].isupper() for spelling in spellings], bool)
    if 2 * capitals[common].sum() < common.sum():
        return capitals
    return capitals & (in_english(spellings) == "").to_numpy()


def filed_under(branches: Iterable[Sequence[str]]) -> dict[str, Kind]:
    """The kinds that the owner's own hierarchy states, as `People|Anna` does."""
    roots = {
        root: Kind[name.upper()]
        for name, rules in _rules().items()
        for root in rules.get("branches", "").split()
    }
    filed: dict[str, Kind] = {}
    for levels in branches:
        if kind := roots.get(plain(levels[0])):
            filed |= dict.fromkeys(map(normalize, levels[1:]), kind)
    return filed


@cache
def _patterns(classes: bool) -> re.Pattern[str]:
    groups = []
    for name, rules in _rules().items():
        whole = rules.get("is", "").split() + ([] if classes else rules.get("may_be", "").split())
        within = [] if classes else rules.get("holds", "").split()
        if options := [*whole, *[f".*?(?:{'|'.join(within)}).*"] * bool(within)]:
            groups.append(f"(?P<{name}>{'|'.join(options)})")
    return re.compile("|".join(groups))


@cache
def _rules() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
