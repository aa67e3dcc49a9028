import re
import sys
from dataclasses import replace
from textwrap import dedent
from types import ModuleType

import numpy as np
import pandas as pd
import pytest
from running import ROOT
from sklearn.metrics import average_precision_score

import tagvote
from tagvote.errors import InputError
from tagvote.evaluation.estimates import Bootstrap, Key
from tagvote.evaluation.own_scores import evaluate_files
from tagvote.evaluation.scoring import score_pairs
from tagvote.evaluation.survey import Survey, Variation
from tagvote.evaluation.survey_tasks import PhotoSubset, SurveyTasks, split
from tagvote.methods.folksonomy import Folksonomy
from tagvote.methods.registry import METHODS, K, Method
from tagvote.methods.scorer import Scorer
from tagvote.neighbors.points import OwnerRules, Points

BOOTSTRAP = Bootstrap(1000, 0)


@pytest.fixture
def survey(world):
    return Survey(world.collection, world.truth, None, BOOTSTRAP, 0.5, 25_000)


def test_the_three_tasks_against_scikit_learn():
    rng = np.random.default_rng(0)
    scores, shown, tagged = (
        rng.random((60, 3)),
        rng.random((60, 3)) < 0.3,
        rng.random((60, 3)) < 0.6,
    )
    words = pd.Index(["a", "b", "c"])

    def pairs(marked):
        return pd.DataFrame({"row": np.nonzero(marked)[0], "tag": words[np.nonzero(marked)[1]]})

    tasks = SurveyTasks(
        PhotoSubset(np.arange(60), pairs(tagged), None),
        pairs(shown).assign(truth="t"),
        words,
        BOOTSTRAP,
    )
    marked = tasks.measure([("f", "m", 0, {"assignment": scores, "retrieval": scores})])
    found = {(key.task, key.metric): estimate.value for key, estimate in marked.items()}
    by_photo = [
        average_precision_score(t, s) if t.any() else 0 for t, s in zip(shown, scores, strict=True)
    ]
    carriers = [(shown[on, c], scores[on, c]) for c, on in enumerate(tagged.T)]
    gains = 1 / np.log2(np.arange(2, 22))
    ndcgs = [t[np.argsort(-s)][:20] @ gains / (np.sort(t)[::-1][:20] @ gains) for t, s in carriers]
    assert 0 in by_photo
    assert found["survey_assignment", "survey_miap"] == pytest.approx(np.mean(by_photo))
    assert found["survey_assignment", "map"] == pytest.approx(
        average_precision_score(shown, scores)
    )
    assert found["survey_retrieval", "ndcg_at_20"] == pytest.approx(np.mean(ndcgs))
    assert found["survey_retrieval", "map"] == pytest.approx(
        np.mean([average_precision_score(*both) for both in carriers])
    )


def test_a_split_keeps_owners_whole_and_noise_moves_its_share(world):
    photos = PhotoSubset.of(world.collection)
    voters, test = split(photos, 0.3, 25_000, 0)
    assert (len(voters), len(test)) == (630, 270) and not {*voters.owners} & {*test.owners}
    assert len(voters.tags) + len(test.tags) == len(photos.tags)
    assert {*voters.thinned(0.1, 0).rows} < {*voters.thinned(0.5, 0).rows}
    kept = len(photos.with_noise(0.4, 0).tags.merge(photos.tags)) / len(photos.tags)
    assert 0.6 < kept < 0.75  # a frequent word may land where it was
    assert photos.with_noise(0, 0).tags.equals(photos.tags)


def test_assignment_never_shows_a_method_the_test_photos_tags(world, survey, monkeypatch):
    class Peeking(Scorer):
        def score(self, queries):
            return np.diff(queries.carried.starts)[queries.asked.rows]

    monkeypatch.setattr(Method, "load", lambda _: Peeking)
    monkeypatch.setitem(METHODS, "peeking", Method("", "Peeking", K.UNUSED))
    found = survey.run("f", [world.vectors], ["peeking"], [10], 10, 1)
    key = Key("survey_assignment", "f", "peeking", 0, "t", "map")
    assert found[key].value == found[key._replace(feature="none", method="random")].value
    monkeypatch.setattr(Peeking, "score", lambda *_: np.zeros(3))
    with pytest.raises(InputError, match=r"peeking must give 6,750 finite scores.*shape \(3,\)"):
        survey.run("f", [world.vectors], ["peeking"], [10], 10, 1)


def test_another_collection_votes_but_not_with_the_test_photos(world):
    strangers = replace(world.collection, photos=world.collection.photos.assign(owner=""))

    def voted_by(vectors):
        both = Survey(world.collection, world.truth, strangers, BOOTSTRAP, 0.5, 300)
        found = both.run("f", [world.vectors, vectors], ["knn"], [1, 30], 30, 1)
        return [found[Key("survey_assignment", "f", "knn", k, "t", "map")].value for k in (1, 30)]

    nearest, many = voted_by(world.vectors)
    assert nearest < 0.35 < 0.5 < many  # a photo's own copy would give the nearest its tags
    assert max(voted_by(world.vectors[::-1])) < 0.15
    with pytest.raises(InputError, match="12 values here and 5 in"):
        voted_by(world.vectors[:, :5])


def test_another_collection_votes_without_the_test_photos_owners(world):
    def sides(test_photos):
        both = Survey(world.collection, world.truth, world.collection, BOOTSTRAP, 0.5, test_photos)
        return both.sides(Variation(0))

    voters, tasks = sides(50)
    theirs = np.isin(world.collection.owners, tasks.test.owners)
    assert voters.rows.tolist() == np.flatnonzero(~theirs).tolist() and theirs.sum() > 100
    with pytest.raises(InputError, match="is by the test photos' owners"):
        sides(900)


def test_sweeps_lose_with_fewer_voters_and_more_noise(world, survey):
    values = {"voters": [0.1, 1], "seed": [0, 1], "noise": [0.8]}
    found = survey.sweep(
        values, feature="f", vectors=[world.vectors], methods=["baseline"], ks=[10], k=10, threads=1
    )
    at = {
        key.feature: estimate.value
        for key, estimate in found.items()
        if (key.task, key.method, key.metric) == ("survey_assignment", "baseline", "map")
    }
    assert at["f:voters=1"] == at["f:seed=0"] != at["f:seed=1"]
    assert max(at["f:voters=0.1"], at["f:noise=0.8"]) < at["f:seed=0"] - 0.1


def test_a_method_with_one_k_does_not_ask_all_of_a_few_voters(world, survey):
    """If all 45 voted on every photo, votes could not tell photos apart."""
    methods, few = ["auto", "tagprop", "visual"], Variation(0, voters=0.1)
    found = survey.run("f", [world.vectors], methods, [45], 45, 1, few)
    ks = {key.method: key.k for key in found if key.feature == "f"}
    assert ks == {"auto": 10, "tagprop": 10, "visual": 45}
    auto = Key("survey_assignment", "f", "auto", 10, "t", "map")
    assert found[auto].value > 0.22  # 0.16 with a limit of 45, and 0.08 in random order
    assert auto._replace(k=45) in survey.run("f", [world.vectors], ["auto"], [45], 45, 1)


@pytest.mark.parametrize("method", ["visual", "tagposition", "tagcooccur+"])
def test_scoring_some_pairs_equals_scoring_all(world, method):
    collection, pairs = world.collection, world.truth.judged["pair"].to_numpy()[::3]
    voters = Folksonomy(
        Points.of(world.vectors), collection.index, OwnerRules(collection.owners), 20
    )
    [(_, _, scores)] = score_pairs(voters, pairs, {method: [20]})
    whole = METHODS[method].load()(voters).score(voters.own)
    assert scores[pairs] == pytest.approx(whole[pairs])


def test_a_file_of_scores_is_measured_as_evaluate_does(world, survey, tmp_path):
    collection, judged, path = world.collection, world.truth.judged, tmp_path / "mine.csv"
    rng, (_, tasks) = np.random.default_rng(0), survey.sides(Variation(0))
    own = judged.assign(image=collection.images(judged["row"]), task="")
    every = pd.DataFrame({"row": tasks.test.rows}).merge(
        tasks.words.to_frame(name="tag"), how="cross"
    )
    every = every.merge(world.truth.concepts, how="left").assign(task="refinement")
    every = every.assign(image=collection.images(every["row"]), relevant=every["truth"].notna())
    rows = pd.concat([own, every], ignore_index=True)
    rows = rows.assign(
        score=rows["relevant"] + rng.normal(size=len(rows)), owner=collection.owners[rows["row"]]
    )
    rows.sample(frac=1, random_state=0).assign(tag=rows["tag"].str.upper()).to_csv(path, sep=";")
    found = evaluate_files({"mine": str(path)}, survey)
    for task, given, metric in (
        ("refinement", "", "caught"),
        ("survey_refinement", "refinement", "map"),
    ):
        part = rows[rows["task"] == given]
        ours = found[Key(task, "file", "mine", 0, "t", metric)]
        assert tagvote.evaluate(part, part).loc[metric].tolist() == pytest.approx(
            [ours.value, *ours.interval]
        )
    assert {key.task for key in found if "survey" in key.task} == {
        "survey_refinement",
        "survey_retrieval",
    }
    rows[:-1].to_csv(path)
    with pytest.raises(InputError, match=r"mine\.csv has no score for 1 of the 6,750 pairs"):
        evaluate_files({"mine": str(path)}, survey)
    part.drop(columns="task").to_csv(path)
    with pytest.raises(InputError, match="add a column `task`"):
        evaluate_files({"mine": str(path)}, survey)


TRUTH = pd.DataFrame({"image": [1, 1, 2, 2, 3], "tag": list("ababa"), "relevant": [0, 1, 1, 0, 0]})
SCORES = TRUTH.assign(score=[2, 1, 2, 1, 0])


def test_the_surveys_miap_counts_every_photo_and_ours_the_mixed_ones():
    found = tagvote.evaluate(SCORES, TRUTH)
    assert found.loc[["survey_miap", "mixed_photo_ap"], "value"].tolist() == [1.5 / 3, 1.5 / 2]
    assert found["low"].isna().all()  # too few to resample


def test_several_methods_get_paired_differences(world):
    truth = world.truth.judged.rename(columns={"row": "image"})
    plain = truth.assign(score=np.random.default_rng(0).normal(size=len(truth)))
    better = plain.assign(score=plain["score"] + 0.05 * truth["relevant"])
    auc = tagvote.evaluate({"plain": plain, "better": better}, truth).loc["better", "auc"]
    assert 0 < auc["gain_low"] < auc["gain"] < auc["gain_high"] < (auc["high"] - auc["low"]) / 2


@pytest.mark.parametrize(
    ("scores", "truth", "message"),
    [
        (SCORES[:-1], TRUTH, "no score for 1 of the 5 pairs.*image '3' with the tag 'a'"),
        (SCORES.assign(score=[1, "0,5", 1, 1, 1]), TRUTH, "Row 1 of scores: the score should be"),
        (SCORES.assign(score=np.inf), TRUTH, "should be a finite number"),
        (SCORES.assign(tag="a"), TRUTH, "Row 1 of scores: this image and tag already have"),
        (TRUTH, TRUTH, "scores needs one column 'score'"),
        (SCORES, TRUTH.assign(tag="a"), "Row 1 of truth: .* judged the other way"),
        (SCORES, TRUTH.assign(relevant=2), "relevant is '2'"),
        (SCORES, TRUTH[TRUTH["relevant"] == 1], "one answer for all pairs"),
        (SCORES.assign(image=SCORES["image"].map("{}.jpg".format)), TRUTH, "No image.*'1.jpg'"),
        (SCORES.assign(tag=SCORES["tag"] + "s"), TRUTH, "No tag matches.*'as'"),
        (pd.concat([SCORES, SCORES.assign(task="retrieval")]), TRUTH, "several tasks"),
        (SCORES, TRUTH[:0], "truth judges no pair"),
        (np.ones(5), TRUTH, "unless it is a DataFrame, must be a path"),
    ],
)
def test_a_fault_in_scores_or_truth_is_named(scores, truth, message):
    with pytest.raises(InputError, match=message):
        tagvote.evaluate(scores, truth)


def test_the_manuals_new_method_beats_chance_on_all_three_tasks(world, survey, monkeypatch):
    manual = (ROOT / "docs/extending.md").read_text(encoding="utf-8")
    code, line = map(dedent, re.findall(r"```python\n(.*?)```", manual, re.DOTALL)[:2])
    module = ModuleType("tagvote.methods.centroid")
    exec(code, vars(module))
    monkeypatch.setitem(sys.modules, module.__name__, module)
    monkeypatch.setitem(METHODS, "centroid", eval(f"{{{line}}}")["centroid"])
    found = survey.run("f", [world.vectors], ["centroid"], [10], 10, 1)
    for task in ("survey_assignment", "survey_refinement", "survey_retrieval"):
        ours = Key(task, "f", "centroid", 0, "t", "map")
        assert (found[ours] - found[ours._replace(feature="none", method="random")]).sign == 1
