import numpy as np
import pandas as pd

from tagvote.collection.marks import NO_MARKS
from tagvote.collection.tags import TagIndex, tag_table, usual_spellings
from tagvote.features.grid import to_grid
from tagvote.methods.folksonomy import Folksonomy, Meanings
from tagvote.model.fitted import FittedModel
from tagvote.neighbors.points import Points
from tagvote.verdicts.names import Goal
from tagvote.verdicts.vocabulary import Vocabulary

SUBJECTS = 200


def fitted(rows, subjects):
    """Photos 3s to 3s + 2 show subject s, and the word for it points the same way."""
    rng = np.random.default_rng(0)
    axes = rng.normal(size=(SUBJECTS, 96)) / 96**0.5
    photos = np.repeat(axes, 3, axis=0) + rng.normal(size=(3 * SUBJECTS, 96)) * 0.05
    table = tag_table(rows, [f"thing{subject:03}" for subject in subjects])
    index = TagIndex.from_table(table, len(photos))
    meanings = Meanings(np.pad(0.15 * axes[np.unique(subjects)], [(0, 0), (0, 1)]).astype("f4"))
    folksonomy = Folksonomy(Points.of(to_grid(photos)), index, meanings=meanings)
    return FittedModel(folksonomy, "auto", None, Vocabulary(usual_spellings(table)))


def test_a_rare_word_is_kept_where_it_shows_and_hardly_ever_elsewhere():
    rows = np.arange(0, 3 * SUBJECTS, 3)
    right = fitted(rows, rows // 3).check(NO_MARKS, Goal()).table
    assert set(right["reason"]) == {"fits the word"} and right["p_wrong"].max() < 0.1
    shuffled = fitted(rows, np.roll(rows // 3, 1)).check(NO_MARKS, Goal()).table["verdict"]
    assert (shuffled == "keep").mean() < 0.08 and "remove" not in set(shuffled)


def test_a_rare_word_is_suggested_only_for_photos_that_show_it():
    rows = np.flatnonzero(np.arange(3 * SUBJECTS) % 3 < 2)
    found = fitted(rows, rows // 3).shortlist(pd.DataFrame({"tag": [], "into": []}))
    assert len(found) > SUBJECTS / 2
    assert found["tag"].equals(
        pd.Series([f"thing{row // 3:03}" for row in found["row"]], dtype="str")
    )
