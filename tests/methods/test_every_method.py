"""What every registered method owes, and that registering one is enough."""

import sys
from dataclasses import replace
from types import SimpleNamespace

import colours
import naive
import numpy as np
import pandas as pd
import pytest

import tagvote
from tagvote.api.vector_input import as_labelled
from tagvote.collection.tags import TagIndex
from tagvote.formats.bundles import read_bundle, write_bundle
from tagvote.methods.folksonomy import Folksonomy
from tagvote.methods.registry import METHODS, K, Method
from tagvote.methods.scorer import Scorer
from tagvote.neighbors.points import OwnerRules
from tagvote.parallel import one_blas_thread

VECTORS, TAGS, RIGHT = naive.planted(700)
OWNERS = np.arange(700, dtype=np.int32) % 90
every_method = pytest.mark.parametrize("method", METHODS)
with_and_without_owners = pytest.mark.parametrize("owners", [None, OWNERS], ids=["", "owners"])


def those(holds):
    return pytest.mark.parametrize("method", [name for name, m in METHODS.items() if holds(m)])


def fitted(method, owners=None, photos=700, **settings):
    known = as_labelled(VECTORS[:photos], TAGS[:photos])
    tags = TagIndex.from_table(known.tags, photos)
    return METHODS[method].load()(Folksonomy(known.points, tags, OwnerRules(owners), **settings))


def unseen(scorer, vectors, tags):
    voters, new = scorer.folksonomy, as_labelled(vectors, tags)
    return voters.unseen(new.points, TagIndex.in_terms_of(voters.tags.words, new.tags, len(tags)))


def every_word(queries):
    photos, words = len(queries.points), queries.carried.words
    ids = np.tile(np.arange(len(words), dtype=np.int32), photos)
    return queries.asking(TagIndex(np.arange(photos + 1) * len(words), ids, words))


@those(lambda method: method.needs_pixels)
def test_right_tags_score_above_wrong_ones_on_fitted_and_on_unseen_photos(method):
    scorer = fitted(method, photos=500)
    for queries, right in (
        (scorer.folksonomy.own, RIGHT[:500]),
        (unseen(scorer, VECTORS[500:], TAGS[500:]), RIGHT[500:]),
    ):
        scores = scorer.score(queries)[::2]
        assert (scores[right, None] > scores[~right]).mean() > 0.9


@every_method
def test_scores_show_nothing_once_the_vectors_are_shuffled(method):
    shuffled = np.random.default_rng(0).permutation(VECTORS)
    scores = tagvote.score_tags(shuffled, TAGS, method=method)["score"].to_numpy()[::2]
    assert np.sign(scores[RIGHT, None] - scores[~RIGHT]).mean() == pytest.approx(0, abs=0.15)


@every_method
@with_and_without_owners
def test_a_pair_scores_the_same_whatever_else_is_asked(method, owners):
    scorer = fitted(method, owners)
    own, tags = scorer.folksonomy.own, scorer.folksonomy.tags
    every = scorer.score(every_word(own)).reshape(700, -1)
    assert every[tags.rows, tags.ids] == pytest.approx(scorer.score(own), abs=1e-5)
    part = scorer.score(every_word(own[range(300, 420)]))
    assert part == pytest.approx(every[300:420].ravel(), abs=1e-5)


@those(lambda method: not method.stacks)
@with_and_without_owners
@pytest.mark.filterwarnings("ignore:.*all zero")
def test_unseen_photos_do_not_affect_each_other(method, owners):
    scorer = fitted(method, owners)
    vectors, tags = np.vstack([VECTORS[:5] + 0.1, 0 * VECTORS[:1]]), [["concept1", "new"]] * 6
    together = scorer.score(unseen(scorer, vectors, tags))
    assert np.isfinite(together).all()
    assert scorer.score(unseen(scorer, vectors[:1], tags[:1])) == pytest.approx(
        together[:2], abs=1e-6
    )


@pytest.mark.parametrize("method", ["auto", "robustpca"])
@with_and_without_owners
def test_unseen_photos_get_reasons_for_new_words_and_missing_features(method, owners):
    model = tagvote.TagModel(method).fit(VECTORS, TAGS, owners)
    vectors, tags = np.vstack([VECTORS[:5] + 0.1, 0 * VECTORS[:1]]), [["concept1", "new"]] * 6
    with pytest.warns(UserWarning, match="all zero"):
        together = model.check(vectors, tags)
    assert np.isfinite(together["score"]).all()
    assert set(together["reason"][1:-2:2]) == {"too rare"}
    assert set(together["reason"][-2:]) == {"featureless photo"}
    if not METHODS[method].stacks:
        pd.testing.assert_frame_equal(model.check(vectors[:1], tags[:1]), together[:2], atol=1e-6)


@those(lambda method: method.adds_tags)
def test_suggestions_are_words_that_the_photo_lacks_best_first(method):
    found = tagvote.suggest_tags(VECTORS, TAGS, method=method, top=3)
    assert found["image"].tolist() == np.repeat(range(700), 3).tolist()
    assert not any(tag in TAGS[row] for row, tag in found[["image", "tag"]].to_numpy())
    assert (np.diff(found["score"].to_numpy().reshape(700, 3)) <= 0).all()


@those(lambda method: not method.adds_tags)
def test_a_method_that_adds_no_tags_says_so(method):
    with pytest.warns(UserWarning, match="suggests none"):
        assert tagvote.suggest_tags(VECTORS, TAGS, method=method).empty


@every_method
def test_the_registry_tells_what_the_scores_depend_on(method):
    def scores(scorer, vectors=VECTORS[150:170], tags=TAGS[150:170]):
        return scorer.score(every_word(unseen(scorer, vectors, tags))).reshape(20, -1)

    declared, scorer = METHODS[method], fitted(method, photos=150)
    usual, tags = scores(scorer), unseen(scorer, VECTORS[150:170], TAGS[150:170]).carried
    assert declared.needs_pixels != np.allclose(usual, scores(scorer, vectors=VECTORS[:20]))
    assert declared.needs_tags != np.allclose(usual, scores(scorer, tags=TAGS[:20]))
    if declared.k is K.UNUSED:
        assert np.array_equal(usual, scores(fitted(method, photos=150, wanted_k=2)))
    usual[tags.rows, tags.ids] = 0
    assert declared.adds_tags == usual.any()


@pytest.mark.parametrize("method", ["baseline", "visual"])
def test_the_default_suggestions_agree_with_a_methods_own(method):
    scorer = fitted(method, OWNERS)
    own = scorer.folksonomy.own
    (words, scores), (default_words, default_scores) = (
        scorer.suggest(own, 4),
        Scorer.suggest(scorer, own, 4),
    )
    assert default_scores == pytest.approx(scores) and np.array_equal(words, default_words)


@those(lambda method: method.swept)
def test_a_sweep_agrees_with_each_k_alone(method):
    scorer = fitted(method, None)
    [swept] = scorer.sweep([type(scorer)], scorer.folksonomy, [5, 30])
    for column, k in enumerate((5, 30)):
        alone = replace(scorer.folksonomy, wanted_k=k)
        assert np.array_equal(swept[:, column], type(scorer)(alone).score(alone.own))


@every_method
@pytest.mark.filterwarnings("ignore:.*suggests none")
def test_threads_and_handing_back_what_was_learned_change_no_bit(method, tmp_path):
    one, three = (fitted(method, OWNERS, threads=n) for n in (1, 3))
    with one_blas_thread:
        three.learn()
        write_bundle(tmp_path / "learned", three.learned)
        loaded = type(one)(three.folksonomy, read_bundle(tmp_path / "learned", "a bundle"))
        for ask in (
            lambda scorer: scorer.score(scorer.folksonomy.own),
            lambda scorer: scorer.score(unseen(scorer, VECTORS[:50] + 1, TAGS[:50])),
            lambda scorer: scorer.suggest(scorer.folksonomy.own, 5),
            lambda scorer: scorer.suggest(unseen(scorer, VECTORS[:50] + 1, TAGS[:50]), 5),
        ):
            assert np.array_equal(ask(one), ask(loaded))


@pytest.mark.parametrize("method", ["auto", "tagfeature"])
def test_threads_and_saving_change_no_bit_of_a_model(method, tmp_path):
    one, three = (tagvote.TagModel(method, threads=n).fit(VECTORS, TAGS, OWNERS) for n in (1, 3))
    three.save(tmp_path / "model")
    loaded = tagvote.TagModel.load(tmp_path / "model")
    for ask in (
        lambda model: model.check(),
        lambda model: model.check(VECTORS[:50] + 1, TAGS[:50]),
        lambda model: model.suggest(),
        lambda model: model.suggest(VECTORS[:50] + 1),
    ):
        pd.testing.assert_frame_equal(ask(one), ask(loaded), check_exact=True)


@every_method
@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("photos", [1, 2, 5, 12])
def test_tiny_collections_get_finite_scores(method, photos):
    scorer = fitted(method, photos=photos)
    scorer.learn()
    for queries in (scorer.folksonomy.own, unseen(scorer, VECTORS[19:22], TAGS[19:22])):
        words, scores = scorer.suggest(queries, 2)
        assert np.isfinite(scorer.score(queries)).all() and np.isfinite(scores[words >= 0]).all()


@every_method
@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("vectors", [np.ones((30, 2)), np.eye(30, 2)], ids=["same", "zero"])
def test_photos_that_cannot_be_told_apart_get_finite_scores(method, vectors):
    tags = [["all", "odd" if row % 2 else "even"] for row in range(30)]
    assert np.isfinite(tagvote.score_tags(vectors, tags, method=method)["score"]).all()


@every_method
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_where_no_tagged_photo_has_features_no_tag_gets_a_verdict(method):
    """As in a set whose boxes are all too small."""
    vectors = np.vstack([np.zeros((30, 3)), np.eye(3)[np.arange(30) % 3]])
    model = tagvote.TagModel(method).fit(vectors, [["odd"], ["even"]] * 15 + [[]] * 30)
    assert set(model.check()["reason"]) == {"featureless photo"}
    assert np.isfinite(model.suggest()["score"]).all()


@pytest.mark.parametrize("method", ["auto", "visual"])
@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("photos", [1, 2, 5])
def test_tiny_collections_get_no_verdict(method, photos):
    model = tagvote.TagModel(method).fit(VECTORS[:photos], TAGS[:photos])
    table = pd.concat([model.check(), model.check(VECTORS[9:12], TAGS[9:12])])
    assert np.isfinite(table["score"]).all() and set(table["verdict"]) == {"unknown"}
    assert np.isfinite(model.suggest()["score"]).all()


class Popularity(Scorer):
    def score(self, queries):
        uses = self.folksonomy.counts(queries)[queries.asked.ids]
        return uses - self.folksonomy.own_uses(queries)


def test_a_class_and_a_line_reach_python_and_the_command(tmp_path, monkeypatch, command):
    """tests/workflow/test_demo_run.py follows the same method to the leaderboards."""
    monkeypatch.setitem(sys.modules, "popularity", SimpleNamespace(Popularity=Popularity))
    monkeypatch.setitem(METHODS, "popular+", Method("popularity:Popularity", "Popular", K.UNUSED))
    scores = tagvote.score_tags([[1], [2], [3]], ["a", "a", "b"], method="popular+")["score"]
    assert scores.tolist() == [1, 1, 0]
    monkeypatch.chdir(tmp_path)
    colours.write_collection(tmp_path, 30)
    np.save("embeddings.npy", np.eye(3)[np.arange(30) % 3])
    command("run", "tags.csv", "--embeddings", "embeddings.npy", "--method=popular+", "--out=out")
    assert set(pd.read_csv("out/tags.csv")["score"]) == {10}
