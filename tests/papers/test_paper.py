import shutil

import pandas as pd
from running import ROOT

from tagvote.papers.paper import paper

REFERENCE, WARNING = ROOT / "reports/reference", "The results have changed"


def test_the_paper_is_that_of_the_reference_results():
    written = (REFERENCE / "README.md").read_text(encoding="utf-8")
    assert written == paper(REFERENCE) and WARNING not in written


def test_it_follows_other_results_and_says_that_its_reading_may_not(tmp_path):
    folder = shutil.copytree(REFERENCE, tmp_path / "new", ignore=shutil.ignore_patterns("*.png"))
    claims = pd.read_csv(file := folder / "div400/claims.csv")
    claims.loc[claims["claim"].str.contains("right more"), ["ours", "verdict"]] = -0.123, "opposite"
    claims.to_csv(file, index=False)
    assert "| **opposite** | −12.3% [" in paper(folder) and WARNING in paper(folder)
