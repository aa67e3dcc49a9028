import pandas as pd
import pytest

from tagvote.collection.edits import Action, Edit, Written, edited
from tagvote.collection.marks import Marks
from tagvote.collection.tags import normalize
from tagvote.edits.wanted import Wishes


@pytest.mark.parametrize(
    ("marks", "expected"),
    [
        ("dogs>dog dog>hound", "hound hound hound hound"),
        ("dog>hound dogs>dog", "hound hound hound hound"),
        ("dogs>dog dog>dogs", "dogs dogs dogs dogs"),
        ("dogs>dog dog>hound hound>dogs", "dogs dogs dogs dogs"),
        ("DOG>Dog dog!Dog", "dogs dog Dog Dog"),
        ("dogs>dog dog>DOG", "DOG DOG DOG DOG"),
        ("dogs!dog", "dogs dog Dog DOG"),
    ],
)
def test_renames_chain_and_the_last_word_closes_a_circle(marks, expected):
    rows = [(*mark.replace("!", ">").split(">"), ">" in mark) for mark in marks.split()]
    table = pd.DataFrame(rows, columns=["spelling", "to", "relevant"])
    table = table.assign(topic="rename", tag=table["spelling"].map(normalize), row=-1, time="")
    wishes = Wishes(Marks(table.assign(contested=False, lasting=True)), (), (), True)
    words = ["dogs", "dog", "Dog", "DOG"]
    final = [edited([word], wishes.wanted(0, Written({word: ()})).edits)[0] for word in words]
    assert final == expected.split()


def test_edits_keep_places_and_never_repeat_a_tag():
    edits = [
        Edit(Action.ADD, "", "SEA"),
        Edit(Action.ADD, "", "sun"),
        Edit(Action.RENAME, "dogs", "dog"),
        Edit(Action.MOVE, "cat", "fox"),
        Edit(Action.REMOVE, "Fox", ""),
    ]
    assert edited(["Dogs", "cat", "sea", "fox", "dog"], edits) == ["fox", "sea", "dog", "sun"]
