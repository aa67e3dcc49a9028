import naive
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tagvote

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
METHODS = st.sampled_from(["baseline", "rank", "visual", "knn"])

# From photo 0 the cosines are 0.8, 0.6, 0 and -1.
VECTORS = [[5, 0], [4, 3], [3, 4], [0, 5], [-5, 0]]
TAGS = [["sea", "car"], ["sky"], ["sea"], ["sea", "car"], ["car"]]


@pytest.mark.parametrize(
    ("method", "sea", "car"),
    [
        ("baseline", 1 - 2 * 2 / 4, 0 - 2 * 2 / 4),
        ("rank", 1 / 2 - 1.5 * 2 / 4, 0 - 1.5 * 2 / 4),
        ("visual", 0.6 - 2 * (0.6 + 0) / 4, 0 - 2 * (0 - 1) / 4),
        ("knn", 1, 0),
    ],
)
def test_scores_worked_by_hand(method, sea, car):
    scores = tagvote.score_tags(VECTORS, TAGS, method=method, k=2)
    assert list(scores) == ["image", "tag", "score"]
    assert scores[:2].to_numpy().tolist() == [
        [0, "sea", pytest.approx(sea, abs=1e-6)],
        [0, "car", pytest.approx(car, abs=1e-6)],
    ]


def test_owner_rules_worked_by_hand():
    # Photo 1 is the seed's owner's, and photo 3 is its owner's second, so 2 and 4 vote.
    scores = tagvote.score_tags(VECTORS, TAGS, owners="aabbc", method="rank", k=2)
    assert scores["score"][:2].tolist() == pytest.approx([1 - 0.75, 0.5 - 0.75])


@given(naive.collections(), METHODS)
def test_scores_agree_with_the_equations(collection, method):
    vectors, tags, owners, k = collection
    scores = tagvote.score_tags(vectors, tags, owners=owners, method=method, k=k)
    pairs = [(row, tag) for row, given in enumerate(tags) for tag in dict.fromkeys(given)]
    assert list(zip(scores["image"], scores["tag"], strict=True)) == pairs
    expected = [naive.relevance(vectors, tags, row, tag, k, method, owners) for row, tag in pairs]
    assert scores["score"].tolist() == pytest.approx(expected, abs=1e-5)


@given(naive.collections(), METHODS, st.booleans())
def test_suggestions_are_the_best_of_all_words(collection, method, unseen):
    vectors, tags, owners, k = collection
    queries = vectors[::-1] + 1 if unseen else None
    found = tagvote.suggest_tags(
        vectors, tags, queries=queries, owners=owners, method=method, k=k, top=2
    )
    for row in range(len(vectors)):
        seed, query = (None, queries[row]) if unseen else (row, None)
        words = {word for given in tags for word in given} - set([] if unseen else tags[row])
        if not naive.neighbors(vectors, seed, k, owners, query=query):
            words = set()
        expected = {
            w: naive.relevance(vectors, tags, seed, w, k, method, owners, query) for w in words
        }
        mine = found[found["image"] == row]
        assert mine["score"].tolist() == pytest.approx(
            sorted(expected.values())[::-1][:2], abs=1e-5
        )
        assert mine["score"].tolist() == pytest.approx([expected[w] for w in mine["tag"]], abs=1e-5)


def test_tied_suggestions_go_to_the_first_word():
    found = tagvote.suggest_tags(VECTORS, [[], ["z", "b", "m"], [], [], []], k=1, top=2)
    assert found.loc[found["image"] == 0, "tag"].tolist() == ["b", "m"]


@given(naive.collections())
def test_reliable_tags_filter_after_the_search(collection):
    vectors, tags, owners, k = collection
    expected = [
        (row, other, tag)
        for row in range(len(vectors))
        for other in naive.neighbors(vectors, row, k)
        for tag in dict.fromkeys(tags[row])
        if tag in tags[other] and (owners is None or owners[row] != owners[other])
    ]
    found = tagvote.reliable_tags(vectors, tags, owners=owners, k=k)
    assert list(found[["image", "neighbor", "tag"]].itertuples(index=False, name=None)) == expected


def test_distance_is_between_unit_vectors_and_can_be_limited():
    found = tagvote.reliable_tags(VECTORS, TAGS, k=2, max_distance=0.9)
    assert found.to_numpy().tolist() == [
        [0, 2, "sea", pytest.approx(0.8**0.5)],
        [2, 3, "sea", pytest.approx(0.4**0.5)],
        [3, 2, "sea", pytest.approx(0.4**0.5)],
    ]


def test_tags_match_when_normalised_and_keep_their_spelling():
    tags = [["Golden Gate", "Straße", "café", "GOLDENGATE", " "], ["goldengate", "STRASSE", "cafe"]]
    found = tagvote.reliable_tags([[1, 0], [1, 1]], tags, k=1)
    assert found["tag"].tolist() == ["Golden Gate", "Straße", "goldengate", "STRASSE"]


@pytest.mark.parametrize("method", ["visual", "rank", "auto"])
@pytest.mark.parametrize("function", [tagvote.score_tags, tagvote.suggest_tags])
def test_threads_change_no_bit(function, method):
    vectors, tags, _ = naive.planted(2500)
    one, three = (function(vectors, tags, method=method, threads=n) for n in (1, 3))
    pd.testing.assert_frame_equal(one, three, check_exact=True)


def test_the_scale_of_vectors_does_not_matter():
    vectors, tags, _ = naive.planted(200)
    scores = [
        tagvote.score_tags(vectors * scale, tags)["score"] for scale in (1, 2.0**-700, 2.0**700)
    ]
    assert scores[0].equals(scores[1]) and scores[0].equals(scores[2])


@given(naive.collections())
def test_auto_copes_with_collections_too_small_to_learn(collection):
    vectors, tags, owners, k = collection
    for function in (tagvote.score_tags, tagvote.suggest_tags):
        assert np.isfinite(
            function(vectors, tags, owners=owners, method="auto", k=k)["score"]
        ).all()


def test_notices():
    with pytest.warns(UserWarning) as caught:
        scores = tagvote.score_tags(VECTORS, TAGS, k=99)
    assert "lowered to the 4 voters" in str(caught[0].message)
    assert "near zero" in str(caught[1].message)
    assert {warning.filename for warning in caught} == {__file__}
    assert scores["score"].tolist() == pytest.approx([0] * 7, abs=1e-6)
    with pytest.warns(UserWarning, match="all zero, first row 1"):
        tagvote.score_tags([[1], [0], [2], [3]], [["a"]] * 4)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"vectors": [1, 2, 3, 4, 5]}, "matrix of numbers"),
        ({"vectors": [*VECTORS[:3], [np.nan, 1], [1, 1]]}, "Row 3 of vectors"),
        ({"tags": TAGS[:4]}, "tags has 4 entries, but vectors has 5"),
        ({"tags": ["sea", *TAGS[1:]]}, r"tags\[0\] must be a list"),
        ({"tags": [[2019], *TAGS[1:]]}, "must hold strings, not 2019"),
        ({"owners": ["me"] * 5}, "single owner"),
        ({"method": "best"}, "one of baseline, rank, visual"),
        *[({"k": k}, "whole number") for k in (0, -1, 2.5, True, "3")],
    ],
)
def test_bad_arguments_name_their_cause(change, message):
    with pytest.raises(ValueError, match=message):
        tagvote.score_tags(**{"vectors": VECTORS, "tags": TAGS} | change)


@pytest.mark.parametrize(
    "vectors", [pd.Series(list(np.array(VECTORS))), pd.DataFrame(VECTORS, dtype="Float64")]
)
def test_vectors_as_pandas_holds_them(vectors):
    assert tagvote.score_tags(vectors, TAGS).equals(tagvote.score_tags(VECTORS, TAGS))
