"""Words of other languages than English. Their table is built once, and kept for the user."""

from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version

import numpy as np
import pandas as pd
import pyarrow as pa

from tagvote.formats.cache_folder import cache_folder
from tagvote.formats.files import atomic
from tagvote.words.lexicon import in_english

_LANGUAGES = ("de", "es", "fr", "it", "nl", "pt")
_LAST_LATIN = "\u024f"


def are_foreign(spellings: Sequence[str]) -> np.ndarray:
    """Not English, and either in another script, or in the dictionary of one of the languages."""
    doubtful = (in_english(spellings) == "").to_numpy()
    parts = [spelling.lower().split() for spelling in spellings]
    latin = {word for each in np.flatnonzero(doubtful) for word in parts[each]}
    scripted = {word for word in latin if word.isalpha() and min(word) > _LAST_LATIN}
    known = scripted | _listed(sorted(filter(str.isalpha, latin - scripted)))
    return doubtful & np.array([known.issuperset(each) for each in parts], bool)


def _listed(words: list[str]) -> set[str]:
    if not words:
        return set()
    path = cache_folder() / f"foreign-{'-'.join(_LANGUAGES)}-{version('simplemma')}.parquet"
    wanted = [("word", "in", words)]
    with suppress(OSError, ValueError, pa.ArrowException):  # it is missing, or damaged
        return set(pd.read_parquet(path, filters=wanted, page_checksum_verification=True)["word"])
    from simplemma.strategies import DefaultDictionaryFactory  # late, as it is slow to load

    factory = DefaultDictionaryFactory(cache_max_size=0)
    table = pd.concat(
        pd.Series(list(factory.get_dictionary(language)), dtype="str").str.lower()
        for language in _LANGUAGES
    ).to_frame("word")
    with atomic(path) as partial:
        table.to_parquet(partial, index=False, compression="zstd", write_page_checksum=True)
    return set(table["word"][table["word"].isin(words)])
