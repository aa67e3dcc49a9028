"""`p_right`, what answers teach, and the words that are never suggested or merged."""

import numpy as np
import pytest
from scipy import optimize, special

from tagvote.collection.tags import TagIndex, tag_table, usual_spellings
from tagvote.features.grid import to_grid
from tagvote.methods.folksonomy import Folksonomy, Meanings
from tagvote.model.fitted import FittedModel
from tagvote.neighbors.points import Points
from tagvote.verdicts import looks as module
from tagvote.verdicts.looks import Looks
from tagvote.verdicts.vocabulary import Vocabulary

AXES = dict(zip(["dog", "young", "cat", "alive", "car", "sky", "other"], np.eye(48), strict=False))


def along(**shares):
    return sum(share * AXES[axis] for axis, share in shares.items())


def points_of(directions):
    return Points.of(to_grid(np.random.default_rng(0).normal(directions, 0.06)))


@pytest.fixture(scope="module")
def pets():
    """Photo i is of Rex, another dog, a cat or a car, by i % 4."""
    kinds = [along(dog=1, young=0.5), along(dog=1), along(cat=1), along(car=1)]
    return Looks(points_of(kinds * 40), 100)


def test_the_correction_is_the_optimum_of_a_penalised_logistic_regression(pets):
    rows, shown = np.arange(12), np.arange(12) % 4 == 0
    look = pets.learn(0.1 * AXES["dog"], rows[:0])
    centred = pets.points.unit() - pets.centre
    scale = np.sqrt(module._BEND / np.square(centred).sum(axis=1).mean())
    design = np.c_[scale * centred, np.full(len(centred), np.sqrt(module._SHIFT))]

    def loss(weights):
        odds = (look.odds(pets.points) + design @ weights)[rows]
        return np.logaddexp(0, np.where(shown, -odds, odds)).sum() + weights @ weights / 2

    expected = look.odds(pets.points) + design @ optimize.minimize(loss, np.zeros(49)).x
    assert pets.corrected(look, rows, shown).odds(pets.points) == pytest.approx(expected, abs=0.05)


def test_five_examples_outweigh_what_a_name_means(pets):
    examples, name = np.arange(0, 20, 4), along(dog=0.03, cat=0.1)
    odds = pets.corrected(pets.learn(name, examples), examples, np.ones(5, bool)).odds(pets.points)
    assert odds[::4].min() > odds[2::4].max() and odds[::4].mean() > odds[1::4].mean() + 0.5
    assert pets.learn(name, examples[:0]).odds(pets.points).argmax() % 4 == 2


def test_cosines_are_about_the_mean_photo_and_a_featureless_one_has_no_chance(pets):
    centred = pets.points.unit() - pets.centre
    centred /= np.linalg.norm(centred, axis=1, keepdims=True)
    assert pets.cosines(3) == pytest.approx(centred @ centred[3], abs=1e-4)
    blank = Points.of(np.zeros((1, 48), np.int16))
    assert special.expit(pets.learn(None, np.arange(4)).odds(blank)).tolist() == [0]


@pytest.fixture(scope="module")
def advice():
    """Sixty photos each of a dog, of a cat under the sky, and of a car. Some dogs are young."""
    meanings = {
        "dog": along(dog=1, alive=0.5),
        "dogs": along(dog=1, alive=0.5, other=0.7),
        "puppy": along(dog=0.6, alive=0.3, young=0.38),
        "cat": along(cat=1, alive=0.5),
        "猫": along(cat=1, alive=0.5, other=0.9),
        "animal": along(dog=0.4, cat=0.4, alive=1),
        "sky": along(sky=1.5),
        "car": along(car=1),
        "automobile": along(car=1, other=0.3),
        "2020": along(other=1),
    }
    shown = [along(dog=1, alive=1, young=n < 5) for n in range(60)]
    shown += [along(cat=1, alive=1, sky=1)] * 60 + [along(car=1)] * 60
    given = {
        "puppy": range(5),
        "dog": range(5, 45),
        "dogs": range(45, 50),
        "cat": range(60, 100),
        "猫": range(100, 105),
        "animal": [*range(5, 15), *range(60, 70), 59, 118, 119],
        "sky": range(90, 117),
        "car": range(120, 160),
        "automobile": range(160, 165),
        "2020": range(180),
    }
    table = tag_table(*zip(*((row, w) for w, rows in given.items() for row in rows), strict=True))
    index = TagIndex.from_table(table, len(shown))
    vectors = np.pad([0.1 * meanings[word] for word in index.words], [(0, 0), (0, 1)])
    voters = Folksonomy(points_of(shown), index, meanings=Meanings(vectors.astype("f4")))
    model = FittedModel(voters, "auto", None, Vocabulary(usual_spellings(table)))
    return (merges := model.merges(table)), model.shortlist(merges)


def test_a_translation_is_called_so_and_a_kind_does_not_join_its_parent(advice):
    assert sorted(advice[0][["tag", "into", "kind"]].to_numpy().tolist()) == [
        ["automobile", "car", "synonym"],
        ["dogs", "dog", "plural"],
        ["猫", "cat", "translation"],
    ]


def test_no_plural_translation_or_parent_of_a_tag_is_suggested(advice):
    found = advice[1]
    rows = found.groupby("tag")["row"].agg(list)
    assert rows["dog"] == list(range(50, 60)) and rows["cat"] == list(range(105, 120))
    assert set(rows["animal"]) <= {*range(50, 59), *range(105, 118)}
    assert set(rows["sky"]) >= set(range(60, 90))  # which only comes with cats
    assert not {"dogs", "猫", "automobile"} & set(rows.index)
    assert found.equals(found.sort_values(["row", "p_right"], ascending=[True, False]))
    assert found["p_right"].between(0.75, 1).all()
