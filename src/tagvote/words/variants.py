"""Finding the words of a vocabulary that are written forms of one another."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from rapidfuzz.distance import OSA
from rapidfuzz.process import cdist

from tagvote.parallel import blocks
from tagvote.words.lexicon import look_up
from tagvote.words.plain import plain, possible_singulars

_MOST_TARGETS = 5000
_SHORTEST_MISSPELLING = 6  # a letter away from a shorter word there is mostly another word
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
