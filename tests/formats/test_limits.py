"""Small files that would take all the time or memory there is."""

import json
import zipfile

import numpy as np
import openpyxl
import pytest
from scipy import sparse

import tagvote
from tagvote.errors import InputError
from tagvote.formats.embeddings import MOST_COLUMNS, embedding_shape
from tagvote.formats.json_text import parse_json
from tagvote.formats.tabular import workbooks
from tagvote.formats.tabular.reading import read_text_columns


def workbook(path, rows):
    """A header, and then these rows of XML."""
    book = openpyxl.Workbook()
    book.active.append(["image"])
    book.save(plain := path.with_name("plain.xlsx"))
    with zipfile.ZipFile(plain) as old, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"</sheetData>", rows + b"</sheetData>"))
    return path


@pytest.mark.parametrize(
    ("rows", "limits", "message"),
    [
        (b" " * 11_000_000, {}, "more than 100 times its size"),
        (b" " * 2_000_000, {"_MOST_BYTES": 10**6}, "unpacks to 2 MB, over 1 MB"),
        (b'<row r="999999999"/>', {"ROWS_IN_A_SHEET": 1000}, "1,000 rows"),
        (b'<row r="2"><c r="XFD2"><v>1</v></c></row>', {"_MOST_CELLS": 16_000}, "16,000 cells"),
        (b"<row><c><v>123456</v></c></row>", {"_MOST_CHARACTERS": 10}, "10 characters"),
    ],
    ids=range(5),
)
def test_a_workbook_that_swells(tmp_path, monkeypatch, rows, limits, message):
    path = workbook(tmp_path / "t.xlsx", rows)
    for name, limit in limits.items():
        monkeypatch.setattr(workbooks, name, limit)
    with pytest.raises(InputError, match=message):
        read_text_columns(path, ["image"])


def test_only_brackets_outside_text_are_levels(tmp_path):
    deepest = "[" * 99 + json.dumps(['\\"[{' * 200, "\\", "{"]) + "]" * 99
    assert parse_json(deepest, "") == json.loads(deepest)
    (path := tmp_path / "t.jsonl").write_text(f'{{"image": "a"}}\n{{"other": {deepest}}}\n')
    with pytest.raises(InputError, match=r"t\.jsonl, line 2 is nested more than 100 levels"):
        read_text_columns(path, ["image"])


def test_too_many_columns(tmp_path):
    np.save(tmp_path / "e.npy", np.zeros((1, MOST_COLUMNS + 1), bool))
    (tmp_path / "e.txt").write_text("0 " * (MOST_COLUMNS + 1))
    for name in ("e.npy", "e.txt"):
        with pytest.raises(InputError, match="more than 262,144 columns"):
            embedding_shape(tmp_path / name)
    with pytest.raises(InputError, match="vectors has more than 262,144 columns"):
        tagvote.score_tags(sparse.csr_array((2, 10**12)), ["a", "b"])
