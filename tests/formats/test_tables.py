import datetime

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tagvote.errors import InputError
from tagvote.formats.files import write_csv
from tagvote.formats.tabular.reading import ITEM, read_text_columns


def read(tmp_path, content, name="t.csv"):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_text_columns(tmp_path / name, ["image", "tag"], ["judge"])


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("image,tag\n007,NA\nb,東京\n", [2, 3]),
        ("\ufeffImage ; TAG\r\n007 ; NA\r\nb;東京", [2, 3]),
        ("sep=;\nimage;tag\n007;NA\nb;東京\n", [3, 4]),
        ("tag\timage\rNA\t007\r東京\tb\r", [2, 3]),
        ('"Tags, 12 May\n\nimage,tag,\n,,\n007,NA\n\nb, "東京",,,\n', [5, 7]),
        ('image,x,x,tag\n007,"two\nlines",,NA\nimage,x,x,tag\nb,,,東京\xa0\n', [2, 5]),
    ],
)
def test_messy_text_reads_like_clean_text(tmp_path, text, lines):
    table = read(tmp_path, text)
    assert table.to_dict("list") == {"image": ["007", "b"], "tag": ["NA", "東京"]}
    assert table.index.tolist() == lines


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "t.csv", "is empty"),
        ("image,word\na,b\n", "t.csv", "no column 'tag'.*'word'"),
        ("image,tag,Tag\na,b,c\n", "t.csv", "2 columns headed 'tag'"),
        ("image,tag\n\na,b,c\n", "t.csv", "line 3 has 3 cells"),
        ('image,tag\na,"b\nc,d\n', "t.csv", "line 2 has a quotation mark"),
        ("image,tag\na,café\n".encode("cp1252"), "t.csv", "line 2 is not UTF-8"),
        ("image,tag\n".encode("utf-16-le"), "t.csv", "not UTF-8"),
        ('{"image": "a", "tag": "b"}\n[1]\n', "t.jsonl", "line 2 is not a JSON object"),
        ('{"image": "a", "tag": {"b": 1}}\n', "t.jsonl", "line 1 has an object"),
        ("text", "t.xlsx", "not a whole xlsx"),
        ("text", "t.parquet", "not a whole Parquet"),
        ("text", "t.xls", "Save the table as CSV"),
    ],
)
def test_faults_are_named(tmp_path, content, name, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content, name)


def test_our_own_csv_reads_back(tmp_path):
    frame = pd.DataFrame({"image": ["-a.jpg", "'b", "-1"], "tag": ["=1+1", "@home", "+x"]})
    write_csv(tmp_path / "t.csv", frame)
    table = read_text_columns(tmp_path / "t.csv", ["image", "tag"])
    assert table.to_dict("list") == frame.to_dict("list")


def test_json_keeps_numbers_as_written(tmp_path):
    text = '{"image": 1.50, "tag": ["a", 7]}\n\n{"Image": "b", "tag": null}\n'
    table = read(tmp_path, text, "t.jsonl")
    assert table.to_dict("list") == {"image": ["1.50", "b"], "tag": [f"{ITEM}a{ITEM}7", ""]}
    assert table.index.tolist() == [1, 3]


def test_parquet_lists_survive_nulls(tmp_path):
    table = pa.table({"image": [1, 2, 3], "tag": [["a", None], None, ["b"]]})
    pq.write_table(table, tmp_path / "t.parquet", row_group_size=2)
    table = read_text_columns(tmp_path / "t.parquet", ["image", "tag"])
    assert table["image"].tolist() == ["1", "2", "3"]
    assert table["tag"].tolist() == [f"{ITEM}a{ITEM}", "", f"{ITEM}b"]


def test_workbook_cells_read_as_shown(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("photos")
    day = datetime.datetime(2019, 5, 4)
    for row in [["My tags"], [], ["Image", "Tag"], [7, 2019.0], ["b", "=1+1"], ["c", day]]:
        sheet.append(row)
    sheet["A4"].number_format = "000"
    book.save(tmp_path / "t.xlsx")
    table = read_text_columns(tmp_path / "t.xlsx", ["image", "tag"])
    assert table["image"].to_dict() == {4: "007", 5: "b", 6: "c"}
    assert table["tag"].tolist() == ["2019", "=1+1", "2019-05-04"]
    book.copy_worksheet(sheet)
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="several sheets"):
        read_text_columns(tmp_path / "t.xlsx", ["image", "tag"])
