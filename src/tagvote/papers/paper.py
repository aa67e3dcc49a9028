"""The short paper on the reference results, whose figures are read from those results."""

from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from tagvote.formats.files import read_json, write_text
from tagvote.formats.pages import render
from tagvote.papers import printed_values
from tagvote.papers.tables import Row, Table

COLLECTIONS = {"mirflickr": "mirflickr25k", "div400": "div400", "nus": "nus-sample"}


class Reference:
    """One collection's folder of reference results."""

    def __init__(self, folder: Path) -> None:
        self.about = read_json(folder / "provenance.json")["collection"]
        self.table = cache(lambda name: pd.read_csv(folder / f"{name}.csv"))

    def row(self, table: str, **wanted: Any) -> Row:
        """The only one with these values."""
        rows = self.table(table)
        (found,) = rows[(rows[list(wanted)] == pd.Series(wanted)).all(axis=1)].to_dict("records")
        return found  # type: ignore[return-value]

    def claims(self, pattern: str) -> list[Row]:
        """Those whose text matches, with a row for each feature."""
        rows = self.table("claims")
        return rows[rows["claim"].str.contains(pattern)].to_dict("records")  # type: ignore[return-value]


def paper(folder: Path) -> str:
    references = {key: Reference(folder / name) for key, name in COLLECTIONS.items()}
    template = Path(__file__).parent / "templates/paper.md"
    return render(template, **references, printed=printed_values, cell=_cell, plain=_plain) + "\n"


def write_paper(folder: Path) -> None:
    """Once all of its collections are there."""
    if all((folder / name / "claims.csv").is_file() for name in COLLECTIONS.values()):
        write_text(folder / "README.md", paper(folder))


def _cell(row: Row, column: str, spec: str) -> str:
    """With its interval, if it has one."""
    return Table([row], {column: f":{spec}"}).cells()[1][0].replace("-", "−")


def _plain(value: float, spec: str) -> str:
    return _cell({"value": value}, "value", spec)
