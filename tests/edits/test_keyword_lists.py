import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tagvote.collection.edits import Action, Edit, edited
from tagvote.formats.metadata.rewriting import Rewriter
from tagvote.store.journal import delta, restored

TREE = {"dog": ("Animals", "Pets")}
PARENTS = [Edit(Action.RENAME, "Animals|", "Fauna|"), Edit(Action.RENAME, "birds|", "Bird|")]


@pytest.mark.parametrize(
    ("before", "edit", "after"),
    [
        ("Things|cat;Things|cat|paw", ("remove", "Cat", ""), "Things|cat|paw"),
        ("Things|cat", ("rename", "cat", "kitten"), "Things|kitten"),
        ("Things|cat", ("rename", "cat", "Cat"), "Things|Cat"),
        ("Things|cat", ("move", "cat", "car"), "car"),
        ("Things|cat", ("rename", "cat", "dog"), "Fauna|Pets|dog"),
        ("Things|cat;Other|dog", ("move", "cat", "dog"), "Other|dog"),
        ("cat", ("add", "", "dog"), "cat;Fauna|Pets|dog"),
        ("cat", ("add", "", "cloud", "mark", ("Sky",)), "cat;Sky|cloud"),
        ("Animals|cat;Fauna|cat", ("add", "", "cat"), "Fauna|cat"),
        ("Bird|Birds|robin", ("remove", "cat", ""), "Bird|robin"),
        ("darktable|cat", ("remove", "cat", ""), "darktable|cat"),
    ],
)
def test_paths(before, edit, after):
    paths = before.split(";")
    rewriter = Rewriter([Edit(*edit), *PARENTS], [path.rpartition("|")[2] for path in paths], TREE)
    assert rewriter.entries(paths, "|", True) == after.split(";")


def test_copies_that_iptc_has_joined_cut_or_misspelled():
    words = ["harbour wall", "fishing boat", "morning light", "pier", "reed bed", "grey herons"]
    long, gone = "x" * 70, ["grey herons", "東京", "x" * 70]
    edits = [Edit(Action.REMOVE, word, "") for word in gone]
    rewriter = Rewriter(edits, [*words, long, "東京", "Paris, France"], TREE)
    cut = ",".join(words)[:64]
    assert rewriter.entries([cut, long[:64], "??", "Paris, France", "a, b"]) == [
        *words[:-1],
        "Paris, France",
        "a, b",
    ]


WORDS = st.sampled_from("abcde")


@given(st.sets(WORDS), st.dictionaries(WORDS, st.sampled_from([*"abcdef", ""])))
def test_a_flat_list_gets_the_edited_tags(tags, changes):
    tags = sorted(tags)
    edits = [Edit(Action.MOVE, old, new) for old, new in changes.items() if old in tags]
    once = Rewriter(edits, tags, TREE).entries(tags)
    assert once == edited(tags, edits)


@pytest.mark.parametrize("moved", [0, 5, 30_000])
def test_a_delta_is_small_and_restores_the_bytes(moved):
    head, image, tail = (np.random.default_rng(n).bytes(n) for n in (300, 1_000_000, 70))
    old, new = head + image + tail, bytes(moved) + image + b"other"
    assert restored(new, packed := delta(old, new)) == old
    assert len(packed) < 10_000
    assert restored(b"", delta(old[:9000], b"")) == old[:9000]
