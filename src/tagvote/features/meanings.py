"""Words as vectors, whose product with a photo's says how well the word describes it."""

from collections.abc import Mapping, Sequence
from itertools import compress

import numpy as np

from tagvote.features.extraction import extract_texts
from tagvote.features.grid import unit_length
from tagvote.features.registry import ENCODERS, Settings, part_with_words, parts
from tagvote.formats.cache_folder import cache_folder
from tagvote.formats.files import StrPath

# Some photos are near every text. Against the mean of these words, that drops out.
_REFERENCE = """
    animal bicycle bottle bridge building chair child city clothes crowd door field food forest
    furniture garden grass hand insect kitchen lake machine mountain night painting person road
    room ship sky sport street
""".split()  # noqa: SIM905
_NOTIONS = """
    something life moment idea feeling style time world story nothing everything thing
""".split()  # noqa: SIM905


def as_prompt(word: str) -> str:
    return f"a photo of {word.replace('_', ' ')}.".lower()


def word_meanings(
    encoder: str,
    spellings: Sequence[str],
    settings: Settings,
    model: StrPath,
    cache_root: StrPath | None,
    threads: int,
    idle: np.ndarray | None = None,
) -> np.ndarray:
    """Words × (D + 1), in float32. An `idle` word is not encoded, and fits no photo.

    The last column tells how abstract a word is: 0 among everyday things, and 1 among notions.
    Vectors are kept for the user, and in `cache_root` too, which may move or outlive that cache.
    """
    wanted = np.ones(len(spellings), bool) if idle is None else ~idle
    words = *_REFERENCE, *_NOTIONS, *compress(spellings, wanted)
    prompts = list(map(as_prompt, words))
    caches = list(dict.fromkeys(filter(None, [cache_root, cache_folder()])))
    vectors = unit_length(extract_texts(encoder, prompts, settings, model, caches, threads))
    vectors -= vectors[: len(_REFERENCE)].mean(axis=0)
    _, notions, described = np.split(vectors, np.cumsum([len(_REFERENCE), len(_NOTIONS)]))
    abstract = notions.mean(axis=0)
    meanings = np.zeros((len(spellings), vectors.shape[1] + 1), np.float32)
    meanings[wanted, :-1] = described
    meanings[wanted, -1] = (described * abstract).sum(axis=1) / (abstract @ abstract)
    return meanings


def first_column(feature: str, widths: Mapping[str, int]) -> int:
    """Where, in a joined feature's vectors, the part that knows words begins."""
    names = parts(feature)
    return sum(widths[name] for name in names[: names.index(str(part_with_words(feature)))])


def usual_widths(feature: str, total: int) -> dict[str, int]:
    """Of each part under its usual settings. A user's own vectors have the columns that remain."""
    known = {name: ENCODERS[name].dimensions for name in parts(feature) if name in ENCODERS}
    return {name: known.get(name, total - sum(known.values())) for name in parts(feature)}
