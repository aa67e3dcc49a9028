import subprocess
import sys

import pandas as pd
import pytest

import tagvote
from tagvote.cli.main import main
from tagvote.run.options import choose_feature
from tagvote.run.summary import threshold_note, unknown_note
from tagvote.store.history import History
from tagvote.verdicts.thresholds import Thresholds


@pytest.mark.parametrize(
    ("asked", "embeddings", "before", "deep", "expected"),
    [
        (None, False, History(), True, "siglip2"),
        (None, False, History(), False, "scd+bovw"),
        (None, False, History("scd+bovw"), True, "scd+bovw"),
        (None, True, History("scd"), True, "embeddings"),
        (None, True, History("scd+embeddings", True), True, "scd+embeddings"),
        ("bovw", True, History("scd"), True, "bovw"),
    ],
)
def test_the_feature(monkeypatch, asked, embeddings, before, deep, expected):
    monkeypatch.setattr("tagvote.features.registry.has_extra", lambda extra: deep)
    assert choose_feature(asked, embeddings, before) == expected


def test_the_summary_says_what_can_be_relied_on():
    calibrated = Thresholds(0, 0.1, "calibrated", 120, 0.05)
    assert "calibrated on 120 blind judgements, to remove at most 5%" in threshold_note(
        calibrated, True, 500
    )
    estimated = Thresholds(0, 0.1, "estimated", 0, 0.1)
    assert "until 44 tags are marked right" in threshold_note(estimated, False, 44)
    assert "too small to calibrate" in threshold_note(estimated, False, 43)
    tags = pd.DataFrame({"verdict": ["unknown"] * 3 + ["keep"], "reason": "too rare"})
    assert unknown_note(tags).startswith("75% of the tags could not be judged")
    assert unknown_note(tags).endswith(": 3 too rare.")
    assert unknown_note(tags[2:]) == ""


def test_help_loads_no_heavy_library():
    code = "import sys, tagvote.cli.main; assert not {'numpy', 'snakemake'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_reproduce_plans_the_papers_in_the_current_folder(tmp_path):
    command = [sys.executable, "-c", "from tagvote.cli.main import main; main()", "reproduce", "-n"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "reports/demo/figures/lee_fig3.png" in done.stdout


def test_version(capsys):
    with pytest.raises(SystemExit):
        main(["--version"])
    assert capsys.readouterr().out == f"tagvote {tagvote.__version__}\n"
