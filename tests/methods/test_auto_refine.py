"""How auto-refine ranks the words on a photo."""

import math

import naive
import numpy as np
import pytest

from tagvote.api.vector_input import as_labelled
from tagvote.collection.tags import TagIndex
from tagvote.methods.auto import refinement
from tagvote.methods.auto.refinement import AutoRefine
from tagvote.methods.auto.scorer import Auto
from tagvote.methods.folksonomy import Folksonomy
from tagvote.methods.survey.training import fit_sigmoid


def folksonomy(vectors, tags):
    photos = as_labelled(vectors, tags)
    return Folksonomy(photos.points, TagIndex.from_table(photos.tags, len(tags)))


def for_every_word(answer, queries):
    photos, words = len(queries.points), queries.carried.words
    ids = np.tile(np.arange(len(words), dtype=np.int32), photos)
    asked = TagIndex(np.arange(photos + 1) * len(words), ids, words)
    return answer(queries.asking(asked)).reshape(photos, -1)


def test_without_tags_it_is_each_words_logistic_regression_on_the_score():
    vectors, tags, _ = naive.planted(900)
    auto = Auto(voters := folksonomy(vectors[:800], [*tags[:799], ["rare"]]))
    unseen = voters.unseen(as_labelled(vectors[800:], tags[800:]).points)
    scores, odds = (
        for_every_word(answer, unseen) for answer in (auto.score, AutoRefine(voters).score)
    )
    assert np.array_equal(
        scores.argsort(axis=0, kind="stable"), odds.argsort(axis=0, kind="stable")
    )
    own, word = for_every_word(auto.score, voters.own), voters.tags.words.get_loc("concept3")
    given = np.array(["concept3" in row for row in tags[:799]] + [False])
    # With Platt's targets, over all photos in place of percentiles. 2 cells in 11 are ones.
    exact = fit_sigmoid(own[:, word], given, weight_of_ones=11 / 2)
    expected = np.polyval(exact, scores[:, word])
    assert odds[:, word] == pytest.approx(expected, abs=0.1) and np.ptp(expected) > 2
    assert odds[:, -1].max() < odds[:, word].min()


def test_a_photos_tags_add_their_lift_among_the_other_photos(monkeypatch):
    rng = np.random.default_rng(0)
    tags = [list(rng.permutation(list("abcde"))[: rng.integers(4)]) for _ in range(30)]
    voters, new = folksonomy(np.ones((30, 1)), tags), as_labelled([[1]], [["b", "new"]])
    unseen = voters.unseen(new.points, TagIndex.in_terms_of(voters.tags.words, new.tags, 1))

    def added(own, others, word):
        rate = (sum(word in row for row in others) + 1) / (len(others) + 1)
        company = [[word in row for row in others if tag in row] for tag in own if tag != word]
        lifts = [math.log((sum(has) + 10 * rate) / (len(has) + 10) / rate) for has in company]
        return 2 * (word in own) + sum(lifts) / math.sqrt(len(lifts) or 1) / 4

    fitted = [[added(tags[x], tags[:x] + tags[x + 1 :], w) for w in "abcde"] for x in range(30)]
    others = [[added(["b", "new"], tags, word) for word in [*"abcde", "new"]]]
    for queries, expected in ((voters.own, fitted), (unseen, others)):
        both = for_every_word(AutoRefine(voters).score, queries)
        with monkeypatch.context() as patch:
            patch.setattr(refinement, "by_tags", lambda *_: 0)
            pixels = for_every_word(AutoRefine(voters).score, queries)
        assert both - pixels == pytest.approx(np.array(expected))
