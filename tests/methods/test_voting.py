from dataclasses import replace

import naive
import numpy as np
import pytest

import tagvote
from tagvote.api.vector_input import as_labelled
from tagvote.collection.tags import TagIndex
from tagvote.methods.folksonomy import Folksonomy
from tagvote.methods.k_values import default_k, default_sweep
from tagvote.methods.registry import LEE_METHODS, METHODS
from tagvote.methods.tally import find_votes
from tagvote.methods.voting import Voting


@pytest.fixture(scope="module")
def voters():
    vectors, tags, _ = naive.planted(60)
    photos = as_labelled(vectors, tags)
    return Folksonomy(photos.points, TagIndex.from_table(photos.tags, 60))


def sweep(voters, methods, ks, **changes):
    family = [METHODS[name].load() for name in methods]
    return dict(zip(methods, Voting.sweep(family, replace(voters, **changes), ks), strict=True))


def test_a_sweep_has_the_bits_of_each_k_alone(voters):
    swept = sweep(voters, LEE_METHODS, [3, 10, 30])
    for method in LEE_METHODS:
        alone = sweep(voters, [method], [10])[method]
        assert np.array_equal(swept[method][:, 1], alone[:, 0])


def test_the_sampled_prior_of_algorithm_1_has_the_equations_as_its_mean(voters):
    expected = sweep(voters, LEE_METHODS, [5, 20])
    drawn = [
        sweep(voters, LEE_METHODS, [5, 20], samples_prior=True, seed=seed) for seed in range(300)
    ]
    for method in LEE_METHODS:
        samples = np.array([scores[method] for scores in drawn])
        assert samples.std(axis=0).min() > 0
        errors = np.abs(samples.mean(axis=0) - expected[method]) / (samples.std(axis=0) / 300**0.5)
        assert errors.max() < 4.5
    again = sweep(voters, ["visual"], [5, 20], samples_prior=True, seed=0)
    assert np.array_equal(again["visual"], drawn[0]["visual"])


def test_photos_with_more_tags_than_one_pass_takes_agree_with_the_equation():
    rng = np.random.default_rng(0)
    vectors = rng.integers(-9, 10, (12, 3))
    tags = [[f"w{word}" for word in rng.permutation(80)[:size]] for size in (31, 32, 33, 70) * 3]
    scores = tagvote.score_tags(vectors, tags, method="rank", k=5)
    pairs = scores[["image", "tag"]].to_numpy()
    expected = [naive.relevance(vectors, tags, row, word, 5, "rank") for row, word in pairs]
    assert scores["score"].tolist() == pytest.approx(expected)


def test_k_follows_the_size_of_the_collection():
    assert [default_k(n) for n in (2, 12, 100, 2000, 25_000, 10**6)] == [1, 6, 10, 80, 1000, 1000]
    assert default_sweep(25_000) == [100, 250, 500, 1000, 1500, 2000, 2500, 3000]


def test_votes_are_the_same_whether_found_by_word_or_by_photo():
    rng = np.random.default_rng(0)
    given, neighbors = rng.random((60, 50)) < rng.random((60, 1)), rng.integers(-1, 60, (60, 40))
    (rows, ids), starts = np.nonzero(given), np.r_[0, given.sum(axis=1).cumsum()]
    carriers, word_starts = np.nonzero(given.T)[1], np.r_[0, given.sum(axis=0).cumsum()]
    expected = np.argwhere(given[neighbors[rows], ids[:, None]] & (neighbors[rows] >= 0))
    neighbors, ids, carriers = (part.astype(np.int32) for part in (neighbors, ids, carriers))
    for listed in (carriers, carriers[:0]):
        found = np.transpose(find_votes(neighbors, starts, ids, starts, ids, word_starts, listed))
        assert np.array_equal(found[np.argsort(found[:, 0], kind="stable")], expected)
