"""The second look: a vision-language model's answers on whether photos show words, with a cache."""

from collections.abc import Generator

import numpy as np
import pandas as pd

from tagvote.features.extraction import cache_for, through_cache
from tagvote.formats.files import StrPath
from tagvote.formats.images import StoredPhotos
from tagvote.parallel import thread_map
from tagvote.progress import with_progress

_VERSION = 1  # raised when the answers change, so that caches forget the old ones
_STEPS = 100  # to a unit of log odds, as caches hold integers
_PACK = 64  # a killed run loses about this many answers


def ask(
    photos: pd.DataFrame,
    questions: pd.DataFrame,
    network: StrPath,
    cache_root: StrPath | None = None,
    threads: int = 1,
) -> np.ndarray:
    """The log odds of yes for each question's `row` and `word`. A photo's must stand together."""
    rows, words = questions["row"].to_numpy(), questions["word"].to_numpy()

    def answer_lacking(lacking: np.ndarray) -> Generator[np.ndarray]:
        from tagvote.features.smolvlm import asker  # late, as it loads PyTorch

        stored = StoredPhotos(photos)
        by_photo = np.split(lacking, np.flatnonzero(np.diff(rows[lacking])) + 1)
        with asker(network) as answer:
            found = thread_map(
                lambda its: answer(stored[rows[its[0]]], words[its]), by_photo, threads
            )
            for odds in with_progress(found, len(by_photo)):
                yield np.rint(_STEPS * odds)[:, None].astype(np.int16)

    cache = cache_for(cache_root, "second-look", _VERSION, {}, network)
    keys = [
        f"{digest} {word}" for digest, word in zip(photos["digest"].iloc[rows], words, strict=True)
    ]
    return through_cache(cache, keys, answer_lacking, "answers", _PACK).ravel() / _STEPS
