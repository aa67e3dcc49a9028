import numpy as np
import pandas as pd
import pytest

from tagvote.formats.files import atomic
from tagvote.papers.judges import agreement
from tagvote.papers.tables import Table, save_table


def test_users_text_stays_text_in_every_form(tmp_path):
    rows = [
        {"tag": "=1|<b>_%", "p": -0.5, "p_low": -0.75, "p_high": 0.25},
        {"tag": "007", "p": np.nan},
    ]
    paths = [tmp_path / f"t.{suffix}" for suffix in ("csv", "md", "tex", "json")]
    save_table(Table(rows, {"tag": "Tag", "p": "P:.2f"}), "Title", "demo (simulated)", *paths)
    csv, markdown, latex, _ = (path.read_text(encoding="utf-8") for path in paths)
    assert csv.splitlines()[1:] == [
        "'=1|<b>_%,-0.5,-0.75,0.25,demo (simulated)",
        "007,,,,demo (simulated)",
    ]
    assert r"| =1\|\<b>_% | −0.50 [−0.75, 0.25] |" in markdown
    assert r"=1\textbar{}\textless{}b\textgreater{}\_\% & $-$0.50" in latex


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("old")
    with pytest.raises(OSError, match="full"), atomic(path) as partial:
        partial.write_text("half")
        raise OSError("disk full")
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"


def test_two_judges_agreement_worked_by_hand():
    first = pd.Series([1, 1, 0, 0, 1], [0, 1, 2, 3, 8])
    found = agreement(first, pd.Series([0, 0, 0, 1, 1], [3, 2, 1, 0, 9]))
    assert (found["tags"], found["agreement"], found["kappa"]) == (4, 0.75, 0.5)
