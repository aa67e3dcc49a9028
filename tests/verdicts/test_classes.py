"""One label per photo, on simulated vectors."""

import numpy as np
import pandas as pd
import pytest

import tagvote
from tagvote.collection.marks import NO_MARKS
from tagvote.collection.photos import Collection
from tagvote.collection.tags import tag_table
from tagvote.features.grid import to_grid
from tagvote.methods.folksonomy import Meanings
from tagvote.model.fitted import FittedModel
from tagvote.verdicts.names import Goal
from tagvote.verdicts.outliers import flaws_of


def clusters(sizes, seed=0):
    rng = np.random.default_rng(seed)
    truth = np.repeat(np.arange(len(sizes)), sizes)
    return rng.normal(size=(len(sizes), 24))[truth] + rng.normal(size=(len(truth), 24)), truth


def removed(vectors, labels):
    return (tagvote.TagModel().fit(vectors, labels).check()["verdict"] == "remove").to_numpy()


def test_a_consistent_confusion_is_not_learned():
    vectors, truth = clusters([150] * 6)
    wrong = (np.arange(900) % 3 == 0) & (truth < 3)
    gone = removed(vectors, truth + 3 * wrong)
    assert wrong[gone].mean() > 0.9 and gone[wrong].mean() > 0.9


def test_a_few_plain_errors_are_removed():
    vectors, truth = clusters([20] * 12)
    wrong = np.arange(240) % 10 == 0
    gone = removed(vectors, (truth + 7 * wrong) % 12)
    assert wrong[gone].mean() > 0.85 and gone[wrong].mean() > 0.7


def test_small_classes_beside_large_ones_keep_their_right_labels():
    vectors, truth = clusters([600, 400, 200, 20, 12, 10, 3, 1])
    wrong = (np.arange(len(truth)) % 10 == 0) & (truth < 3)
    gone = removed(vectors, np.where(wrong, (truth + 1) % 3, truth))
    assert gone[wrong].mean() > 0.9 and not gone[truth >= 3].any()


def test_labels_that_the_pixels_do_not_tell_are_not_doubted():
    vectors, _ = clusters([600])
    table = tagvote.TagModel().fit(vectors, np.arange(600) % 4).check()
    far = table["reason"] == "outlier"
    assert set(table["verdict"][~far]) == {"unknown"} and far.sum() <= 3


def looks_apart_from_classes(photos, seed):
    """Photos cluster by a look, such as their colour, that goes with the class only loosely."""
    rng = np.random.default_rng(seed)
    truth = rng.choice(8, photos, p=np.array([12, 4, 2, 2, 1, 1, 1, 1]) / 24)
    looks = np.where(rng.random(photos) < 0.5, truth, rng.integers(8, size=photos))
    return 0.5 * rng.normal(size=(8, 24))[looks] + rng.normal(size=(photos, 24)), truth


@pytest.mark.parametrize("photos, seed", [(150, 3), (1000, 1)])
def test_a_weak_features_mistakes_are_not_taken_for_the_labels(photos, seed):
    verdicts = tagvote.TagModel().fit(*looks_apart_from_classes(photos, seed)).check()["verdict"]
    assert (verdicts == "remove").sum() == 0 and (verdicts == "review").mean() < 0.08


def test_an_unseen_photo_is_judged_like_the_fitted():
    vectors, truth = clusters([101] * 4)
    labels, new = (truth + (np.arange(404) % 10 == 5)) % 4, np.arange(404) % 101 == 0
    model = tagvote.TagModel().fit(vectors[~new], labels[~new])
    table = model.check(vectors[new], [0, 1, 3, 9])
    assert table["verdict"].tolist() == ["keep", "keep", "remove", "unknown"]


@pytest.mark.parametrize("tags_each", [1, 2])
def test_a_photo_with_thousands_of_tags_hardly_moves_the_others(tags_each):
    vectors, truth = clusters([100] * 8)
    labels = (truth + (np.arange(800) % 5 == 0)) % 8
    tags = [[f"w{label}", "2020"][:tags_each] for label in labels]
    before, after = (
        tagvote.TagModel().fit(vectors, [*tags[:-1], last]).check().query("image < 799")["verdict"]
        for last in (tags[-1], [f"w{word}" for word in range(3000)])
    )
    assert before.isin(["remove", "review"]).sum() > 100 and (before != after).sum() < 8


def test_without_meanings_a_coarse_texture_is_not_noise():
    blocks, grain = np.indices((4, 4)).sum(axis=0) % 2, np.arange(12) % 3 - 1
    texture = 100 + 16 * np.kron(blocks, np.ones((3, 3))) + 16 * grain  # a ratio of 0.52
    sketches = [texture, *np.tile(np.arange(144), (9, 1))]
    photos = pd.DataFrame({"sketch": [bytes(each.astype("u1")) for each in sketches]})
    assert [flaws_of(photos, meanings)[0] for meanings in (True, False)] == ["noisy", ""]


def doubts_among_sketched(vectors, labels, meanings=None):
    """Photo 0 is blank, and the sketches of 1 and 2 are noise."""
    rng = np.random.default_rng(0)
    sketches = rng.integers(256, size=(90, 3, 3)).repeat(4, axis=1).repeat(4, axis=2)
    sketches[0], sketches[1], sketches[2] = 0, *rng.normal(128, 12, (2, 12, 12))
    photos = pd.DataFrame(
        {"sketch": [bytes(each.astype("u1")) for each in sketches], "owner": "", "image": ""}
    )
    collection = Collection(photos, tag_table(range(90), labels.astype(str)), None, {})
    model = FittedModel.of_collection(
        collection, to_grid(vectors), None, "auto", None, 0, 1, meanings=meanings
    )
    table = model.check(NO_MARKS, Goal()).table.query("verdict != 'keep'")
    return table[["verdict", "reason", "proposed"]].T.to_dict("list")


def test_blank_frames_and_noise_are_outliers_without_a_proposed_class():
    labels = np.arange(90) % 3
    vectors = np.random.default_rng(0).normal(np.eye(8)[labels], 0.1)
    vectors[:2], vectors[3] = vectors[5], np.eye(8)[7]  # only 2 looks like its class, as grass may
    assert doubts_among_sketched(vectors, labels) == {
        row: ["review", "outlier", -1] for row in (0, 1, 3)
    }


def test_a_texture_that_fits_another_class_is_no_outlier():
    labels = np.arange(90) % 3
    vectors = np.random.default_rng(0).normal(np.eye(8)[labels], 0.1)
    vectors[1], vectors[2] = np.eye(8)[0], np.eye(8)[0] + np.eye(8)[7] / 2
    doubts = doubts_among_sketched(vectors, labels, Meanings(0.15 * np.eye(3, 9, dtype="f4")))
    assert doubts[1] == ["remove", "low score", 0] and doubts[2] == ["review", "outlier", -1]
