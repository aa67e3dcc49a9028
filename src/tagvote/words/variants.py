"""Finding the words of a vocabulary that are written forms of one another."""

import re
from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np
import pandas as pd
from rapidfuzz.distance import OSA
from rapidfuzz.process import cdist

from tagvote.parallel import blocks
from tagvote.words.foreign import are_foreign
from tagvote.words.lexicon import look_up
from tagvote.words.plain import plain, possible_singulars

_MOST_TARGETS = 5000
_SHORTEST_MISSPELLING = 6  # a letter away from a shorter word there is mostly another word
_LONG_PART = re.compile(rf"(?<![^\W_])[A-Za-z]{{{_SHORTEST_MISSPELLING},}}(?![^\W_])")
_CORRECTED_TO = ("place",)  # of names, as people spell their own in many ways
_VOWELS = "aeiou"
# Each means something else without its ending.
_NO_PLURALS = {
    "arms",
    "blinds",
    "blues",
    "customs",
    "falls",
    "glasses",
    "goods",
    "news",
    "shorts",
    "woods",
}


def written_variants(spellings: Sequence[str]) -> pd.DataFrame:
    """`word`, `into` and `kind`, for words in order of use. A word joins an earlier one."""
    forms = [plain(spelling) for spelling in spellings]
    entries = look_up(forms).reset_index(drop=True).assign(form=forms)
    first = {form: word for word, form in reversed(list(enumerate(forms))) if form}
    found = [
        (
            word,
            first[form],
            "spacing" if (spellings[word] + spellings[first[form]]).isascii() else "accents",
        )
        for word, form in enumerate(forms)
        if form
        and first[form] != word
        and _numbers(spellings[word]) == _numbers(spellings[first[form]])
    ]
    distinct = entries.loc[sorted(first.values())]
    found += [(max(pair), min(pair), "plural") for pair in _plurals(distinct, first)]
    found += [(*pair, "misspelling") for pair in _misspellings(distinct)]
    table = pd.DataFrame(found, columns=["word", "into", "kind"])
    return table.astype({"word": "int64", "into": "int64", "kind": "str"}).drop_duplicates("word")


def respellings(spellings: Sequence[str]) -> list[str]:
    """Each as the dictionary has it, if a part that no list has is a usual slip from one word."""
    parts = {part.lower() for spelling in spellings for part in _LONG_PART.findall(spelling)}
    unknown = sorted(parts - _listed(parts))
    options = {part: _usual_slips(part) for part in unknown}
    listed = _listed(set().union(*options.values()), _CORRECTED_TO)
    meant = {part: found.pop() for part in unknown if len(found := options[part] & listed) == 1}
    meant = dict(compress(meant.items(), ~are_foreign(list(meant))))

    def corrected(match: re.Match[str]) -> str:
        right = meant.get(match[0].lower(), match[0])
        if match[0].lower() not in meant or match[0].islower():
            return right
        return right.upper() if match[0].isupper() else right.capitalize()

    return [_LONG_PART.sub(corrected, spelling) for spelling in spellings]


def _listed(words: set[str], names: Sequence[str] = ("place", "person", "something")) -> set[str]:
    entries = look_up(words)
    return set(entries.index[entries["common"] | entries["names"].isin(names)])


def _usual_slips(word: str) -> set[str]:
    """Two letters swapped, another vowel, or a consonant doubled or not. The ends stay."""
    found = set()
    for at in range(1, len(word) - 1):
        before, letter, after = word[:at], word[at], word[at + 1 :]
        if len(after) > 1:
            found.add(before + after[0] + letter + after[1:])
        if letter in _VOWELS:
            found |= {before + vowel + after for vowel in _VOWELS if len(word) > 7}
        else:
            found.add(before + after if after[0] == letter else before + 2 * letter + after)
    return found - {word}


def _numbers(spelling: str) -> list[str]:
    """Punctuation matters there: f/1.8 is not f/18."""
    return re.findall(r"\d+", spelling)


def _plurals(entries: pd.DataFrame, words: dict[str, int]) -> Iterator[tuple[int, int]]:
    """The dictionary's, and by their endings those that it lacks, such as `polarbears`."""
    columns = (entries[name].tolist() for name in ("form", "singular", "common", "names"))
    for word, form, singular, common, names in zip(entries.index, *columns, strict=True):
        if form in _NO_PLURALS or (common and not singular) or (names and not common):
            continue
        options = [stem for stem in possible_singulars(form) if len(stem) > 3 and stem.isalpha()]
        if len(form) > 3 and (
            match := next(filter(words.__contains__, (singular, *options)), None)
        ):
            yield word, words[match]


def _misspellings(entries: pd.DataFrame) -> Iterator[tuple[int, int]]:
    """Words that no list has, one slip away from a listed and more used one."""
    forms = entries["form"][entries["form"].map(str.isalpha).astype(bool)]
    listed = (entries["common"] | (entries["names"] != ""))[forms.index]
    targets = forms[listed].head(_MOST_TARGETS)
    doubtful = forms[~listed & (forms.map(len) >= _SHORTEST_MISSPELLING)]
    for block in blocks(len(doubtful) if len(targets) else 0, 2048):
        part = doubtful.iloc[block.start : block.stop]
        slips = cdist(
            part.tolist(), targets.tolist(), scorer=OSA.distance, score_cutoff=1, dtype=np.uint8
        )
        for row, column in zip(*np.nonzero(slips == 1), strict=True):
            word, into = int(part.index[row]), int(targets.index[column])
            if into < word and part.iloc[row][0] == targets.iloc[column][0]:
                yield word, into
