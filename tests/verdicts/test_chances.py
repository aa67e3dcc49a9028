import naive
import numpy as np
import pandas as pd
import pytest
from scipy import special

import tagvote
from tagvote.verdicts.deciding import Correction, by_precision
from tagvote.verdicts.evidence import standings
from tagvote.verdicts.keywords import Keywords
from tagvote.verdicts.names import Goal


@pytest.mark.filterwarnings("error")
def test_standings_worked_by_hand():
    normal = special.ndtri(np.linspace(0, 1, 101).clip(0.001, 0.999)).astype(np.float32)
    nulls = pd.Series([0.1 * normal, None, np.zeros(101, np.float32), np.full(101, np.inf)])
    found = standings(
        np.array([-0.1, 0, 0.1, 0.5, 9, 0, 1]), np.array([0, 0, 0, 0, 1, 2, 3]), nulls
    )
    assert found == pytest.approx([-1, 0, 1, 5, np.nan, 0, np.nan], abs=0.06, nan_ok=True)


def test_the_threshold_worked_by_hand():
    chances = np.array([0.99, 0.98, 0.8, 0.6, 0.1])
    assert by_precision(chances, 0.9, 0).remove == 0.8  # the means: .99, .985, .92, .84
    assert by_precision(np.array([*[1.0] * 50, 0.6]), 0.9, 0).remove == 0.9
    assert by_precision(np.array([0.95, 0.8, 0.8]), 0.9, 0).remove == 0.9  # a tie stays whole
    assert by_precision(np.empty(0), 0.8, 0).remove == 0.8


@pytest.mark.parametrize("rate", [0, 0.2, 0.4])
def test_the_noise_rate_is_found_beside_words_that_hide_half_their_tags(rate):
    rng = np.random.default_rng(0)
    words = np.repeat(np.arange(30), 150)
    wrong = rng.random(len(words)) < rate
    hidden = rng.random(len(words)) < np.select([words < 20, words < 25], [0.02, 0.5], 1)
    found = np.where(wrong | hidden, rng.normal(size=len(words)), rng.gamma(10, 0.5, len(words)))
    model = Keywords.fit(words, found, np.ones(len(words)), np.full(30, 0.5))
    visual, stray, unseen = model.judge(words, found, np.full(30, 0.5))
    assert model.rate == pytest.approx(rate, abs=0.04)
    assert (visual[::150] > 0.99).tolist() == [True] * 25 + [False] * 5
    assert (np.diff(stray[:150][np.argsort(found[:150])]) <= 0).all()
    assert stray[words >= 20].max() < 0.7 and unseen[words >= 20].max() > 0.3
    assert (stray[words < 20].max() > 0.85) == (rate > 0)


def test_judgements_correct_all_words_and_their_own_the_most():
    chances, words = np.full(30, 0.8), np.arange(30) % 3
    corrected = Correction.fit(chances, words, words == 2)(np.full(4, 0.8), np.arange(4))
    assert corrected[0] == pytest.approx(corrected[1]) and corrected[0] < 0.25
    assert corrected[0] < corrected[3] < 0.8 < corrected[2] + 0.05


@pytest.mark.parametrize("classes", [False, True])
@pytest.mark.parametrize("noise", [0, 0.2, 0.4])
def test_removals_are_precise_and_a_second_cleaning_finds_little(noise, classes):
    vectors, tags, right = naive.planted(concepts=20, wrong=noise)
    step, given = (1, [each[:1] for each in tags]) if classes else (2, tags)
    table = tagvote.TagModel().fit(vectors, given).check()[::step]
    removed = (table["verdict"] == "remove").to_numpy()
    assert table["p_wrong"].mean() == pytest.approx(noise, abs=0.08)
    if noise:
        assert (~right)[removed].mean() > 0.85 and removed[~right].mean() > 0.6
    else:
        assert not removed.any()
    cleaned = [each[1:] if gone else each for each, gone in zip(given, removed, strict=True)]
    assert (tagvote.TagModel().fit(vectors, cleaned).check()["verdict"] == "remove").sum() < 15


def test_a_higher_precision_removes_less_and_marks_that_disagree_remove_less_still():
    vectors, tags, _ = naive.planted()
    model = tagvote.TagModel().fit(vectors, tags)
    few, usual, many = (
        model.check(precision=p).query("verdict == 'remove'") for p in (0.97, 0.9, 0.6)
    )
    assert len(few) < len(usual) < len(many)
    model.calibrate(
        usual[:40].assign(relevant=True, sample="browsed")[["image", "tag", "relevant", "sample"]]
    )
    after = model.check()
    assert not (after["verdict"] == "remove").any()
    assert after["p_wrong"][usual.index[:40]].tolist() == [0] * 40


@pytest.mark.parametrize("goal", [{}, {"loss": 0.3}])
def test_a_visual_place_is_never_removed(goal):
    vectors, tags, right = naive.planted(concepts=20, wrong=0.4)
    renamed = [[tag.replace("concept0", "Paris") for tag in each] for each in tags]
    table = tagvote.TagModel().fit(vectors, renamed).check(**goal)[::2].assign(right=right)
    paris = table[table["tag"] == "Paris"]
    assert set(paris["reason"]) <= {"good score", "place"} and "remove" in set(table["verdict"])
    assert (paris["verdict"] == "keep")[~paris["right"]].mean() < 0.1
    assert paris["p_wrong"].isna().equals(paris["verdict"] == "unknown")


def test_a_word_that_may_be_a_name_is_doubted_but_not_removed():
    vectors, tags, _ = naive.planted(concepts=20, wrong=0.4)
    renamed = [[tag.replace("concept0", "Heathrow") for tag in each] for each in tags]
    table = tagvote.TagModel().fit(vectors, renamed).check()
    assert set(table.loc[table["tag"] == "Heathrow", "verdict"]) == {"keep", "review"}


def test_a_weak_feature_that_misses_a_third_of_each_class_removes_no_clean_label():
    rng = np.random.default_rng(0)
    labels = np.arange(900) % 15
    seen = 0.4 * rng.normal(size=(15, 24))[labels] * (rng.random((900, 1)) > 0.33)
    table = tagvote.TagModel().fit(seen + rng.normal(size=(900, 24)), labels).check()
    assert "keep" in set(table["verdict"]) and "remove" not in set(table["verdict"])


def test_picked_marks_correct_only_their_word_and_wrong_ones_alone_hardly_that():
    def after(wrong):
        marked = np.full(len(wrong), 0.1), np.zeros(len(wrong), int), np.array(wrong)
        return Correction.fit_to_picked(*marked)(np.array([0.1, 0.1]), np.array([0, 1]))

    assert after([True] * 200) == pytest.approx(after([True]), abs=1e-4)
    assert 0.1 < after([True])[0] < 0.25 and after([True])[1] == 0.1
    assert after([True, False] * 100)[0] == pytest.approx(0.5, abs=0.02)
    assert after([False] * 50)[0] < 0.04


def test_a_blind_sample_tells_the_share_of_wrong_tags():
    vectors, tags, _ = naive.planted(300)
    fitted = tagvote.TagModel().fit(vectors, tags)._fitted[1]
    # The odd pairs are years, which pixels cannot judge, and the last ten were browsed.
    marks = pd.DataFrame({"pair": range(50), "contested": False})
    marks = marks.assign(relevant=marks["pair"] >= 10, blind=marks["pair"] < 40)
    lesson = fitted.check(marks, Goal()).lesson
    assert "5 of 20 tags are wrong" in lesson and "about 25%" in lesson and "9% to 49%" in lesson
    assert not fitted.check(marks[40:], Goal()).lesson


def test_a_weak_feature_sends_keywords_to_review_and_removes_none():
    vectors, tags, right = naive.planted()
    vectors = vectors + np.random.default_rng(1).normal(0, 1.5 * vectors.std(), vectors.shape)
    verdicts = tagvote.TagModel().fit(vectors, tags).check()["verdict"][::2]
    assert "remove" not in set(verdicts) and (~right)[verdicts == "review"].mean() > 0.4
