"""Parents, venues and names, as a collection itself shows them."""

import numpy as np
import pytest

import tagvote
from tagvote.collection.marks import NO_MARKS
from tagvote.collection.tags import TagIndex, tag_table, usual_spellings
from tagvote.features.grid import to_grid
from tagvote.methods.folksonomy import Folksonomy, Meanings
from tagvote.model.fitted import FittedModel
from tagvote.neighbors.points import Points
from tagvote.verdicts.names import Goal
from tagvote.verdicts.nesting import find_parents, implied
from tagvote.verdicts.vocabulary import Vocabulary


def table_of(lists):
    rows = [row for row, tags in enumerate(lists) for _ in tags]
    return tag_table(rows, [tag for tags in lists for tag in tags])


def links(lists, branches=()):
    tags = TagIndex.from_table(table_of(lists), len(lists))
    parents = find_parents(tags, branches)
    found = {(tags.words[a], tags.words[b]) for a, b in zip(*parents.nonzero(), strict=True)}
    return found, implied(tags, parents)


def test_parents_worked_by_hand():
    zoo = [["zoo", "lion"]] * 5 + [["zoo", "ape"]] * 5 + [["zoo"]]
    sky = [["sky", "kite"]] * 3 + [["sky"]] * 9  # most of its photos have no narrower word
    twins = [["auto", "car"]] * 8
    found, is_implied = links(zoo + sky + twins)
    assert found == {("lion", "zoo"), ("ape", "zoo")}
    assert np.flatnonzero(is_implied).tolist() == list(range(0, 20, 2))


def test_a_hierarchy_states_parents_however_rare():
    found, is_implied = links([["Birds", "wren"], ["birds"]], [["Nature", "Birds", "Wren"]])
    assert found == {("wren", "birds")} and is_implied.tolist() == [True, False, False]
    assert not links([["orange"]], [["Orange", "orange"]])[0]


def test_a_parent_is_not_doubted_where_a_child_brings_it():
    rng, subjects = np.random.default_rng(0), np.arange(600) % 12
    vectors = rng.normal(size=(12, 24))[subjects] + rng.normal(size=(600, 24))
    given = (subjects + 6 * (np.arange(600) % 5 == 0)) % 12
    tags = [[f"thing{n}", *["collective"] * int(n < 4)] for n in given]
    tags[7].append("collective")
    table = tagvote.TagModel().fit(vectors, tags).check().query("tag == 'collective'")
    assert table.loc[table["verdict"].isin(["review", "remove"]), "image"].tolist() == [7]
    assert set(table["reason"]) >= {"broader word", "good score"}


def fitted(lists, shown, abstract=()):
    """Photo i shows the word `shown[i]`, if any, and the words' meanings point those ways."""
    rng, table = np.random.default_rng(0), table_of(lists)
    index = TagIndex.from_table(table, len(lists))
    axes = np.eye(32)[: len(index.words)]
    photos = 6 * np.eye(32)[index.words.get_indexer(shown)] + rng.normal(size=(len(lists), 32))
    meanings = np.column_stack([0.15 * axes, index.words.isin(abstract)]).astype(np.float32)
    folksonomy = Folksonomy(Points.of(to_grid(photos)), index, meanings=Meanings(meanings))
    return FittedModel(folksonomy, "auto", None, Vocabulary(usual_spellings(table))), table


def test_a_parent_is_not_suggested():
    shown = ["lion", "ape", "car", "boat"] * 30
    lists = [[word, "animal" if word in ("lion", "ape") else "2020"] for word in shown]
    lists[0] = ["2020"]
    model, table = fitted(lists, shown)
    assert model.shortlist(model.merges(table))["tag"].tolist() == ["lion"]


@pytest.mark.parametrize(("seen", "reason"), [("robin", "borderline score"), ("", "name")])
def test_a_name_is_a_thing_where_its_photos_show_that(seen, reason):
    given = ["robin", "car", "boat"] * 30
    lists, shown = [[word, "2020"] for word in given], [seen, "car", "boat"] * 30
    lists[1].append("robin")
    model, _ = fitted(lists, shown)
    assert model.check(NO_MARKS, Goal()).table["reason"][4] == reason


def test_only_english_words_for_things_are_asked_about_the_likeliest_wrong_first():
    shown = ["dog", "car", "fire engine"] * 30
    lists = [[word, "2020"] for word in shown]
    lists[0] += ["happiness", "Wauwau", "Paris", "tiger"]
    lists[1] += ["Fire Engine"]
    model, _ = fitted(lists, [word.replace(" ", "") for word in shown], abstract=["happiness"])
    questions = model.questions(2)
    assert set(questions["word"]) == {"fire engine", "tiger"}
    chances = model.evidence(Goal()).pairs["chance"][questions["pair"]]
    assert chances.is_monotonic_decreasing and model.questions(1).equals(questions[:1])


@pytest.mark.parametrize("uses", [4, 12])
def test_a_keyword_is_removed_only_if_both_looks_are_against_it(uses):
    things = "dog car boat tiger horse table chair bridge flower train bottle tree".split()  # noqa: SIM905
    shown = things * uses
    lists = [[word, "2020"] for word in shown]
    for row in range(12 * uses // 2):
        lists[row].append(things[(row + 1 + row // 12) % 12])
    model, _ = fitted(lists, shown)
    questions = model.questions(len(lists))

    def removed(answer):
        model.hear(questions.assign(answer=answer))
        return (
            model.check(NO_MARKS, Goal()).table["verdict"][questions["pair"]] == "remove"
        ).tolist()

    is_low = model._own.standings[questions["pair"]] < 1.28
    assert 0 < is_low.sum() < len(is_low)
    assert removed(-12.0) == is_low.tolist() and not any(removed(-1.9))
