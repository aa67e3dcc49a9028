import json
import pickle
import subprocess
import sys
import zipfile
from pathlib import Path

import naive
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import tagvote
from tagvote.methods.auto.probe import Probe

VECTORS, TAGS, RIGHT = naive.planted(600)
NAMES = pd.Index([f"{row}.jpg" for row in range(600)])
JUDGED = pd.DataFrame({"image": NAMES, "tag": [tags[0] for tags in TAGS], "relevant": RIGHT})[:400]


@pytest.fixture
def model():
    return tagvote.TagModel().fit(pd.DataFrame(VECTORS, NAMES), TAGS)


@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(max_examples=15)
@given(naive.collections(), st.sampled_from(["baseline", "rank", "visual", "knn"]))
def test_unseen_photos_are_scored_by_the_equations(collection, method):
    vectors, tags, owners, k = collection
    tags[0].append("a")
    model = tagvote.TagModel(method, k=k).fit(vectors, tags, owners)
    queries = vectors[:3] * 3 + 1
    assume(all(naive.cosine(q, v) < 0.9999 and q.any() for q in queries for v in vectors))
    scores = model.check(queries, [list("zabcd")] * len(queries))["score"]
    expected = [
        naive.relevance(vectors, tags, None, word, k, method, owners, query)
        for query in queries
        for word in "zabcd"
    ]
    assert scores.tolist() == pytest.approx(expected, abs=1e-5)


def test_unseen_photos_get_verdicts_as_good_as_the_fitted_ones():
    vectors, tags, right = naive.planted(3000)
    model = tagvote.TagModel().fit(vectors[:1500], tags[:1500], np.arange(1500) // 5)
    table, right = model.check(vectors[1500:], tags[1500:]), right[1500:]
    removed = (table["verdict"] == "remove").to_numpy()[::2]
    assert removed[~right].mean() > 0.8 and removed[right].mean() < 0.1
    assert set(table["reason"][1::2]) == {"date"}


def test_the_probe_is_fitted_once_and_never_after_loading(monkeypatch, tmp_path):
    fits, fit = [], Probe.fit
    monkeypatch.setattr(Probe, "fit", lambda *a, **k: fits.append(k) or fit(*a, **k))
    model = tagvote.TagModel().fit(VECTORS, TAGS)
    model.save(tmp_path / "model")
    for each in (model, tagvote.TagModel.load(tmp_path / "model")):
        each.check(), each.check(VECTORS[:3], TAGS[:3]), each.suggest(), each.suggest(VECTORS[:3])
    assert len(fits) == 10 + 1  # the folds, and all photos


def test_a_saved_model_answers_the_same_in_a_new_process(model, tmp_path):
    model.calibrate(JUDGED).save(tmp_path / "model")
    ask = "[m.check(), m.suggest(), m.check([[1] * 24], ['concept1']), m.suggest([[1] * 24])]"
    code = "import pickle, sys, tagvote; m = tagvote.TagModel.load(sys.argv[1]); "
    code += f"sys.stdout.buffer.write(pickle.dumps({ask}))"
    answers = pickle.loads(
        subprocess.check_output([sys.executable, "-c", code, tmp_path / "model"])
    )
    for theirs, ours in zip(answers, eval(ask, {"m": model}), strict=True):
        pd.testing.assert_frame_equal(theirs, ours, check_exact=True)


@pytest.mark.parametrize(
    "index",
    [
        pd.Index(range(700, 100, -1)),
        pd.date_range("2020", periods=600),
        pd.MultiIndex.from_product([["a", "b"], range(300)]),
    ],
)
def test_an_index_and_integer_tags_outlive_saving(index, tmp_path):
    model = tagvote.TagModel().fit(pd.DataFrame(VECTORS, index), np.arange(600) % 3)
    model.save(tmp_path / "model")
    checked = tagvote.TagModel.load(tmp_path / "model").check()
    assert checked["image"].tolist() == index.tolist() and checked.equals(model.check())


def test_a_file_that_cannot_be_saved_or_loaded_is_named(model, tmp_path):
    path = tmp_path / "model"
    with pytest.raises(ValueError, match="index cannot be saved"):
        tagvote.TagModel().fit(pd.DataFrame(VECTORS, list(map(Path, NAMES))), TAGS).save(path)
    model.save(path)
    with zipfile.ZipFile(path, "a") as archive, pytest.warns(UserWarning, match="Duplicate"):
        archive.writestr("model.json", json.dumps({"format": 3}))
    with pytest.raises(ValueError, match="newer tagvote"):
        tagvote.TagModel.load(path)
    for content in (path.read_bytes()[:5000], pickle.dumps({}), b"PK\5\6" + bytes(18)):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="not a saved tagvote model"):
            tagvote.TagModel.load(path)


def test_judgements_overrule_calibrate_and_are_replaced(model, tmp_path):
    before = model.check(loss=0.02)
    JUDGED.to_csv(tmp_path / "judged.csv", sep=";", index=False)
    calibrated = model.calibrate(JUDGED).check(loss=0.02)
    assert (calibrated["verdict"][:800:2] == "keep").tolist() == RIGHT[:400].tolist()
    assert not calibrated[800:].equals(before[800:])
    assert model.calibrate(tmp_path / "judged.csv").check(loss=0.02).equals(calibrated)
    browsed = model.calibrate(JUDGED.assign(sample="browsed")).check(loss=0.02)
    assert browsed["verdict"][800:].equals(before["verdict"][800:])
    assert model.calibrate([]).check(loss=0.02).equals(before)


def test_a_lower_loss_removes_less(model):
    fewer, more = ((model.check(loss=loss)["verdict"] == "remove").sum() for loss in (0.01, 0.3))
    assert 0 < fewer < more


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: tagvote.TagModel().check(), "not fitted"),
        (lambda m: tagvote.TagModel(feature="clip"), "no feature 'clip'"),
        (lambda m: tagvote.TagModel(["auto"]), "no method"),
        (lambda m: m.fit(VECTORS, [[]] * 600), "None of the photos has a tag"),
        (lambda m: m.fit(pd.DataFrame(VECTORS, [0, 1] * 300), TAGS), "has 0 more than once"),
        (lambda m: m.check(VECTORS), "both vectors and tags"),
        (lambda m: m.check(VECTORS[:, :5], TAGS), "has 5 columns, but the fitted vectors have 24"),
        (lambda m: m.check(VECTORS[:1], [3]), "must be strings"),
        (lambda m: m.check(loss=10), "loss must be above 0"),
        (lambda m: m.check(precision=1), "precision must be at least 0.5 and below 1"),
        (lambda m: m.check(precision=0.9, loss=0.1), "not both"),
        (lambda m: tagvote.TagModel(feature="siglip2").fit(VECTORS, TAGS), "has 24 columns"),
        (lambda m: m.suggest(VECTORS[0]), "a row per photo"),
        (lambda m: m.suggest(top=0), "top must be"),
        (lambda m: m.calibrate(JUDGED.drop(columns="tag")), "needs one column 'tag'"),
        (lambda m: m.calibrate(JUDGED.assign(image=7)), "no judgement matches"),
        (lambda m: m.calibrate(JUDGED.assign(relevant=0.5)), "Row 0 of judgements: relevant is"),
        (lambda m: m.calibrate(5), "must be a path"),
    ],
)
def test_mistakes_name_their_cause(model, call, message):
    with pytest.raises(ValueError, match=message):
        call(model)


def test_unseen_columns_are_matched_by_name(model, tmp_path):
    model.save(tmp_path / "model")
    loaded, unseen = tagvote.TagModel.load(tmp_path / "model"), pd.DataFrame(VECTORS[:9] + 0.1)
    assert loaded.check(unseen.iloc[:, ::-1], TAGS[:9]).equals(model.check(unseen, TAGS[:9]))
    assert loaded.suggest(unseen.iloc[:, ::-1]).equals(model.suggest(unseen))
    with pytest.raises(ValueError, match="not named as the fitted ones"):
        model.suggest(unseen.add_prefix("x"))


def test_a_fitted_model_can_be_sent_to_another_process(model):
    assert pickle.loads(pickle.dumps(model.calibrate(JUDGED))).check().equals(model.check())


def test_fitted_photos_that_are_given_again_do_not_vouch_for_themselves(model):
    own, rows = model.check().set_index(["image", "tag"]), np.arange(600)[::-7]
    given = model.check(pd.DataFrame(VECTORS, NAMES).iloc[rows], [TAGS[row] for row in rows])
    given = given.set_index(["image", "tag"])
    pd.testing.assert_frame_equal(given, own.loc[given.index])
    assert given["verdict"].isin(["review", "remove"]).sum() > 10


def test_vectors_of_zeros_are_named():
    with pytest.raises(ValueError, match="only zeros"):
        tagvote.TagModel().fit(VECTORS * 0, TAGS)
    with pytest.warns(UserWarning, match="first row 0"):
        tagvote.TagModel("knn").fit(VECTORS * (NAMES != "0.jpg")[:, None], TAGS)
