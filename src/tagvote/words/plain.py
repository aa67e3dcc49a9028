"""The form in which words are looked up."""

import re
import unicodedata

_LATIN_ACCENTS = re.compile("(?<=[a-z])[\u0300-\u036f]+")
_BETWEEN_WORDS = re.compile(r"[\s_.,:;/'’\"()!?–-]+")
_PLURAL_ENDINGS = (
    ("ves$", "f"),
    ("ves$", "fe"),
    ("s$", ""),
    ("ies$", "y"),
    ("(s|x|z|ch|sh|o)es$", r"\1"),
)


def tokens(spelling: str) -> list[str]:
    """`Côte d'Azur` gives cote, d and azur."""
    bare = _LATIN_ACCENTS.sub("", unicodedata.normalize("NFKD", spelling).casefold())
    return [token for token in _BETWEEN_WORDS.split(unicodedata.normalize("NFC", bare)) if token]


def plain(spelling: str) -> str:
    return "".join(tokens(spelling))


def possible_singulars(word: str) -> list[str]:
    """By the English endings, the likeliest first."""
    return [re.sub(end, new, word) for end, new in _PLURAL_ENDINGS if re.search(end, word)]
