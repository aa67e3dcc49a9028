"""What release 0.2.0 stored. `data/make_release_0_2_0.py` says how."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import tagvote
from tagvote.review.session import Session
from tagvote.store.folder import OutputFolder

WANTED = {"0.jpg": {"red", "ocean"}, "2.jpg": {"blue", "ocean"}, "3.jpg": {"red", "boat"}}


@pytest.fixture(autouse=True)
def released(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.unpack_archive(Path(__file__).parents[1] / "data/release_0_2_0.zip")


def tags_in(table):
    tags = pd.read_csv(table).groupby("image")["tag"].agg(set)
    return tags[list(WANTED)].to_dict()


def test_its_apply_can_be_undone(command):
    assert "2 photos" in command("undo", "out")
    for original in Path("originals").iterdir():
        assert Path("photos", original.name).read_bytes() == original.read_bytes()


def test_the_page_and_the_export_have_its_marks(command):
    assert Session(OutputFolder(Path("out"))).edits()["pending"]["photos"] == 4
    command("export", "out", "--out", "cleaned.csv")
    assert tags_in("cleaned.csv") == WANTED


def test_its_marks_are_applied_and_its_options_and_cache_kept(command, decoded):
    assert "Wrote 4 photos" in command("apply", "out", "--yes")
    assert "80% are expected" in command("update", "out")
    assert tags_in("out/tags.csv") == WANTED
    assert len(decoded) <= 3 * 4


def test_its_saved_model_keeps_its_scores_and_judgements():
    now, then = tagvote.TagModel.load("model.tagvote").check(), pd.read_csv("model.csv")
    assert now["score"].tolist() == pytest.approx(then["score"].tolist(), abs=1e-5)
    judged = then["reason"] == "judged wrong"
    assert judged.any() and judged.equals(now["reason"] == "judged wrong")
