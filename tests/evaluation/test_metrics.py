from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tagvote.evaluation.estimates import Bootstrap, Estimate, Key
from tagvote.evaluation.metrics import (
    evaluate_scores,
    ranking_metrics,
    refinement_metrics,
    unanswerable,
)
from tagvote.papers import lee_model as theory
from tagvote.papers.claims import Claim, lee_claims

BOOTSTRAP = Bootstrap(50, 0)


def metrics_of_one_order(relevant):
    hits, ranks = np.array(relevant, float), np.arange(1, len(relevant) + 1)
    gains = 1 / np.log2(ranks + 1)
    pairs = [a > b for i, a in enumerate(hits) for b in hits[i + 1 :] if a != b]
    return {
        "p_at_5": hits[:5].sum() / 5,
        "ap": (hits * hits.cumsum() / ranks).sum() / hits.sum(),
        "ndcg": hits @ gains / (np.sort(hits)[::-1] @ gains),
        "auc": np.mean(pairs),
    }


@given(st.lists(st.tuples(st.integers(0, 2), st.booleans()), max_size=4), st.integers(0, 2))
def test_ranking_metrics_are_means_over_all_tied_orders(items, score):
    items = [*items, (score, True), (1, False)]
    orders = [o for o in permutations(items) if all(np.diff([s for s, _ in o]) <= 0)]
    expected = pd.DataFrame([metrics_of_one_order([r for _, r in o]) for o in orders]).mean()
    scores, relevant = map(np.array, zip(*items, (1, True), strict=True))
    groups = np.array([7] * len(items) + [3])  # another group, which must not leak in
    found = ranking_metrics(groups, scores, relevant).loc[7]
    assert found[expected.index].tolist() == pytest.approx(expected.tolist())


def test_refinement_worked_by_hand():
    # One of ten relevant tags may go, so the threshold is 2; a wrong tag at 2 stays.
    scores = np.array([*range(1, 11), 0, 1, 1.5, 2, 9.5])
    found = refinement_metrics(scores, np.arange(15) < 10, np.arange(15), BOOTSTRAP)
    assert {name: estimate.value for name, estimate in found.items()} == pytest.approx(
        {
            "caught": 3 / 5,
            "noise_level": 2 / 11,
            "auc": (10 + 9.5 + 9 + 8.5 + 1) / 50,
            "mean_relevant": 5.5,
            "mean_non_relevant": 2.8,
        }
    )


def test_a_tie_that_would_cost_too_much_is_kept_whole():
    scores = np.array([1, 1, *range(3, 11), 0, 1], float)
    assert (
        refinement_metrics(scores, np.arange(12) < 10, np.arange(12), BOOTSTRAP)["caught"].value
        == 0.5
    )


def test_a_replicate_is_the_metric_of_its_resampled_photos():
    rng = np.random.default_rng(0)
    scores, relevant, photos = (
        rng.integers(20, size=90) * 1.0,
        rng.random(90) < 0.7,
        np.arange(90) // 3,
    )
    repeats = BOOTSTRAP.counts(30)[1][photos]
    resampled = refinement_metrics(
        *(np.repeat(a, repeats) for a in (scores, relevant, photos)), BOOTSTRAP
    )
    for name, estimate in refinement_metrics(scores, relevant, photos, BOOTSTRAP).items():
        assert estimate.values[1] == pytest.approx(resampled[name].value)


def test_a_query_with_fewer_than_ten_photos_is_left_out():
    tags = ["sky"] * 10 + ["dog"] * 9
    judged = pd.DataFrame({"truth": "t", "pair": range(19), "row": range(19), "tag": tags})
    judged["relevant"] = judged["pair"] < 3
    found = evaluate_scores("f", [("m", 1, -np.arange(19.0))], judged, BOOTSTRAP)
    assert found[Key("retrieval", "f", "m", 1, "t", "p_at_5")].units.tolist() == [0.6]
    concepts = pd.DataFrame({"truth": "t", "tag": ["sky", "dog", "male"]})
    assert unanswerable(judged, concepts, "t") == ["dog", "male"]


def test_copies_within_a_cluster_do_not_narrow_an_interval():
    values = np.random.default_rng(0).normal(size=20)
    copies = BOOTSTRAP.mean(np.repeat(values, 36), np.repeat(np.arange(20), 36))
    assert copies.interval == pytest.approx(BOOTSTRAP.mean(values).interval)
    assert np.isnan(BOOTSTRAP.mean(values, np.arange(20) % 4).interval).all()


def test_a_ratio_has_no_interval_if_its_denominator_spans_zero():
    change = Estimate(np.array([1.0, 1, 2]))
    assert change.relative_to(Estimate(np.array([-2.0, -1, -4]))).interval == pytest.approx(
        (0.5, 1), abs=0.02
    )
    unsure = change.relative_to(Estimate(np.array([2.0, -1, 4])))
    assert unsure.value == 0.5 and np.isnan(unsure.interval).all()


def test_differences_are_paired():
    rng = np.random.default_rng(0)
    first = rng.normal(0, 10, 30)
    second = first + rng.normal(0.1, 0.1, 30)
    difference = BOOTSTRAP.mean(second) - BOOTSTRAP.mean(first)
    assert 0.03 < difference.interval[0] < difference.value < difference.interval[1] < 0.2
    assert difference.p_value() == pytest.approx(stats.ttest_rel(second, first).pvalue)


@pytest.mark.parametrize(
    ("replicates", "above", "verdict"),
    [
        ([1, 2], True, "holds"),
        ([1, 2], False, "opposite"),
        ([-2, -1], False, "holds"),
        ([-1, 2], True, "inconclusive"),
        ([0, 0], True, "inconclusive"),
        ([], True, "inconclusive"),
    ],
)
def test_a_verdict_needs_the_whole_interval(replicates, above, verdict):
    ours = Estimate(np.array([1.0, *replicates]))
    assert Claim("Lee", "", "scd", ours, 0, "", above).verdict == verdict


def test_the_claims_formulas_give_the_percentages_that_lee_prints():
    claims = list(lee_claims(lambda *_: Estimate.exact(np.nan), ["bovw"], "t", 1000, 3000))
    assert [round(claim.printed, 2) for claim in claims[:4]] == [-0.63, 0.60, 0.11, 0.18]
    assert all((c.printed > 0) == c.above for c in claims if not np.isnan(c.printed))


def test_the_model_gives_equations_5_and_7():
    photos, size, gap, turn, larger = 25_000, 800, 0.3, 1000, 3000
    relevant, other = (
        -np.diff(
            theory.predicted_relevance(np.array([turn, larger]), turn, photos, kind, size, gap)
        )
        for kind in (True, False)
    )
    assert relevant == pytest.approx((larger - turn) * size / photos * gap)
    assert other == pytest.approx((larger - turn) * -size * turn / (photos * (photos - turn)) * gap)


@pytest.mark.parametrize("relevant", [True, False])
def test_the_fit_recovers_k_prime(relevant):
    k = np.arange(0, 2001, 20)
    assert theory.fit_turn(k, theory.share_found(k, 613, 2000, relevant), 2000, relevant) == 613


def test_without_relevant_tags_there_is_no_threshold():
    found = refinement_metrics(np.arange(6.0), np.zeros(6, bool), np.arange(6), BOOTSTRAP)
    assert np.isnan([found["caught"].value, found["noise_level"].value]).all()
