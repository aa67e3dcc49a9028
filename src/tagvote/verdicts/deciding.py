"""The one decision: from the evidence and people's marks to each tag's chance and verdict."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse, special

from tagvote.collection.tags import as_text
from tagvote.parallel import one_blas_thread
from tagvote.verdicts.names import VERDICT_FOR, Goal, Reason, Verdict
from tagvote.verdicts.thresholds import Thresholds, by_precision, choose_thresholds
from tagvote.words.kind import Kind

# How far the log odds may be off: for all tags, in their slope, and for one word.
_DOUBT_OF_ALL, _DOUBT_OF_SLOPE, _DOUBT_OF_WORD = 1.0, 0.25, 1.0


@dataclass(frozen=True)
class Evidence:
    """All that the photos say of their tags, before any mark. `pairs` has a row per tag:

    word, score: its word's number, and the method's score.
    chance: that it is wrong, or NaN. review_from: the chance from which it is doubted.
    weight: its say in the threshold, which is less on a photo with very many tags.
    reason: what it has unless it is doubted. proposed: a class that suits better, or -1.
    refutable: a mark on it tells how far the chances are off.
    judgeable, removable: pixels can judge it; and may do so with `remove`.

    `nulls` are the scores of random photos, where the method's scale is known.
    `rate_is_assumed` if the photos cannot tell what share of the labels is wrong.
    """

    pairs: pd.DataFrame
    nulls: np.ndarray | None = None
    rate_is_assumed: bool = False


@dataclass(frozen=True)
class Decision:
    """`table` has each tag's `verdict`, `reason`, `score`, `p_wrong` and `proposed`, and whether it
    is `judgeable` and `removable`. `sampled` has for each blind mark on such a tag if it is wrong.
    """

    table: pd.DataFrame
    thresholds: Thresholds
    sampled: tuple[bool, ...] = ()
    rate_is_assumed: bool = False

    @property
    def caveat(self) -> str:
        return self.rate_is_assumed * (
            "This feature tells the classes apart too poorly to estimate how many labels are "
            "wrong, so few are doubted, and wrong ones may be kept. A stronger feature, such as "
            "siglip2, or your own model's --predictions may find more."
        )

    @property
    def lesson(self) -> str:
        """What the blind sample tells, with Clopper and Pearson's interval."""
        if not (size := len(self.sampled)):
            return ""
        wrong = sum(self.sampled)
        low = special.betaincinv(wrong, size - wrong + 1, 0.025) if wrong else 0
        high = special.betaincinv(wrong + 1, size - wrong, 0.975) if wrong < size else 1
        return (
            f"In the blind sample, {wrong:,} of {size:,} tags are wrong. So are about "
            f"{wrong / size:.0%} of the tags that pixels can judge (95% interval: {low:.0%} to "
            f"{high:.0%}), if the sample is a random one."
        )


@one_blas_thread
def decide(
    evidence: Evidence,
    marks: pd.DataFrame,
    goal: Goal,
    protected: np.ndarray | None = None,
    unseen: Evidence | None = None,
) -> Decision:
    """`marks` are on the evidence's pairs, and overrule all else. `protected` goes by word.

    With `unseen` tags, the table is theirs, by the same corrections and thresholds.
    """
    pairs, judged = evidence.pairs, marks["pair"].to_numpy(int)
    spared = np.zeros(len(pairs), bool) if protected is None else protected[pairs["word"]]
    clear = marks[(pairs["refutable"].to_numpy() & ~spared)[judged] & ~marks["contested"]]
    blind = clear[clear["blind"] & pairs["judgeable"].to_numpy()[clear["pair"].to_numpy(int)]]
    corrections = _corrections(pairs, clear)
    chances = _corrected(pairs, corrections)
    if goal.loss is None:
        candidates = pairs["removable"].to_numpy() & ~spared
        candidates[judged] = False
        weights = pairs["weight"].to_numpy()[candidates]
        thresholds = by_precision(chances[candidates], goal.precision, len(clear), weights)
    else:
        judgeable, scores = pairs["judgeable"].to_numpy() & ~spared, pairs["score"].to_numpy()
        good = judged[marks["blind"] & marks["relevant"] & judgeable[judged]]
        thresholds = choose_thresholds(scores[judgeable], scores[good], evidence.nulls, goal.loss)
    if unseen:
        pairs, marks, judged = unseen.pairs, marks[:0], judged[:0]
        chances, spared = _corrected(pairs, corrections), np.zeros(len(pairs), bool)

    doubted, wrong = chances >= pairs["review_from"], chances >= thresholds.remove
    if goal.loss is not None:
        doubted = pairs["removable"] & (pairs["score"] < thresholds.review)
        wrong = pairs["score"] < thresholds.remove
    names = pd.Index(VERDICT_FOR)
    verdicts = np.array([verdict.value for verdict in VERDICT_FOR.values()])
    codes = names.get_indexer(pd.Index(pairs["reason"]))
    codes[doubted] = names.get_loc(Reason.BORDERLINE_SCORE)
    codes[wrong & pairs["removable"]] = names.get_loc(Reason.LOW_SCORE)
    codes[spared & (verdicts != Verdict.KEEP)[codes]] = names.get_loc(Kind.PROTECTED)
    answers = [marks["contested"].to_numpy(bool), marks["relevant"].to_numpy(bool)]
    said = np.select(answers, [Reason.JUDGES_DISAGREE, Reason.JUDGED_RIGHT], Reason.JUDGED_WRONG)
    if "to" in marks:
        said[(said == Reason.JUDGED_WRONG) & (marks["to"] != "")] = Reason.MOVED
    codes[judged], chances[judged] = names.get_indexer(said), np.select(answers, [0.5, 0], 1)
    table = pd.DataFrame(
        {
            "verdict": as_text(verdicts).array.take(codes),
            "reason": as_text(list(map(str, names))).array.take(codes),
            "score": pairs["score"],
            "p_wrong": np.where((verdicts == Verdict.UNKNOWN)[codes], np.nan, chances),
            "proposed": pairs["proposed"].where(np.isin(verdicts, ["remove", "review"])[codes], -1),
            **{name: pairs[name] & ~spared for name in ("judgeable", "removable")},
        }
    )
    sampled = tuple((~blind["relevant"].astype(bool)).tolist())
    return Decision(table, thresholds, sampled, evidence.rate_is_assumed)


@dataclass(frozen=True)
class Correction:
    """A logistic regression on the log odds."""

    words: np.ndarray  # the judged ones, sorted
    weights: np.ndarray

    @classmethod
    def fit(cls, chances: np.ndarray, words: np.ndarray, wrong: np.ndarray) -> Self:
        """It holds however the judged tags were chosen, if by their chances or words."""
        return cls._fit(chances, words, wrong, np.ones(len(words)), for_all=True)

    @classmethod
    def fit_to_picked(cls, chances: np.ndarray, words: np.ndarray, wrong: np.ndarray) -> Self:
        """For tags that were picked with the photo in sight, which say nothing of other words.

        People pick out the wrong and pass over the right. So a word's wrong marks together
        weigh at most one more than its right ones.
        """
        wrongs, rights = (np.bincount(words, side)[words] for side in (wrong, ~wrong))
        counts = np.where(wrong, np.minimum((rights + 1) / np.maximum(wrongs, 1), 1), 1)
        return cls._fit(chances, words, wrong, counts, for_all=False)

    @classmethod
    def _fit(
        cls,
        chances: np.ndarray,
        words: np.ndarray,
        wrong: np.ndarray,
        counts: np.ndarray,
        for_all: bool,
    ) -> Self:
        from scipy import optimize  # late, as it is slow to load and most runs have no judgements

        judged = np.unique(words)
        odds, terms = _terms(chances, words, judged)
        terms = terms * np.append([for_all] * 2, np.ones(len(judged)))

        def cost(weights: np.ndarray) -> tuple[float, np.ndarray]:
            shifted = odds + terms @ weights
            misfit = counts @ (np.logaddexp(0, shifted) - wrong * shifted) + weights @ weights / 2
            return misfit, terms.T @ (counts * (special.expit(shifted) - wrong)) + weights

        return cls(
            judged, optimize.minimize(cost, np.zeros(terms.shape[1]), jac=True, method="L-BFGS-B").x
        )

    def __call__(self, chances: np.ndarray, words: np.ndarray) -> np.ndarray:
        odds, terms = _terms(chances, words, self.words)
        shifts = terms @ self.weights
        return np.where(shifts == 0, chances, special.expit(odds + shifts))


def _terms(
    chances: np.ndarray, words: np.ndarray, judged: np.ndarray
) -> tuple[np.ndarray, sparse.csr_array]:
    """The log odds, and a column for each weight, scaled so that its prior is standard normal."""
    odds, rows = special.logit(chances.clip(1e-4, 1 - 1e-4)), np.flatnonzero(np.isin(words, judged))
    by_word = sparse.coo_array(
        (np.full(len(rows), _DOUBT_OF_WORD), (rows, np.searchsorted(judged, words[rows]))),
        (len(words), len(judged)),
    )
    for_all = np.column_stack([np.full(len(odds), _DOUBT_OF_ALL), _DOUBT_OF_SLOPE * odds])
    return odds, sparse.hstack([sparse.coo_array(for_all), by_word], format="csr")


def _corrections(pairs: pd.DataFrame, marks: pd.DataFrame) -> list[Correction]:
    found: list[Correction] = []
    for fit, blind in ((Correction.fit, True), (Correction.fit_to_picked, False)):
        if len(some := marks[marks["blind"] == blind]):
            judged, wrong = pairs.iloc[some["pair"]], ~some["relevant"].to_numpy(bool)
            found.append(fit(_corrected(judged, found), judged["word"].to_numpy(), wrong))
    return found


def _corrected(pairs: pd.DataFrame, corrections: list[Correction]) -> np.ndarray:
    chances = pairs["chance"].to_numpy(float, copy=True)
    known = ~np.isnan(chances)
    for correction in corrections:
        chances[known] = correction(chances[known], pairs["word"].to_numpy()[known])
    return chances
