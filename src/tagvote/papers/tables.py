"""A table in four forms: CSV for programs, and Markdown, LaTeX and JSON cells for readers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from tagvote.evaluation.estimates import Estimate
from tagvote.formats.files import write_csv, write_json, write_text

Row = dict[str, Any]
ENTRY = {"truth": "Truth", "feature": "Feature", "method": "Method"}  # what most rows are about
_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "′": "$'$",
    "−": "$-$",
    "×": r"$\times$",
    "–": "--",
}


@dataclass(frozen=True)
class Table:
    """`shown` maps a column to its heading, and to a format after a colon, as in "P@5:.3f".

    A column `x` is shown with its interval if the rows also have `x_low` and `x_high`, and with its
    k if they have `x_k`. A row's `format` replaces the column's, for columns that mix units.
    """

    rows: list[Row]
    shown: dict[str, str]
    notes: Sequence[str] = ()
    without_intervals: Sequence[str] = ()  # the CSV has them either way
    for_report: dict[str, Any] = field(default_factory=dict)
    findings: Sequence[str] = ()  # stand above it

    def cells(self) -> list[list[str]]:
        """The headings, then the rows."""
        headings = [heading.partition(":")[0] for heading in self.shown.values()]
        return [headings, *([self._cell(row, name) for name in self.shown] for row in self.rows)]

    def _cell(self, row: Row, name: str) -> str:
        value, spec = row.get(name), row.get("format") or self.shown[name].partition(":")[2]
        if pd.isna(value):
            return "–"
        if isinstance(value, str):
            return value
        text = format(value, spec)
        if name not in self.without_intervals and pd.notna(row.get(f"{name}_low")):
            text += f" [{row[f'{name}_low']:{spec}}, {row[f'{name}_high']:{spec}}]"
        if row.get(f"{name}_k"):
            text += f" (k {row[f'{name}_k']:,})"
        return re.sub(r"(?<!e)-", "−", text)


def in_words(estimate: Estimate, spec: str) -> str:
    """A value and its interval, for a sentence."""
    return Table([estimate.columns("value")], {"value": f":{spec}"}).cells()[1][0]


def save_table(
    table: Table, title: str, stamp: str, csv: str, md: str, tex: str, json: str
) -> None:
    cells, notes = table.cells(), [*table.notes, f"Data: {stamp}."]
    frame = pd.DataFrame(table.rows or None, columns=None if table.rows else list(table.shown))
    write_csv(csv, frame.drop(columns="format", errors="ignore").assign(data=stamp))
    write_text(md, _markdown(title, table.findings, cells, notes))
    write_text(tex, _latex(title, cells, [*table.findings, *notes]))
    write_json(
        json, {"cells": cells, "notes": notes, "findings": table.findings, **table.for_report}
    )


def _markdown(title: str, findings: Sequence[str], cells: list[list[str]], notes: list[str]) -> str:
    def plain(text: str) -> str:
        return re.sub(r"([\\|*<`]|\](?=\())", r"\\\1", " ".join(text.split()))

    def with_code(note: str) -> str:
        parts = note.split("`")
        return "`".join(
            p if n % 2 else re.sub(r"[\\|*<]", r"\\\g<0>", p) for n, p in enumerate(parts)
        )

    lines = ["| " + " | ".join(map(plain, row)) + " |" for row in cells]
    lines.insert(1, "|" + "---|" * len(cells[0]))
    return (
        "\n\n".join(
            [f"**{title}**", *map(plain, findings), "\n".join(lines), *map(with_code, notes)]
        )
        + "\n"
    )


def _latex(title: str, cells: list[list[str]], notes: list[str]) -> str:
    escapes = str.maketrans(_LATEX)
    lines = [" & ".join(cell.translate(escapes) for cell in row) + r" \\" for row in cells]
    caption = f"{title}. {' '.join(notes)}".translate(escapes)
    caption = re.sub(r"`([^`]*)`", r"\\texttt{\1}", caption)
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs}",
            r"\begin{table}\centering\small",
            rf"\caption{{{caption}}}",
            rf"\begin{{tabular}}{{{'l' * len(cells[0])}}}\toprule",
            lines[0] + r" \midrule",
            *lines[1:],
            r"\bottomrule\end{tabular}",
            "\\end{table}\n",
        ]
    )
