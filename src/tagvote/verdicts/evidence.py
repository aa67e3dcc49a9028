"""From what the auto method observes of some photos' tags to the evidence for deciding on them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from tagvote.collection.tags import TagIndex
from tagvote.methods.auto.learner import FEWEST_OWNERS
from tagvote.parallel import blocks
from tagvote.verdicts.classes import Contest
from tagvote.verdicts.deciding import Evidence
from tagvote.verdicts.keywords import Keywords, near_misses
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
_SURELY_VISUAL = 0.9
_SOME_SUPPORT = 0.5  # as a standing
_MOST_TAGS = 20  # that count for one photo
_FEWEST_IN_A_CLASS = 5  # photos, or it is judged as a keyword
# A weak feature misses many right tags. How many is told by how high its clearer words reach.
_REACH, _MISSED = (2, 3.5, 4.7), (0.4, 0.2, 0)
_NEVER_SHOWN = (Kind.CAMERA, Kind.PRAISE, Kind.RIGHTS)
# A second look's answer is log odds of yes. Each unit below the neutral one adds to those of wrong.
_NEUTRAL_ANSWER, _PER_ANSWER, _CLEAR_NO = 1.0, 0.35, -2.0
_PER_RIVAL = 0.3  # for a class instead: each unit by which its rival's answer is higher
_WORTH_ASKING, _MOST_QUESTIONS = 0.1, 8  # the chance of being wrong, and for one photo


def never_shown(words: pd.DataFrame) -> pd.Series:
    """By each word's `tag` and `kind`. A photo can show a landmark or a season, but no year."""
    numbered = (words["kind"] == Kind.DATE) & words["tag"].str.contains(r"\d")
    return words["kind"].isin(_NEVER_SHOWN) | numbered


@dataclass(frozen=True)
class Observations:
    """words: the auto method's table, joined with the vocabulary's, for every word of `tags`.
    implied: the pairs whose photo has a narrower word.
    other_scores: those of the chosen method, if that is not auto.
    flaws: for each photo, the Reason why it is not judged as the others are, or "".
    """

    tags: TagIndex
    has_features: np.ndarray
    words: pd.DataFrame
    implied: np.ndarray
    knows_meanings: bool
    auto_scores: np.ndarray
    other_scores: np.ndarray | None
    flaws: np.ndarray

    @property
    def scores(self) -> np.ndarray:
        return self.auto_scores if self.other_scores is None else self.other_scores

    def of_words(self, column: str) -> np.ndarray:
        """For each pair."""
        return self.words[column].to_numpy()[self.tags.ids]

    @cached_property
    def standings(self) -> np.ndarray:
        found = standings(self.auto_scores, self.tags.ids, self.words["null"])
        return np.where(self.has_features[self.tags.rows], found, np.nan)

    @cached_property
    def kinds(self) -> np.ndarray:
        own = self.of_words("kind")
        return np.where(self.implied & (own == ""), Kind.PARENT.value, own)

    @cached_property
    def refutable(self) -> np.ndarray:
        """The pairs of which the pixels might show that they are wrong."""
        return (self.kinds == "") & ~np.isnan(self.standings) & (self.flaws[self.tags.rows] == "")

    @cached_property
    def weights(self) -> np.ndarray:
        """So that no photo has much say about the others."""
        return np.minimum(_MOST_TAGS / np.diff(self.tags.starts)[self.tags.rows], 1)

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


def learn_keywords(fitted: Observations) -> Keywords:
    usable = (fitted.of_words("kind") == "") & ~np.isnan(fitted.standings)
    # One owner's uses of a word are much alike, so they count as one.
    weights = fitted.weights * fitted.of_words("owners") / fitted.of_words("photos")
    pairs = fitted.tags.ids[usable], fitted.standings[usable], weights[usable]
    keywords = Keywords.fit(*pairs, fitted.words["concrete"].to_numpy())
    if fitted.knows_meanings or not usable.any():
        return keywords
    reach = pd.Series(pairs[1]).groupby(pairs[0]).quantile(0.9).quantile(0.75)
    return replace(keywords, missed=float(np.interp(reach, _REACH, _MISSED)))


def first_look(
    seen: Observations, keywords: Keywords, tagged: int, contest: Contest | None
) -> pd.DataFrame:
    """For each pair the chances that it is `wrong`, that its word is `visual`, and that it is right
    although it need not show (`unseen`); whether it `competes` as a class; and a `rival`
    class or -1, with its `rival_chance`.

    `tagged` counts the fitted photos with tags.
    """
    known, chances = ~np.isnan(seen.standings), np.zeros((3, len(seen.standings)))
    pairs = seen.tags.ids[known], seen.standings[known]
    chances[:, known] = keywords.judge(*pairs, seen.words["concrete"].to_numpy())
    visual, stray, unseen = chances
    near = (1 - stray - unseen) * near_misses(seen.auto_scores, seen.of_words("photos") / tagged)
    wrong, unseen = (stray + near) / (1 + near), unseen / (1 + near)
    rivals, of_rivals = np.full(len(wrong), -1), np.full(len(wrong), np.nan)
    competes = np.zeros(len(wrong), bool)
    if contest:
        mislabelled, rivals, of_rivals = contest
        photos, owners = seen.of_words("photos"), seen.of_words("owners")
        competes = (photos >= _FEWEST_IN_A_CLASS) & (owners >= FEWEST_OWNERS) & (rivals >= 0)
        wrong, unseen = np.where(competes, mislabelled, wrong), np.where(competes, 0, unseen)
        rivals = np.where(of_rivals >= np.maximum(mislabelled, WORTH_A_LOOK) / 2, rivals, -1)
    wrong[~known] = np.nan
    table = pd.DataFrame({"wrong": wrong, "visual": visual, "unseen": unseen, "competes": competes})
    return table.assign(rival=rivals, rival_chance=of_rivals)


def choose_questions(seen: Observations, first: pd.DataFrame, photos: int) -> pd.DataFrame:
    """`pair`, `row` and `word` for a second look at that many photos, the likeliest wrong first.

    A class is asked about together with its rival, whose row `is_rival`.
    """
    # The network knows English words for things, and says no to any abstract one.
    known = np.append(seen.words["english"].where(seen.words["concrete"] >= 0.5, ""), "")
    doubts = first.assign(
        row=seen.tags.rows, word=known[seen.tags.ids], other=known[first["rival"]]
    )
    understood = (doubts["word"] != "") & ((doubts["other"] != "") | ~doubts["competes"])
    doubts = doubts[seen.refutable & understood & (doubts["visual"] >= 0.5)]
    doubts = doubts[doubts["wrong"] >= _WORTH_ASKING].sort_values(
        "wrong", ascending=False, kind="stable"
    )
    doubts = doubts.groupby("row").head(_MOST_QUESTIONS).assign(is_rival=False)
    doubts["turn"] = pd.factorize(doubts["row"])[0]
    rivals = doubts.assign(word=doubts["other"], is_rival=True)[doubts["competes"]]
    both = pd.concat([doubts, rivals]).sort_values("turn", kind="stable")
    return both.loc[both["turn"] < photos, ["row", "word", "is_rival"]].reset_index(names="pair")


def weigh(
    seen: Observations, first: pd.DataFrame, by_loss: bool, heard: np.ndarray | None = None
) -> Evidence:
    """`heard` is 2 × pairs: a second look's answers on each tag and on its rival, or NaN."""
    words, ids, kinds, standings = seen.words, seen.tags.ids, seen.kinds, seen.standings
    answers, on_rivals = np.full((2, len(ids)), np.nan) if heard is None else heard
    shifts = _PER_RIVAL * (on_rivals - answers), _PER_ANSWER * (_NEUTRAL_ANSWER - answers)
    against = np.exp(np.nan_to_num(np.where(first["competes"], *shifts)))
    # A no speaks for a wrong tag, and as much for a right one that the photo need not show.
    wrong, unseen = first["wrong"].to_numpy(), first["unseen"].to_numpy()
    chances = wrong * against / (1 + (wrong + unseen) * (against - 1))

    reasons, has_features = reasons_unknown(words)[ids], seen.has_features[seen.tags.rows]
    visual = (reasons == "") & has_features
    if not by_loss:
        visual = (first["visual"].to_numpy() >= _SURELY_VISUAL) & ~np.isnan(standings)
        reasons[reasons == ""] = Reason.NOT_VISUAL.value
    reasons[~has_features] = Reason.FEATURELESS_PHOTO.value
    # Without its meaning, a word that is not visual would be confirmed by chance alone.
    confirmed = seen.stand_out & (visual | seen.knows_meanings)
    by_uses = visual & pd.notna(seen.of_words("auc"))
    reasons[confirmed] = Reason.FITS_THE_WORD.value
    supported = by_loss | (standings >= _SOME_SUPPORT) | first["competes"].to_numpy()
    reasons[by_uses & supported] = Reason.GOOD_SCORE.value
    if not by_loss:
        reasons[(against < 1) & (answers > _NEUTRAL_ANSWER)] = Reason.SEEN.value
    spared = (kinds != "") & has_features
    reasons[spared] = np.where(confirmed, Reason.GOOD_SCORE.value, kinds)[spared]
    flaws = seen.flaws[seen.tags.rows]
    reasons[flawed := flaws != ""] = flaws[flaws != ""]
    judgeable, never = visual & ~spared & ~flawed, spared | flawed | ~(visual | seen.knows_meanings)
    # No look may speak for a keyword that is removed. The second misses other senses, such as
    # `boxer` for a dog, and the first misses small things.
    has_support = (standings >= _CONFIRMS_A_WORD) | (answers > _CLEAR_NO)
    is_safe = seen.of_words("may_be_name") | (has_support & ~first["competes"].to_numpy())
    if by_loss:
        is_safe = seen.auto_scores >= _PLAUSIBLE
    pairs = {
        "word": ids,
        "score": seen.scores,
        "chance": chances,
        "weight": seen.weights,
        "review_from": np.select([never, by_uses | ~confirmed], [np.inf, WORTH_A_LOOK], 0.5),
        "reason": pd.Categorical(list(map(str, reasons))),
        "proposed": first["rival"].mask(flawed, -1),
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
