"""What every registered method owes, and that registering one is enough."""

import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import colours
import naive
import numpy as np
import pandas as pd
import pytest
from running import ROOT, snakemake

import tagvote
from tagvote.api.photo_input import as_labelled
from tagvote.collection.tags import TagIndex
from tagvote.methods.folksonomy import Folksonomy
from tagvote.methods.registry import METHODS, K
from tagvote.methods.scorer import Scorer
from tagvote.neighbors.points import OwnerRules

VECTORS, TAGS, RIGHT = naive.planted(700)
OWNERS = np.arange(700, dtype=np.int32) % 90
every_method = pytest.mark.parametrize("method", METHODS)
with_and_without_owners = pytest.mark.parametrize("owners", [None, OWNERS], ids=["", "owners"])


def those(holds):
    return pytest.mark.parametrize("method", [name for name, m in METHODS.items() if holds(m)])


def fitted(method, owners):
    photos = as_labelled(VECTORS, TAGS)
    voters = Folksonomy(photos.points, TagIndex.from_table(photos.tags, 700), OwnerRules(owners))
    return METHODS[method].load()(voters)


def every_word(queries):
    photos, words = len(queries.points), queries.carried.words
    ids = np.tile(np.arange(len(words), dtype=np.int32), photos)
    return queries.asking(TagIndex(np.arange(photos + 1) * len(words), ids, words))


@those(lambda method: method.needs_pixels)
def test_right_tags_score_above_wrong_ones_on_fitted_and_on_unseen_photos(method):
    model = tagvote.TagModel(method).fit(VECTORS[:500], TAGS[:500])
    for table, right in (
        (model.check(), RIGHT[:500]),
        (model.check(VECTORS[500:], TAGS[500:]), RIGHT[500:]),
    ):
        scores = table["score"].to_numpy()[::2]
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
def test_unseen_photos_do_not_affect_each_other(method, owners):
    model = tagvote.TagModel(method).fit(VECTORS, TAGS, owners)
    vectors, tags = np.vstack([VECTORS[:5] + 0.1, 0 * VECTORS[:1]]), [["concept1", "new"]] * 6
    with pytest.warns(UserWarning, match="all zero"):
        together = model.check(vectors, tags)
    assert np.isfinite(together["score"]).all()
    assert set(together["reason"][1:-2:2]) == {"too rare"}
    assert set(together["reason"][-2:]) == {"featureless photo"}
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
    declared, photos = METHODS[method], as_labelled(VECTORS[:150], TAGS[:150])
    voters = Folksonomy(photos.points, TagIndex.from_table(photos.tags, 150))
    new = as_labelled(VECTORS[150:170], TAGS[150:170])
    tags = TagIndex.in_terms_of(voters.tags.words, new.tags, 20)

    def scores(scorer, points=new.points, tags=tags):
        return scorer.score(every_word(scorer.folksonomy.unseen(points, tags))).reshape(20, -1)

    scorer = declared.load()(voters)
    usual = scores(scorer)
    assert declared.needs_pixels != np.allclose(usual, scores(scorer, photos.points[range(20)]))
    assert declared.needs_tags != np.allclose(usual, scores(scorer, tags=None))
    if declared.k is K.UNUSED:
        assert np.array_equal(usual, scores(declared.load()(replace(voters, wanted_k=2))))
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
def test_threads_and_saving_change_no_bit(method, tmp_path):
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
@pytest.mark.parametrize("photos", [1, 2, 5])
def test_tiny_collections_get_finite_scores_and_no_verdict(method, photos):
    model = tagvote.TagModel(method).fit(VECTORS[:photos], TAGS[:photos])
    table = pd.concat([model.check(), model.check(VECTORS[9:12], TAGS[9:12])])
    assert np.isfinite(table["score"]).all() and set(table["verdict"]) == {"unknown"}
    assert np.isfinite(model.suggest()["score"]).all()


NEW_METHOD = """
from tagvote.methods.scorer import Scorer

class Popularity(Scorer):
    def score(self, queries):
        uses = self.folksonomy.counts(queries)[queries.asked.ids]
        return uses - self.folksonomy.own_uses(queries)
"""
ITS_LINE = '"popular+": Method("tagvote.methods.popularity:Popularity", "Popularity", K.UNUSED),'


def test_a_module_and_a_line_reach_python_the_command_and_the_leaderboard(tmp_path):
    root = tmp_path / "checkout"
    for name in ("rules", "scripts", "envs", "profiles", "src"):
        shutil.copytree(ROOT / name, root / name)
    for name in ("Snakefile", "config.yaml"):
        shutil.copy(ROOT / name, root)
    methods = root / "src/tagvote/methods"
    (methods / "popularity.py").write_text(NEW_METHOD)
    registry = (methods / "registry.py").read_text()
    (methods / "registry.py").write_text(
        registry.replace("\nMETHODS = {", f"\nMETHODS = {{{ITS_LINE}")
    )
    colours.write_collection(tmp_path, 30)
    np.save(tmp_path / "embeddings.npy", np.eye(3)[np.arange(30) % 3])
    rows = ["image,tag,relevant", "0.png,red,1", "0.png,green,0", "1.png,green,1"]
    (tmp_path / "judged.txt").write_text("\n".join(rows))

    code = f"""
import sys; sys.path.insert(0, {str(root / "src")!r})
import tagvote, tagvote.cli.main
print(tagvote.score_tags([[1], [2], [3]], ["a", "a", "b"], method="popular+")["score"].tolist())
command = "run tags.csv --embeddings embeddings.npy --method popular+ --out out"
tagvote.cli.main.main(command.split())
"""
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert printed.startswith("[1.0, 1.0, 0.0]")
    assert set(pd.read_csv(tmp_path / "out/tags.csv")["score"]) == {10}

    settings = "collection=table", "source=.", "collections={table: {judgements: [judged.txt]}}"
    snakemake(tmp_path, "leaderboard", "--config", *settings, "bootstrap=20", root=root)
    board = pd.read_csv(Path(tmp_path, "reports/table/tables/leaderboard.csv")).set_index("method")
    assert board["miap"]["Popularity"] == board["miap"]["Tag frequency"] == 0.75
