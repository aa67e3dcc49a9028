import naive
import numpy as np
import pandas as pd
import pytest

import tagvote
from tagvote.api.vector_input import as_labelled
from tagvote.collection.marks import NO_MARKS
from tagvote.collection.tags import TagIndex
from tagvote.evaluation.lee import recommend
from tagvote.features.grid import to_grid
from tagvote.methods.folksonomy import Folksonomy
from tagvote.model.fitted import FittedModel
from tagvote.neighbors.points import OwnerRules, Points, first_copies
from tagvote.verdicts.names import Goal
from tagvote.verdicts.thresholds import calibrated_threshold, judgements_needed


def fitted(vectors, tags, owners=None):
    photos = as_labelled(vectors, tags)
    index = TagIndex.from_table(photos.tags, len(vectors))
    return FittedModel(
        Folksonomy(photos.points, index, OwnerRules(owners), 60), "auto"
    ), photos.tags


def judge(vectors, tags, owners=None, judged=NO_MARKS):
    model, table = fitted(vectors, tags, owners)
    checked = model.check(judged, Goal(loss=0.1))
    return table.join(checked.table), checked.thresholds


def test_the_probe_is_a_weighted_ridge_fit_without_the_fold():
    vectors, tags, _ = naive.planted(400)
    owners = (np.arange(400) ** 0.7).astype(np.int32)
    learner = fitted(vectors, tags, owners)[0].judge.learner
    x, y = learner.folksonomy.points.unit(), learner.labels.toarray()
    weights = np.bincount(owners)[owners] ** -0.5
    variance = np.average(np.square(x - np.average(x, 0, weights)).sum(axis=1), weights=weights)
    kept = weights * (learner.folds != 4)
    x = x - np.average(x, 0, kept)
    penalty = learner.probe.penalty * variance * np.eye(24)
    expected = np.linalg.solve(x.T * kept @ x + penalty, x.T * kept @ y)
    assert pytest.approx(expected, abs=1e-5) == learner.probe.fit(without_fold=4).coefficients.T
    assert pd.Series(learner.folds).groupby(owners).nunique().max() == 1


@pytest.mark.parametrize("k", [5, 69])
def test_copies_with_one_tag_get_one_score(k):
    vectors = np.random.default_rng(0).normal(size=(70, 24)) + np.arange(70)[:, None] // 40
    vectors[1:25] = vectors[0]
    vectors[25] = [*vectors[0, :-2], *vectors[0, :-3:-1]]  # alike at a glance
    model = tagvote.TagModel(k=k).fit(vectors, [["boat"]] * 40 + [["lake"]] * 30)
    assert model.check()["score"][:25].nunique() == 1
    assert first_copies(Points.of(to_grid(vectors))).tolist() == [0] * 25 + [*range(25, 70)]


@pytest.mark.parametrize("wrong", [0.1, 0.4, 0.65])
def test_verdicts_remove_wrong_concepts_and_leave_years(wrong):
    vectors, tags, right = naive.planted(wrong=wrong)
    table, thresholds = judge(vectors, tags)
    concepts, years = table[::2], table[1::2]
    removed, known = (
        (concepts["verdict"] == "remove").array,
        (concepts["verdict"] != "unknown").array,
    )
    # With two wrong tags in three, some concepts look no more visual than a year, and are spared.
    assert known.mean() == 1 if wrong < 0.5 else known.mean() > 0.5
    assert removed[known & ~right].mean() > 0.8 and removed[known & right].mean() < 0.15
    assert set(zip(years["verdict"], years["reason"], strict=True)) == {("unknown", "not visual")}
    assert thresholds.basis == "estimated"


def test_a_wrong_tag_scores_about_zero_whether_frequent_or_rare():
    vectors, tags, right = naive.planted(4000)
    for row, given in enumerate(tags):
        if given[0] == "concept0" and row % 8:
            given[0] = "concept1" if not right[row] else "other"
    table = tagvote.score_tags(vectors, tags, method="auto")[::2][~right]
    medians = table.groupby("tag")["score"].median()
    assert medians[["concept0", "concept2"]].abs().max() < 0.6


def test_owners_keep_a_batch_from_vouching_for_itself():
    vectors, tags, _ = naive.planted()
    owners = np.arange(1500, dtype=np.int32) // 30
    vectors[:30] = vectors[0] + vectors[:30] / 20
    for given in tags[:30]:
        given.append("my trip")
    tags[99].append("once")
    vectors[100] = 0
    with pytest.warns(UserWarning, match="all zero"):
        table, _ = judge(vectors, tags, owners)
    trip = table[table["tag"] == "mytrip"]
    assert set(trip["reason"]) == {"one owner"} and set(trip["votes"]) == set(trip["score"]) == {0}
    assert table.loc[table["tag"] == "once", "reason"].tolist() == ["too rare"]
    assert set(table.loc[table["row"] == 100, "reason"]) == {"featureless photo"}


def test_judgements_overrule_and_only_blind_ones_calibrate():
    vectors, tags, right = naive.planted()
    judged = pd.DataFrame({"pair": 2 * np.arange(200), "relevant": right[:200], "blind": True})
    judged["contested"] = judged.index == 5
    table, thresholds = judge(vectors, tags, judged=judged)
    expected = np.where(judged["contested"], "review", np.where(right[:200], "keep", "remove"))
    assert table["verdict"][judged["pair"]].tolist() == expected.tolist()
    assert (thresholds.basis, thresholds.judgements) == ("calibrated", right[:200].sum())
    assert judge(vectors, tags, judged=judged.assign(blind=False))[1].basis == "estimated"


def test_the_confidence_bound_worked_by_hand():
    # 0.9 ** 44 is the first power below 0.01, and P(at most 3 of 100) is 0.008.
    assert judgements_needed(0.1) == 44
    assert calibrated_threshold(np.arange(43.0), 0.1) == -np.inf
    assert calibrated_threshold(np.arange(44.0), 0.1) == 0
    assert calibrated_threshold(np.arange(100.0), 0.1) == 3


def test_calibrating_on_half_holds_the_loss_on_the_other_in_nine_splits_of_ten():
    vectors, tags, right = naive.planted(3000)
    good = tagvote.score_tags(vectors, tags, method="auto")["score"].to_numpy()[::2][right]
    rng = np.random.default_rng(0)
    halves = (np.array_split(rng.permutation(good), 2) for _ in range(300))
    losses = np.array([(b < calibrated_threshold(a, 0.1)).mean() for a, b in halves])
    assert (losses <= 0.1).mean() >= 0.9 and losses.mean() > 0.06


@pytest.mark.parametrize("method", ["auto", "visual"])
def test_recommendation_never_sees_the_tags_of_its_test_photos(method):
    vectors, tags, _ = naive.planted(600)
    test = np.arange(0, 600, 10)
    secret = [["secret", "concept3"] if row in test else given for row, given in enumerate(tags)]
    plain, changed = (
        recommend(model.folksonomy, table, test, [method], [24])
        for model, table in (fitted(vectors, tags), fitted(vectors, secret))
    )
    pd.testing.assert_frame_equal(plain.drop(columns="right"), changed.drop(columns="right"))
    first = plain[plain["method"] == method].drop_duplicates("row")
    assert first["right"].mean() > 0.6


def test_one_word_full_of_wrong_tags_is_judged_and_clean_words_lose_nothing():
    rng = np.random.default_rng(0)
    shown = np.arange(3000) % 10
    vectors = 3 * rng.normal(size=(10, 24))[shown] + rng.normal(size=(3000, 24))
    given = np.where(rng.random(3000) < 0.09, 0, shown)
    table, _ = judge(vectors, [[f"class{c}"] for c in given])
    assert table["verdict"].tolist() == np.where(given == shown, "keep", "remove").tolist()
