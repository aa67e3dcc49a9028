"""A folder that release 0.1.0 wrote. `data/make_release_0_1_0.py` says how."""

import shutil
from pathlib import Path

import pandas as pd
import pytest


@pytest.fixture(autouse=True)
def released(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.unpack_archive(Path(__file__).parents[1] / "data/release_0_1_0.zip")


def test_it_can_be_searched(command):
    found = command("search", "out", "RED").splitlines()
    assert len(found) == 1 + 16 and found[-1].startswith("1.png\t")


def test_it_can_be_exported(command):
    command("export", "out", "--out", "cleaned.csv")
    assert Path("cleaned.csv").read_text().splitlines()[2:4] == ["1.png,Sea Green|red", "2.png,"]


@pytest.mark.parametrize(
    "words", ["update out", "run photos --tags tags.csv --loss 0.2 -k 8 --out out"]
)
def test_a_rerun_decodes_no_photo_and_keeps_options_and_judgements(command, decoded, words):
    before = pd.read_csv("out/tags.csv")
    said = command(*words.split())
    assert not decoded
    assert "0 verdicts changed." in said and "differ" not in said
    pd.testing.assert_frame_equal(pd.read_csv("out/tags.csv")[before.columns], before, atol=1e-4)
    assert "judged wrong" in before["reason"].tolist()
    assert "Nothing has changed" in command("update", "out")
    assert not Path("out/.tagvote/results").exists()
