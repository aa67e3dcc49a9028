"""Choosing the auto method's settings, and what it then says of the fitted tags and words."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tagvote.methods.auto.learner import Learner, candidate_ks
from tagvote.methods.auto.meaning import describe_by_meaning, meaning_signal, score_by_meaning
from tagvote.methods.auto.probe import TUNING_WORDS
from tagvote.methods.auto.signal import TERMS, Signal
from tagvote.methods.auto.votes import SUPPORTERS, count_votes
from tagvote.parallel import one_blas_thread, thread_map

ABLATIONS = ("without_votes", "without_probe", "without_scaling")
VOTE_WEIGHTS = (0.0, 0.1, 0.25, 0.5, 0.75, 1.0)
_STANDOUT = 0.95
# The most weight that a word's uses get against its meaning, and the owners that earn half of it.
_MOST_WEIGHT_OF_USES, _HALFWAY_OWNERS = 0.8, 15


@dataclass(frozen=True)
class Assessment:
    """pairs: a row per pair: `score`; `votes` and `expected_votes` among its `voters`; the rows
        of the nearest that agree, or -1 (SUPPORTERS); and the scores without a part (ABLATIONS).
    words: a row per word: `tag`, `photos`, `owners`, and if learnable `auc` (how well the score
        predicts who uses it), `null` (percentiles of the score on photos without it),
        `standout` (the share of its uses above the 95th) and the TERMS of its score. With
        meanings, the other words have what `describe_by_meaning` gives.
    choices: the `k`, `vote_weight` and `penalty` that were chosen.
    """

    pairs: pd.DataFrame
    words: pd.DataFrame
    choices: dict[str, float]


@one_blas_thread
def assess(learner: Learner) -> Assessment:
    folksonomy = learner.folksonomy
    tags, ks = folksonomy.tags, candidate_ks(folksonomy.k)
    votes = count_votes(folksonomy, folksonomy.own, ks, learner.sample)
    learnable = np.flatnonzero((learner.columns[tags.ids] >= 0) & (votes.voters[:, 0] > 0))
    columns = learner.columns[tags.ids[learnable]]
    predicted = learner.held_out(tags.rows[learnable], columns)
    lacking = learner.labels[learner.sample].T.toarray() == 0

    def signal(of_pairs: np.ndarray, of_sample: np.ndarray, terms: list[int]) -> Signal:
        words = of_sample.shape[1]
        kept, by_word = columns < words, np.ascontiguousarray(of_sample.T)
        each = np.tile(np.array(terms, float), (words, 1))
        return Signal(columns[kept], of_pairs[kept], by_word, lacking[:words], each)

    def probed(words: int | None = None) -> Signal:
        return signal(predicted, learner.sample_predictions[:, :words], [1, 0, 0, 0])

    def voted(place: int, words: int | None = None) -> Signal:
        of_sample = learner.vote_shares(votes.sample_neighbors[:, : ks[place]], words)
        return signal(votes.shares(learnable, place), of_sample, [0, 1, 0, 0])

    frequent = probed(TUNING_WORDS).standardized()

    def try_weights(place: int) -> list[np.ndarray]:
        by_votes = voted(place, TUNING_WORDS).standardized()
        return [frequent.mixed(by_votes, weight).aucs() for weight in VOTE_WEIGHTS]

    places = range(len(ks))[::-1]  # a tie goes to the larger k
    aucs = np.array(list(thread_map(try_weights, places, folksonomy.threads)))
    # Words count by their use and by how well pixels predict them, since only those get verdicts.
    uses = np.bincount(frequent.columns, minlength=len(frequent.lacking))
    quality = aucs @ (uses * np.maximum(aucs.max(axis=(0, 1)) - 0.5, 0) ** 2)
    # Part of what votes add is one photographer's series repeating its tags, right or wrong. So
    # they get the least weight that yields half of their gain.
    gains = quality.max(axis=0) - quality[0, 0]
    column = int(np.argmax(gains >= gains.max() / 2))
    place, weight = places[int(np.argmax(quality[:, column]))], VOTE_WEIGHTS[column]
    best_for_votes_alone = places[int(np.argmax(quality[:, -1]))]

    by_probe, by_votes = probed(), voted(place)
    by_uses = by_probe.standardized().mixed(by_votes.standardized(), weight)
    by_count, meanings = votes.as_scores(), folksonomy.meanings
    if meanings is None:
        best = by_uses.levelled()
        words = _describe_words(learner, best)
    else:
        by_meaning = meaning_signal(folksonomy, meanings, learner.words, learnable, learner.sample)
        owners = learner.owner_counts[learner.words].astype(np.float32)
        trust = _MOST_WEIGHT_OF_USES * owners / (owners + _HALFWAY_OWNERS)
        best = (
            by_meaning.standardized()
            .mixed(by_uses.standardized(), trust)
            .levelled(drawn_to_usual=True)
        )
        rare = describe_by_meaning(folksonomy, meanings, np.flatnonzero(learner.columns < 0))
        words = _describe_words(learner, best, rare)
        score_by_meaning(by_count, folksonomy.own, rare)

    def scores(learned: Signal) -> np.ndarray:
        combined = by_count.copy()
        combined[learnable] = learned.of_pairs
        return combined

    ablated = (
        by_probe.levelled(),
        voted(best_for_votes_alone).levelled(),
        by_probe.mixed(by_votes, weight).standardized(scaled=False),
    )
    pairs = {
        "score": scores(best),
        "votes": votes.received[:, -1],
        "expected_votes": votes.expected,
        "voters": votes.voters[:, -1],
        **dict(zip(SUPPORTERS, votes.supporters.T, strict=True)),
        **dict(zip(ABLATIONS, map(scores, ablated), strict=True)),
    }
    choices = {"k": ks[place], "vote_weight": weight, "penalty": learner.probe.penalty}
    return Assessment(pd.DataFrame(pairs), words, choices)


def _describe_words(
    learner: Learner, scores: Signal, rare: pd.DataFrame | None = None
) -> pd.DataFrame:
    tags = learner.folksonomy.tags
    nulls, beaten = scores.nulls(), scores.beaten()
    auc, standout = (scores.mean_by_word(values) for values in (beaten, beaten > _STANDOUT))
    learned = pd.DataFrame({"auc": auc, "standout": standout, "null": nulls}, index=learner.words)
    learned[list(TERMS)] = scores.terms
    counted = {"tag": tags.words, "photos": tags.counts, "owners": learner.owner_counts}
    return pd.DataFrame(counted).join(pd.concat([learned, rare]))
