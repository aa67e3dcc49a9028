"""From what the auto method observes of some photos' tags to the evidence for deciding on them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from tagvote.collection.tags import TagIndex
from tagvote.methods.auto.learner import FEWEST_PHOTOS
from tagvote.parallel import blocks
from tagvote.verdicts.deciding import Evidence
from tagvote.verdicts.mixture import CLASSES, KEYWORDS, Mixture, fit_mixture
from tagvote.verdicts.names import Reason
from tagvote.verdicts.thresholds import WORTH_A_LOOK
from tagvote.words.kind import Kind

_TOP = 95  # above this percentile too few photos remain to rank among
_LEAST_SPREAD = 0.04  # of the scores, on which right tags reach about 1
_HANDICAP = 3  # standard deviations, as the upper half usually spreads wider than the lower
# Wrong tags lower the AUC of every word, so "visual" is measured against the collection's own
# best words: at least this far from chance to their level, and never below the floor.
_SHARE_OF_BEST = 0.8
_BEST_QUANTILE = 0.9
_LEAST_AUC = 0.6
_STANDARD_ERRORS = 3
# A word far noisier than the rest has a low AUC too, but many of its uses still stand out.
_LEAST_STANDOUT = 0.35


def standings(scores: np.ndarray, words: np.ndarray, nulls: pd.Series) -> np.ndarray:
    """On a scale where those photos are standard normal. NaN for a word without a `null`."""
    # A word that is on every photo has an infinite one.
    known = np.array([isinstance(null, np.ndarray) and null[0] < np.inf for null in nulls], bool)
    result, pairs = np.full(len(scores), np.nan), np.flatnonzero(known[words])
    if not len(pairs):
        return result
    table, places = np.stack(nulls[known].tolist())[:, 1:-1], np.cumsum(known) - 1
    for block in blocks(len(pairs), 8192):
        part = pairs[block.start : block.stop]
        result[part] = _standings(scores[part], table[places[words[part]]])
    return result


def _standings(scores: np.ndarray, percentiles: np.ndarray) -> np.ndarray:
    """`percentiles` holds the 1st to the 99th for each score."""
    scores = scores.astype(np.float32)
    below = (
        (percentiles < scores[:, None]).sum(axis=1) + (percentiles <= scores[:, None]).sum(axis=1)
    ) / 2
    ranked = special.ndtri((below.clip(max=_TOP) + 0.5) / 100)
    low, middle, high, top = percentiles[:, [9, 49, 89, _TOP - 1]].T
    spread = np.maximum((high - low) / 2.56, _LEAST_SPREAD)
    beyond = np.maximum(scores - top, 0) / spread
    # Where many photos show the word but lack the tag, only the lower half tells what is usual.
    from_below = (scores - middle) / np.maximum((middle - low) / 1.28, _LEAST_SPREAD) - _HANDICAP
    return np.maximum(ranked + beyond, from_below)


def reasons_unknown(words: pd.DataFrame) -> np.ndarray:
    """For each word of an assessment, why pixels cannot judge it, or "" if they can."""
    predictable = words["auc"] >= visual_cut(words)
    certain = words["auc"] >= 0.5 + _STANDARD_ERRORS * _chance_error(words)
    stands_out = words["standout"] >= _LEAST_STANDOUT + _STANDARD_ERRORS * _chance_error(words)
    return np.select(
        [
            (words["owners"] == 1) & (words["photos"] > 1),
            (predictable & certain) | stands_out,
            words["auc"].isna() | predictable,
        ],
        [Reason.ONE_OWNER, "", Reason.TOO_RARE],
        Reason.NOT_VISUAL,
    ).astype(object)


def visual_cut(words: pd.DataFrame) -> float:
    """The AUC from which a word counts as predictable from pixels."""
    learned = words.dropna(subset="auc")
    if learned.empty:
        return _LEAST_AUC
    assured = learned["auc"] - _chance_error(learned)  # the best of many is partly luck
    best = np.quantile(assured, _BEST_QUANTILE, weights=learned["owners"], method="inverted_cdf")
    return max(_LEAST_AUC, 0.5 + _SHARE_OF_BEST * (float(best) - 0.5))


def _chance_error(words: pd.DataFrame) -> pd.Series:
    """The standard error of an AUC at chance, if owners are independent."""
    return np.sqrt(1 / (12 * words["owners"]))


# The standings that confirm a tag. A word that no dictionary has is often a name, and a photo may
# suit a place or a name without showing it, so those need more.
_CONFIRMS_A_WORD, _CONFIRMS_A_STRANGE_WORD, _CONFIRMS_A_NAME = 1.28, 2.0, 5.0
# From this auto score a photo is more like those with the tag than those without. Such a tag is
# kept whatever the loss, or a clean collection would lose the whole stated share.
_PLAUSIBLE = 0.5
_SURELY_VISUAL = 0.99
_SOME_SUPPORT = 0.5  # as a standing
_FEWEST_TO_REFUTE = 5  # owners of a word
_PLAIN_RIVAL = 1.5  # as a standing
# A weak feature misses many right tags. How many is told by how high its clearer words reach.
_REACH, _MISSED = (2, 3.5, 4.7), (0.4, 0.2, 0.02)
_NEVER_SHOWN = (Kind.CAMERA, Kind.PRAISE, Kind.RIGHTS)


def never_shown(words: pd.DataFrame) -> pd.Series:
    """By each word's `tag` and `kind`. A photo can show a landmark or a season, but no year."""
    numbered = (words["kind"] == Kind.DATE) & words["tag"].str.contains(r"\d")
    return words["kind"].isin(_NEVER_SHOWN) | numbered


@dataclass(frozen=True)
class Observations:
    """words: the auto method's table, joined with the vocabulary's, for every word of `tags`.
    other_scores: those of the chosen method, if that is not auto.
    rivals: for one label per photo, each pair's best other `word` (or -1) and its `standing`.
    """

    tags: TagIndex
    has_features: np.ndarray
    words: pd.DataFrame
    knows_meanings: bool
    auto_scores: np.ndarray
    other_scores: np.ndarray | None = None
    rivals: pd.DataFrame | None = None

    @property
    def scores(self) -> np.ndarray:
        return self.auto_scores if self.other_scores is None else self.other_scores

    @cached_property
    def standings(self) -> np.ndarray:
        found = standings(self.auto_scores, self.tags.ids, self.words["null"])
        return np.where(self.has_features[self.tags.rows], found, np.nan)

    @cached_property
    def kinds(self) -> np.ndarray:
        return self.words["kind"].to_numpy(object)[self.tags.ids]

    @cached_property
    def refutable(self) -> np.ndarray:
        """The pairs of which the pixels might show that they are wrong."""
        return (self.words["kind"] == "").to_numpy()[self.tags.ids] & ~np.isnan(self.standings)

    @cached_property
    def stand_out(self) -> np.ndarray:
        """Enough to confirm the tag, if its word is visual or its meaning known."""
        kinds = self.words["kind"]
        needed = np.select(
            [never_shown(self.words), kinds != "", self.words["common"]],
            [np.inf, _CONFIRMS_A_NAME, _CONFIRMS_A_WORD],
            _CONFIRMS_A_STRANGE_WORD,
        )
        return self.standings >= needed[self.tags.ids]


def learn_mixture(fitted: Observations) -> Mixture:
    words, usable = fitted.words, fitted.refutable
    # Frequent words are the likeliest to be visual, and then those of a dictionary.
    groups = np.where(words["photos"] >= FEWEST_PHOTOS, 2, words["common"].astype(int))
    habits = KEYWORDS if fitted.rivals is None else CLASSES
    ids, standings = fitted.tags.ids[usable], fitted.standings[usable]
    if not fitted.knows_meanings and len(ids):
        reach = pd.Series(standings).groupby(ids).quantile(0.9).quantile(0.75)
        habits = habits.hiding_at_least(float(np.interp(reach, _REACH, _MISSED)))
    return fit_mixture(ids, standings, words["owners"].to_numpy(int), groups, habits)


def weigh(seen: Observations, mixture: Mixture, by_loss: bool) -> Evidence:
    words, ids, kinds, standings = seen.words, seen.tags.ids, seen.kinds, seen.standings
    of_words = reasons_unknown(words)
    if not by_loss:
        is_visual = mixture.visual[np.minimum(words.index, len(mixture.visual) - 1)]
        sure = (is_visual >= _SURELY_VISUAL) & (words["owners"] >= _FEWEST_TO_REFUTE)
        of_words[sure & words["null"].notna() & (words["kind"] == "")] = ""
    reasons, has_features = of_words[ids], seen.has_features[seen.tags.rows]
    reasons[~has_features] = Reason.FEATURELESS_PHOTO.value
    visual, known = reasons == "", ~np.isnan(standings)
    judgeable, chances = visual & (kinds == ""), np.full(len(ids), np.nan)
    chances[known] = mixture.chances(ids[known], standings[known])
    # Without its meaning, a word that is not visual would be confirmed by chance alone.
    confirmed = seen.stand_out & (visual | seen.knows_meanings)
    reasons[confirmed], reasons[visual] = Reason.FITS_THE_WORD.value, Reason.GOOD_SCORE.value
    if not by_loss:  # too weak a word to doubt the tag, and nothing speaks for it
        reasons[visual & (standings < _SOME_SUPPORT)] = Reason.NOT_VISUAL.value
    spared = (kinds != "") & has_features
    reasons[spared] = np.where(confirmed, Reason.GOOD_SCORE.value, kinds)[spared]
    never = spared | ~(visual | seen.knows_meanings)
    is_safe = (
        seen.auto_scores >= _PLAUSIBLE if by_loss else words["may_be_name"].to_numpy(bool)[ids]
    )
    proposed = np.full(len(ids), -1)
    if (rivals := seen.rivals) is not None:
        better = (rivals["standing"] >= _PLAIN_RIVAL) & (rivals["standing"] > standings)
        proposed = np.where(better, rivals["word"], -1)
    pairs = {
        "word": ids,
        "score": seen.scores,
        "chance": chances,
        "review_from": np.select([never, visual | ~confirmed], [np.inf, WORTH_A_LOOK], 0.5),
        "reason": pd.Categorical(list(map(str, reasons))),
        "proposed": proposed,
        "refutable": seen.refutable,
        "judgeable": judgeable,
        "removable": judgeable & ~is_safe,
    }
    has_nulls = by_loss and seen.other_scores is None
    return Evidence(
        pd.DataFrame(pairs), _pooled_nulls(words, ids[judgeable]) if has_nulls else None
    )


def _pooled_nulls(words: pd.DataFrame, ids: np.ndarray) -> np.ndarray:
    """Scores of random photos for up to 1,000 evenly spaced pairs among those with `ids`."""
    spaced = np.sort(ids)[:: -(-len(ids) // 1000) or 1]
    return np.concatenate([[], *(null[1:-1] for null in words["null"].to_numpy()[spaced])])
