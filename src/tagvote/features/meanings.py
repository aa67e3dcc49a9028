"""Words as vectors, whose product with a photo's says how well the word describes it."""

from collections.abc import Mapping, Sequence

import numpy as np

from tagvote.features.extraction import extract_texts
from tagvote.features.grid import unit_length
from tagvote.features.registry import ENCODERS, Settings, part_with_words, parts
from tagvote.formats.files import StrPath

# Some photos are near every text. Against the mean of these words, that drops out.
_REFERENCE = """
    animal bicycle bottle bridge building chair child city clothes crowd door field food forest
    furniture garden grass hand insect kitchen lake machine mountain night painting person road
    room ship sky sport street
""".split()  # noqa: SIM905


def word_meanings(
    encoder: str,
    spellings: Sequence[str],
    settings: Settings,
    model: StrPath,
    cache_root: StrPath | None,
    threads: int,
) -> np.ndarray:
    """Words × D, in float32."""
    prompts = [
        f"a photo of {word.replace('_', ' ')}.".lower() for word in (*_REFERENCE, *spellings)
    ]
    vectors = unit_length(extract_texts(encoder, prompts, settings, model, cache_root, threads))
    reference, words = np.split(vectors, [len(_REFERENCE)])
    return (words - reference.mean(axis=0)).astype(np.float32)


def first_column(feature: str, widths: Mapping[str, int]) -> int:
    """Where, in a joined feature's vectors, the part that knows words begins."""
    names = parts(feature)
    return sum(widths[name] for name in names[: names.index(str(part_with_words(feature)))])


def usual_widths(feature: str, total: int) -> dict[str, int]:
    """Of each part under its usual settings. A user's own vectors have the columns that remain."""
    known = {name: ENCODERS[name].dimensions for name in parts(feature) if name in ENCODERS}
    return {name: known.get(name, total - sum(known.values())) for name in parts(feature)}
