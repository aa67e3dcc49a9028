import numpy as np
import pandas as pd
import pytest

from tagvote.evaluation import controls, lee
from tagvote.evaluation.estimates import Bootstrap, Estimate, Key
from tagvote.evaluation.kennedy import (
    PairTruth,
    concepts_of_queries,
    evaluate_pairs,
    judged_query_tags,
    under_rule,
)
from tagvote.evaluation.metrics import evaluate_scores
from tagvote.evaluation.scoring import score_pairs
from tagvote.methods.folksonomy import Folksonomy
from tagvote.methods.registry import LEE_METHODS
from tagvote.methods.reliable_pairs import mine_pairs
from tagvote.neighbors.points import Points
from tagvote.neighbors.search import search
from tagvote.papers.claims import Claim, kennedy_claims, lee_claims

KS, NEIGHBORS = [36, 108], 20


def mined(world, vectors):
    points, rows = Points.of(vectors), np.arange(len(vectors))
    table = search(points, points, NEIGHBORS)
    return mine_pairs(world.collection, rows, table, NEIGHBORS, None, 10, 1), rows, table


def verdicts(world, vectors):
    """Of every claim about a feature, by the functions that the workflow's jobs call."""
    collection, truth, bootstrap = world.collection, world.truth, Bootstrap(200, 0)
    judged, owners = truth.judged, collection.owners
    voters = Folksonomy(Points.of(vectors), collection.index)
    test = lee.choose_test_photos(collection.index, 500, 0)
    scored = score_pairs(voters, judged["pair"].to_numpy(), dict.fromkeys(LEE_METHODS, KS))
    found = evaluate_scores("f", scored, judged, bootstrap, owners)
    offered = lee.recommend(voters, collection.tags, test, LEE_METHODS, KS)
    found |= lee.evaluate_recommendations("f", offered, test, bootstrap, owners)
    found |= controls.lee_on_shuffled("f", voters, collection, judged, test, KS, bootstrap)
    *run, table = mined(world, vectors)
    truths = {"t": PairTruth(truth, "t", collection.tags)}
    found |= evaluate_pairs("f", [run], collection, NEIGHBORS, truths, bootstrap)
    settings = {"neighbors": NEIGHBORS, "queries": None, "max_distance": None, "shuffles": 3}
    found |= controls.kennedy_on_shuffled(
        "f", collection, table, truth, ["t"], bootstrap, **settings
    )

    def lookup(*key):
        return found[Key(*key)]

    claims = (
        *lee_claims(lookup, ["f"], "t", *KS),
        *kennedy_claims(lookup, ["f"], "t", NEIGHBORS, True),
    )
    return {claim.text: claim.verdict for claim in claims}


def test_on_shuffled_vectors_no_claim_about_a_feature_holds(world):
    assert list(verdicts(world, world.vectors).values()).count("holds") >= 2
    failed = 0
    for seed in (1, 2, 3):
        shuffled = verdicts(world, np.random.default_rng(seed).permutation(world.vectors))
        assert len(shuffled) == 21 and not {"holds", "not tested"} & {*shuffled.values()}, shuffled
        failed += list(shuffled.values()).count("fails control")
    assert failed >= 3  # each of which would have held without one


def test_relabelling_the_neighbours_equals_searching_shuffled_vectors(world):
    photos = np.random.default_rng(0).permutation(len(world.vectors))
    _, rows, table = mined(world, world.vectors)
    quick, _ = controls.mine_shuffled(world.collection, photos, rows, table, NEIGHBORS, None)
    slow, _, _ = mined(world, world.vectors[np.argsort(photos)])
    columns = ["row", "neighbor", "pair", "reliable"]
    assert {*map(tuple, quick[columns].to_numpy())} == {*map(tuple, slow[columns].to_numpy())}


def test_the_yield_curve_ends_at_the_row_of_the_table(world):
    pairs, rows, _ = mined(world, world.vectors)
    pairs = pairs.assign(near=pairs["distance"] < 0.6)
    truth = PairTruth(world.truth, "t", world.collection.tags)
    table = evaluate_pairs(
        "f", [(pairs, rows)], world.collection, 20, {"t": truth}, Bootstrap(20, 0)
    )
    for rule in ("shared_tag", "different_owners"):
        end = truth.precision_against_yield(under_rule(pairs, rule), len(rows)).iloc[-1]
        for source, metric in (("none", "yield"), ("t", "precision")):
            expected = table[Key("reliable_tags", "f", rule, 20, source, metric)].value
            assert 0 < expected < 1 and end[metric] == pytest.approx(expected)


def test_a_query_tag_is_the_name_or_two_of_its_words_in_a_row():
    queries = pd.DataFrame(
        {
            "row": [0, 1, 2],
            "query": ["Golden Gate Bridge"] * 2 + ["Uluru"],
            "relevant": [True, False, True],
        }
    )
    words = [
        "goldengate",
        "bridge",
        "goldenbridge",
        "goldengate",
        "gatebridge",
        "uluru",
        "goldengate",
    ]
    tags = pd.DataFrame({"row": [0, 0, 0, 1, 1, 2, 2], "tag": words})
    judged = judged_query_tags(queries, tags)
    assert judged[["pair", "relevant"]].to_numpy().tolist() == [[0, 1], [3, 0], [4, 0], [5, 1]]
    shown = concepts_of_queries(queries, tags)[["row", "tag"]]
    assert shown.to_numpy().tolist() == [[0, "goldengate"], [2, "uluru"]]


@pytest.mark.parametrize(
    ("shuffled", "verdict"),
    [
        ([0, -0.25, 0.25], "holds"),
        ([0, 0.5, -0.5], "inconclusive"),  # a lead of 1.5 standard errors
        ([1, 1.5, 1], "fails control"),
        ([np.nan] * 3, "inconclusive"),
    ],
)
def test_a_claim_must_beat_its_control(shuffled, verdict):
    ours, control = Estimate(np.array([1.5, 1, 2])), Estimate(np.array(shuffled))
    assert Claim("Lee", "", "scd", ours, 0, "", shuffled=control).verdict == verdict


def test_a_recommended_concept_is_judged_by_what_the_photo_shows():
    offered = pd.DataFrame({"row": [0, 0, 1, 1], "tag": ["sky", "nikon", "sky", "dog"]})
    offered = offered.assign(method="visual", k=5, right=False)
    shown = pd.DataFrame({"truth": "t", "row": [0, 7], "tag": ["sky", "dog"]})
    found = lee.evaluate_recommendations("f", offered, np.arange(2), Bootstrap(20, 0), None, shown)
    values = {key.metric: estimate.value for key, estimate in found.items()}
    assert values == {"p_at_5": 0, "shown": 1 / 3, "concept_share": 3 / 4}


def test_without_owners_no_claim_on_reliable_tags_is_tested():
    claims = kennedy_claims(lambda *_: Estimate(np.ones(3)), ["f"], "t", NEIGHBORS, False)
    assert {claim.verdict for claim in claims} == {"not tested"}


@pytest.mark.parametrize("above", [True, False])
def test_the_smallest_effect_that_a_test_could_show_holds_four_times_in_five(above):
    rng, bootstrap, way = np.random.default_rng(0), Bootstrap(200, 0), 1 if above else -1

    def claim(effect):
        ours, control = (bootstrap.mean(rng.normal(m, size=200)) for m in (effect, 0.2 * way))
        return Claim("Lee", "", "scd", ours, 0, "", above, shuffled=control, family=17)

    effect = np.mean([claim(0).detectable for _ in range(50)])
    assert 0.7 < np.mean([claim(effect).verdict == "holds" for _ in range(200)]) < 0.9
