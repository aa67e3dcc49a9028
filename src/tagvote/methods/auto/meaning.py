"""What a word's meaning says of a photo. It is all the evidence needed for a rare word."""

import numpy as np
import pandas as pd
from scipy import special

from tagvote.methods.auto.signal import TERMS, Signal
from tagvote.methods.folksonomy import Folksonomy, Meanings, Queries
from tagvote.parallel import blocks, thread_map

_SAMPLE = 2000
# What SigLIP 2 gives a photo and an unrelated word. These stand-ins join the photos without a
# word, so that there is something to compare with even for a single photo.
_STAND_INS = (0.01 + 0.02 * special.ndtri((np.arange(12) + 0.5) / 12)).astype(np.float32)
_LEAST_TO_SUGGEST = 3  # standard deviations


def meaning_signal(
    folksonomy: Folksonomy,
    meanings: Meanings,
    words: np.ndarray,
    pairs: np.ndarray,
    sample: np.ndarray,
) -> Signal:
    """For some `words` and some of their fitted `pairs`, against a `sample` of the photos."""
    tags, points = folksonomy.tags, folksonomy.points
    columns = pd.Index(words).get_indexer(tags.ids)
    places = pd.Index(sample).get_indexer(tags.rows)
    lacking, carried = np.ones((len(words), len(sample)), bool), (columns >= 0) & (places >= 0)
    lacking[columns[carried], places[carried]] = False
    return Signal(
        columns[pairs],
        meanings.of_pairs(points, tags.rows[pairs], tags.ids[pairs]),
        meanings.vectors[words] @ meanings.sides_of(points[sample]).T,
        lacking,
        np.tile([0.0, 0, 1, 0], (len(words), 1)),
    )


def describe_by_meaning(
    folksonomy: Folksonomy, meanings: Meanings, words: np.ndarray
) -> pd.DataFrame:
    """For each of these words its `null` and TERMS, as in an assessment, and when to suggest it.

    least_score: the score of its usual use, or three standard deviations if that is more.
    chance: the share of the photos from that score on that carry it.
    """
    tags, featured = folksonomy.tags, np.flatnonzero(folksonomy.points.norms > 0)
    sample = np.sort(np.random.default_rng(folksonomy.seed).permutation(featured)[:_SAMPLE])

    def describe(block: range) -> pd.DataFrame:
        some = words[block.start : block.stop]
        pairs = np.flatnonzero(np.isin(tags.ids, some) & (folksonomy.points.norms[tags.rows] > 0))
        signal = meaning_signal(folksonomy, meanings, some, pairs, sample).beside(_STAND_INS)
        standard, signal = signal.standardized(), signal.levelled(drawn_to_usual=True)
        units = signal.terms[:, 2] / standard.terms[:, 2]
        usual = (
            pd.Series(signal.of_pairs)
            .groupby(signal.columns)
            .quantile(0.5, "lower")
            .reindex(range(len(some)))
        )
        least = np.fmax(usual.to_numpy(float), _LEAST_TO_SUGGEST * units)
        carriers = np.bincount(signal.columns, signal.of_pairs >= least[signal.columns], len(some))
        others = ((signal.of_sample >= least[:, None]) & signal.lacking).sum(axis=1)
        chance = carriers / (carriers + others * len(featured) / max(len(sample), 1) + 1)
        table = pd.DataFrame(signal.terms, some, list(TERMS))
        return table.assign(null=signal.nulls(), least_score=least, chance=chance)

    parts = blocks(len(words), 2048) or [range(0)]
    return pd.concat(thread_map(describe, parts, folksonomy.threads))


def score_by_meaning(scores: np.ndarray, queries: Queries, described: pd.DataFrame) -> None:
    """Overwrite the `scores` of the asked pairs whose words are `described`."""
    asked, points = queries.asked, queries.points
    places = described.index.get_indexer(pd.Index(asked.ids))
    pairs = np.flatnonzero((places >= 0) & (points.norms[asked.rows] > 0))
    assert queries.meanings
    fits = queries.meanings.of_pairs(points, asked.rows[pairs], asked.ids[pairs])
    per_meaning, offset = described[["per_meaning", "offset"]].to_numpy()[places[pairs]].T
    scores[pairs] = per_meaning * fits + offset
