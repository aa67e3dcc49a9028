import naive
import numpy as np
import pytest

import tagvote
from tagvote import arguments
from tagvote.collection.tags import TagIndex
from tagvote.neighbors.search import search
from tagvote.relevance.methods import LEE_METHODS
from tagvote.relevance.sizing import default_k, default_sweep
from tagvote.relevance.voting import Folksonomy, score_pairs


@pytest.fixture(scope="module")
def voters():
    vectors, tags, _ = naive.planted(60)
    points = arguments.as_points(vectors, "vectors")
    folksonomy = Folksonomy(points, TagIndex.from_table(arguments.as_tag_table(tags, 60), 60))
    return folksonomy, search(points, points, 30)


def test_a_sweep_has_the_bits_of_each_k_alone(voters):
    swept = score_pairs(*voters, LEE_METHODS, [3, 10, 30])
    for method in LEE_METHODS:
        alone = score_pairs(*voters, [method], [10])[method]
        assert np.array_equal(swept[method][:, 1], alone[:, 0])


def test_the_sampled_prior_of_algorithm_1_has_the_equations_as_its_mean(voters):
    expected = score_pairs(*voters, LEE_METHODS, [5, 20])
    drawn = [score_pairs(*voters, LEE_METHODS, [5, 20], sampling_seed=seed) for seed in range(300)]
    for method in LEE_METHODS:
        samples = np.array([scores[method] for scores in drawn])
        assert samples.std(axis=0).min() > 0
        errors = np.abs(samples.mean(axis=0) - expected[method]) / (samples.std(axis=0) / 300**0.5)
        assert errors.max() < 4.5
    again = score_pairs(*voters, ["visual"], [5, 20], sampling_seed=0)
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
