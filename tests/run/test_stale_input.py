"""A rerun reads what the last run read, and keeps vectors and judgements with their photos."""

from pathlib import Path

import colours
import numpy as np
import pandas as pd
import pytest
from photo_making import jpeg, xmp

RUN = ("run", "photos", "--out", "out")
VECTORS = ("--tags", "tags.csv", "--embeddings", "vectors.npy")


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("vectors.npy", np.random.default_rng(0).normal(np.eye(3, 8)[np.arange(30) % 3] * 5))
    return colours.write_collection(tmp_path, 30)


def written(column):
    return pd.read_csv("out/tags.csv").set_index(["image", "tag"])[column].to_dict()


def test_vectors_stay_with_photos_that_are_renamed_or_sorted(command, table):
    command(*RUN, *VECTORS)
    before = {(i.replace("7.png", "z.png"), tag): s for (i, tag), s in written("score").items()}
    for photo in Path("photos").glob("*7.png"):
        photo.rename(str(photo).replace("7.png", "z.png"))
    table["image"] = table["image"].str.replace("7.png", "z.png")
    table.sort_values("image").to_csv("tags.csv", index=False)
    assert "keep their vectors" in command("update", "out")
    assert written("score") == pytest.approx(before, abs=0.15)


def test_a_new_photo_does_not_inherit_a_vector(command, table):
    command(*RUN, *VECTORS)
    colours.paint("photos/new.png", 100)
    table.replace("4.png", "new.png").to_csv("tags.csv", index=False)
    assert "no vector for new.png" in command("update", "out", status=1)


def test_what_says_what_to_read_is_kept_until_it_is_reset(command):
    jpeg(Path("photos/own.jpg"), xmp("keyword"))
    command(*RUN, "--tags", "tags.csv", "--feature", "scd", "--owner", "none")
    assert "Nothing has changed" in command(*RUN)
    assert "--owner: was none" in command(*RUN, "--owner", "auto")
    for number in range(25):
        jpeg(Path(f"photos/own {number}.jpg"), xmp("keyword"))
    command(*RUN, "--tags", "keywords")
    assert {tag for _, tag in written("score")} == {"keyword"}


def test_a_judgement_by_name_stays_with_its_picture(command):
    Path("judged.csv").write_text("image,tag,relevant\n3.png,red,0\n")
    command(*RUN, "--tags", "tags.csv", "--feature", "scd", "--judgements", "judged.csv")
    for old, new in (("3", "x"), ("6", "3"), ("x", "6")):
        Path(f"photos/{old}.png").rename(f"photos/{new}.png")
    command("update", "out")
    assert [pair for pair, why in written("reason").items() if "judged" in why] == [
        ("6.png", "red")
    ]
