import pandas as pd
import pytest

from tagvote.collection.marks import Decisions
from tagvote.collection.tags import as_text, normalize
from tagvote.edits.edit_list import Action, Edit, edited
from tagvote.edits.renames import Renames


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
    decisions = Decisions(table.assign(topic="rename", tag=table["spelling"].map(normalize)))
    final = Renames(decisions).final(as_text(["dogs", "dog", "Dog", "DOG"]))
    assert final.tolist() == expected.split()


def test_edits_keep_places_and_never_repeat_a_tag():
    edits = [
        Edit(Action.ADD, "", "SEA"),
        Edit(Action.ADD, "", "sun"),
        Edit(Action.RENAME, "dogs", "dog"),
        Edit(Action.MOVE, "cat", "fox"),
        Edit(Action.REMOVE, "Fox", ""),
    ]
    assert edited(["Dogs", "cat", "sea", "fox", "dog"], edits) == ["fox", "sea", "dog", "sun"]
