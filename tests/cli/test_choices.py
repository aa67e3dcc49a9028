import subprocess
import sys

import pandas as pd
import pytest

from tagvote.cli import run
from tagvote.cli.bars import Bars
from tagvote.cli.output_folder import Memory, OutputFolder
from tagvote.cli.summary import threshold_note, unknown_note


@pytest.mark.parametrize(
    ("asked", "embeddings", "before", "deep", "expected"),
    [
        (None, False, Memory(), True, "dinov2"),
        (None, False, Memory(), False, "scd+bovw"),
        (None, False, Memory("scd+bovw"), True, "scd+bovw"),
        (None, True, Memory("scd"), True, "embeddings"),
        (None, True, Memory("scd+embeddings", True), True, "scd+embeddings"),
        ("bovw", True, Memory("scd"), True, "bovw"),
    ],
)
def test_the_feature(monkeypatch, asked, embeddings, before, deep, expected):
    monkeypatch.setattr(run, "has_deep", lambda: deep)
    assert run.choose_feature(asked, embeddings, before) == expected


def test_judgements_follow_their_file_and_are_dropped_aloud(tmp_path, capsys):
    folder, file = OutputFolder(tmp_path / "out"), tmp_path / "marks.csv"
    file.write_text("first")
    before = Memory(judgements=run.choose_judgements([file], Memory(), folder))
    file.write_text("edited")
    (copy,) = run.choose_judgements(None, before, folder).values()
    assert (folder.work / copy).read_text() == "edited"
    assert run.choose_judgements([], before, folder) == {}
    assert f"{file} are no longer used" in capsys.readouterr().out


def test_a_step_is_done_when_all_its_jobs_are(tmp_path, capsys):
    bars = Bars(tmp_path)
    bars.read("extract_features         2")
    for job in "12":
        for line in ("localrule extract_features:", f"    log: {job}.log", f"    jobid: {job}"):
            bars.read(line)
    bars.draw()
    bars.read("Finished jobid: 1 (Rule: extract_features)")
    assert capsys.readouterr().err == ""
    bars.read("Finished jobid: 2 (Rule: extract_features)")
    assert capsys.readouterr().err.split() == ["Describing", "photos", "done"]


def test_the_summary_says_what_can_be_relied_on():
    calibrated = {"basis": "calibrated", "judgements": 120, "loss": 0.05}
    assert "calibrated on 120 blind judgements, to remove at most 5%" in threshold_note(
        calibrated, True
    )
    tags = pd.DataFrame({"verdict": ["unknown"] * 3 + ["keep"], "reason": "too rare"})
    assert "75% of the tags could not be judged. The collection is too small" in unknown_note(tags)
    assert unknown_note(tags[2:]) == ""


def test_help_loads_no_heavy_library():
    code = "import sys, tagvote.cli.main; assert not {'numpy', 'snakemake'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_reproduce_plans_the_papers_in_the_current_folder(tmp_path):
    command = [sys.executable, "-c", "from tagvote.cli.main import main; main()", "reproduce", "-n"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "reports/demo/figures/lee_fig3.png" in done.stdout
