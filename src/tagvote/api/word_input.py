"""The meanings of a caller's words, by the encoder that made their vectors."""

from collections.abc import Sequence

import numpy as np

from tagvote.errors import InputError
from tagvote.features import registry
from tagvote.features.meanings import first_column, usual_widths, word_meanings
from tagvote.features.pretrained import find_network
from tagvote.formats.cache_folder import cache_folder
from tagvote.methods.folksonomy import Meanings
from tagvote.parallel import one_blas_thread
from tagvote.progress import step


def as_meanings(feature: str, columns: int, vectors: np.ndarray) -> Meanings:
    return Meanings(vectors, first_column(feature, usual_widths(feature, columns)))


def require_width(feature: str, columns: int) -> None:
    widths = usual_widths(feature, columns).values()
    if sum(widths) != columns or min(widths) < 1:
        raise InputError(
            f"vectors has {columns} columns, so the feature {feature} did not make it. Use "
            f"embed(photos, feature={feature!r}), or leave the feature out."
        )


@one_blas_thread
def describe_words(
    feature: str, spellings: Sequence[str], threads: int, idle: np.ndarray | None
) -> np.ndarray:
    name = str(registry.part_with_words(feature))
    registry.require_installed(name)
    encoder, cache = registry.ENCODERS[name], cache_folder()
    assert encoder.pretrained
    network = find_network(encoder.pretrained, cache / name)
    with step("Describing words"):
        return word_meanings(name, spellings, encoder.settings, network, None, threads, idle)
