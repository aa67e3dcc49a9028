import pandas as pd
import pytest

from tagvote.collection.owners import Basis, choose_owners, days, folder_basis
from tagvote.errors import InputError

MANY, ONE, UNKNOWN = [str(i) for i in range(100)], ["ann"] * 100, [""] * 100


def bases(**values):
    return {
        name: Basis(f"the {name}", pd.Series(v, dtype="str").copy) for name, v in values.items()
    }


@pytest.mark.parametrize(
    ("user", "day", "basis", "note"),
    [
        (MANY, MANY, "the user", "100 distinct"),
        (ONE, MANY, "the day", "because the user gives only 1 of the 20"),
        (ONE[:80] + MANY[:20], MANY, "the day", "the same for 80%"),
        (UNKNOWN, UNKNOWN[:10] + MANY[:90], "the day", "unknown (10)"),
        (ONE, UNKNOWN, "", "owner rules are off"),
    ],
)
def test_the_first_basis_with_enough_voters_is_chosen(user, day, basis, note):
    owners = choose_owners(None, bases(user=user, day=day))
    assert owners.basis == basis
    assert note in owners.note


def test_an_explicit_choice():
    offered = bases(user=ONE, day=["a", "b"])
    assert choose_owners("day", offered).values.tolist() == ["a", "b"]
    assert choose_owners("none", offered).basis == ""
    with pytest.raises(InputError, match=r"the user gives a single owner.*'day', 'none'"):
        choose_owners("user", offered)
    with pytest.raises(InputError, match="no 'camera'"):
        choose_owners("camera", offered)


def test_days():
    times = ["2020:01:02 03:04:05", "2020-01-02T23:00:00+01:00", "0000:00:00 00:00:00", ""]
    assert days(pd.Series(times, dtype="str")).tolist() == ["2020-01-02", "2020-01-02", "", ""]


def test_class_folders_are_not_chosen_unasked():
    images = pd.Series(["train/Cat/1.jpg", "train\\dog\\2.jpg", "3.jpg"])
    labels = pd.DataFrame({"image": images, "spelling": ["cat", "dog", "cat"]})
    assert folder_basis(images, labels).values().tolist() == ["train/Cat", "train/dog", "."]
    assert not folder_basis(images, labels).automatic
    assert folder_basis(images, labels.assign(spelling="pet")).automatic
