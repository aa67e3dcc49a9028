import signal
from contextlib import redirect_stdout

import numpy as np
import pytest
from photo_making import jpeg, xmp

from tagvote.cli.main import main


@pytest.fixture
def out(tmp_path, finished_run):
    table, vectors = tmp_path / "photos.csv", tmp_path / "vectors.npy"
    table.write_text("image,tags\nd,New York|007\nc,new york\nb,NEW YORK\na,newyork\ne,007\nf,\n")
    np.save(vectors, np.eye(6))
    outcomes = {
        ("a", "newyork"): "wrong",
        ("d", "New York"): -3.0,
        ("e", "007"): 5.0,
    }
    return finished_run(table, outcomes, embeddings=vectors)


def test_one_tag_ranks_by_score_then_name_without_those_judged_wrong(out, tagvote):
    assert tagvote("search", out, "New york").splitlines() == [
        "image\tscore\ttags",
        "b\t1.0000\tNEW YORK",
        "c\t1.0000\tnew york",
        "d\t-3.0000\tNew York",
    ]


def test_photos_with_more_of_the_tags_come_first(out, tagvote):
    lines = tagvote("search", out, "007", "newyork").splitlines()
    assert lines[1:3] == ["d\t-2.0000\tNew York|007", "e\t5.0000\t007"]


def test_an_unknown_tag_gets_a_hint(out, tagvote):
    assert "Did you mean 'NEW YORK'?" in tagvote("search", out, "new yrok", status=1)
    assert "The most used are 'NEW YORK', '007'" in tagvote("search", out, "", status=1)


def test_a_folder_without_a_run_is_named(tmp_path, tagvote):
    assert "holds no finished run" in tagvote("search", tmp_path, "sea", status=1)


def test_a_parent_keyword_finds_its_children(tmp_path, finished_run, tagvote):
    paths = {
        "a": ["Animals|Birds|robin", "Animals|cat"],
        "b": ["Animals|cat"],
        "c": ["Cars|jaguar"],
    }
    for name, own in paths.items():
        jpeg(tmp_path / f"photos/{name}.jpg", xmp(lr_hierarchicalSubject=own))
    out = finished_run(tmp_path / "photos", {("a.jpg", "robin"): 2.0})
    found = tagvote("search", out, "animals").splitlines()
    assert found[1:] == ["a.jpg\t2.0000\trobin", "b.jpg\t1.0000\tcat"]


def test_a_non_latin_tag_reaches_a_file_on_windows(tmp_path, finished_run, monkeypatch):
    run = finished_run(jpeg(tmp_path / "photos/猫.jpg", xmp("猫")).parent)
    monkeypatch.delattr(signal, "SIGPIPE")
    with (tmp_path / "found").open("w", encoding="cp1252") as file, redirect_stdout(file):
        assert main(["search", str(run), "猫"]) == 0
    assert "猫.jpg" in (tmp_path / "found").read_text("utf-8")
