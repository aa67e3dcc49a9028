"""Each exported form equals its source but for the edited labels, on seeded random tables."""

import datetime
import json
import random
from zipfile import ZipFile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from tagvote.collection.edits import Action, Edit, SetEdits
from tagvote.collection.source import Source
from tagvote.formats.json_text import GONE, patched
from tagvote.readers.registry import READERS

CELLS = [
    "@anna",
    '" pad "',
    " pad ",
    "=1+1",
    "'-x",
    '"a ""b"", c;d"',
    '"two\nlines"',
    "007",
    "",
    "é",
]
NUMBERS = ["1e400", "1.10", "-0.0", "12345678901234567890123", "1E2", "NaN", '"\\u00e9"', '"é"']


def export(path, edited, renames=(), reader="table", edit=(Action.MOVE, "cat", "fox")):
    """The bytes, after these photos' cat has become a fox."""
    out = path.with_name(f"new-{path.name}")
    edits = SetEdits({image: [Edit(*edit)] for image in edited}, dict(renames))
    READERS[reader].write(Source(reader, str(path), str(path.parent)), out, edits)
    return out.read_bytes()


def rows(rng):
    """Each photo's name, and whether it is edited."""
    return {f"p{n}.jpg": rng.random() < 0.5 for n in range(rng.randint(1, 6))}


@pytest.mark.parametrize("seed", range(25))
def test_delimited_text(tmp_path, seed):
    rng = random.Random(seed)
    mark, end, photos = rng.choice(",;\t"), rng.choice(["\n", "\r\n"]), rows(rng)
    lines = [*rng.choice([[], ["My photos", ""]]), mark.join(["image", "note", "Tags", "more"])]
    for name, is_edited in photos.items():
        tags = rng.choice(['"dog|X"', "X|dog", " X"]).replace("X", "WORD" if is_edited else "cat")
        lines += [mark.join([name, rng.choice(CELLS), tags, *rng.sample(CELLS, rng.randint(0, 1))])]
        lines += rng.choice([[], [], [""], [mark * 2]])
    text = rng.choice(["", "\ufeff"]) + end.join(lines) + rng.choice(["", end])
    (path := tmp_path / rng.choice(["t.csv", "t.tsv"])).write_bytes(
        text.replace("WORD", "cat").encode()
    )
    assert export(path, filter(photos.get, photos)) == text.replace("WORD", "fox").encode()


def test_only_our_own_words_are_guarded_against_formulas(tmp_path):
    (path := tmp_path / "t.csv").write_text("image,tags\na,@anna|cat\nb,cat|x\n")
    written = export(path, "ab", edit=(Action.MOVE, "cat", "=1+1"))
    assert written == b"image,tags\na,@anna|=1+1\nb,'=1+1|x\n"


@pytest.mark.parametrize("seed", range(15))
def test_json_lines(tmp_path, seed):
    rng = random.Random(seed)
    photos, lines = rows(rng), []
    for name, is_edited in photos.items():
        gap, word = rng.choice(["", " ", "  "]), "WORD" if is_edited else "cat"
        parts = [f'"image":{gap}"{name}"', f'"tags":[{gap}"dog",{gap}"{word}"]']
        parts += [f'"n":{gap}{rng.choice(NUMBERS)}', f'"box": [{rng.choice(NUMBERS)}]']
        lines += ["{" + f",{gap}".join(rng.sample(parts, 4)) + "}", *[""] * rng.randint(0, 1)]
    text = rng.choice(["\n", "\r\n"]).join(lines)
    (path := tmp_path / "t.jsonl").write_bytes(text.replace("WORD", "cat").encode())
    assert export(path, filter(photos.get, photos)) == text.replace("WORD", "fox").encode()


@pytest.mark.parametrize("seed", range(8))
def test_coco(tmp_path, seed):
    rng = random.Random(seed)
    labels = [
        {
            "id": n,
            "image_id": 1,
            "category_id": rng.choice([1, "MERGED"]),
            "bbox": [1, 2.50, 3, 4],
            "area": "NUMBER",
        }
        for n in range(5)
    ]
    classes = [{"id": 0, "name": "boat"}, {"id": 1, "name": "boat"}, {"id": 2, "name": "boats"}]
    data = {"images": [{"id": 1, "file_name": "a.jpg"}], "annotations": labels}
    labels.append(labels[0] | {"id": 9, "category_id": 1})
    style, number = {"indent": rng.choice([None, 0, 2, "\t"])}, rng.choice(NUMBERS)

    def text(categories, merged):
        written = json.dumps(data | {"categories": categories}, **style)
        return written.replace('"NUMBER"', number).replace('"MERGED"', merged).encode()

    (path := tmp_path / "c.json").write_bytes(text(classes, "2"))
    assert export(path, [], {"boats": "boat"}, "coco") == text(classes[:2], "1")


def test_a_patch_adds_and_drops_in_the_manner_of_the_text():
    text = '{\n "a": [\n  1.10,\n  2\n ],\n "b": 1e400\n}\n'
    old = json.loads(text)
    new = patched(text, old, old | {"a": [old["a"][0], GONE, 3], "c": True})
    assert new == '{\n "a": [\n  1.10,\n  3\n ],\n "b": 1e400,\n "c": true\n}\n'


def test_parquet(tmp_path):
    columns = {"image": ["a", None, "b"], "tags": [["cat", " x "], None, ["cat"]]}
    columns |= {
        "day": [datetime.date(2001, 2, 3), None, None],
        "n": pa.array([1, 2, None], pa.int8()),
    }
    table = pa.table(columns | {"day": pa.nulls(3)}).replace_schema_metadata({"huggingface": "{}"})
    pq.write_table(table, path := tmp_path / "t.parquet")
    new = pq.read_table(pa.BufferReader(export(path, "a")))
    assert new.schema.equals(pq.read_schema(path), check_metadata=True)
    assert new.to_pydict() == table.to_pydict() | {"tags": [["fox", " x "], None, ["cat"]]}


@pytest.mark.parametrize("formula", [[], ["=C3*2"]])
def test_a_workbook(tmp_path, formula):
    book, day = openpyxl.Workbook(), datetime.datetime(2001, 2, 3)
    table = [
        ["My photos"],
        ["image", "tag", "n"],
        ["a", "cat", 1.5],
        ["a", "dog", 7],
        ["b", "cat", day],
    ]
    for row in table:
        book.active.append(row)
    book.active["C4"].number_format = "000"
    book.create_sheet("notes").append(["kept", *formula])
    book.save(path := tmp_path / "t.xlsx")
    export(path, "a", edit=(Action.REMOVE, "cat", ""))
    new = openpyxl.load_workbook(tmp_path / "new-t.xlsx")
    table[2:3] = [[]] * len(formula)
    assert [[cell for cell in row if cell] for row in new.active.values] == table
    assert new.active.cell(len(table) - 1, 3).number_format == "000"
    assert list(new["notes"].values) == [("kept", *formula)]


@pytest.mark.filterwarnings("ignore::UserWarning:openpyxl")
def test_a_workbook_keeps_its_formulas_results_and_drawings(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "t.xlsx") as book:
        sheet, notes = book.add_worksheet(), book.add_worksheet("notes")
        for row, cells in enumerate([["image", "tag", "n"], ["", "cat", 1], ["", "dog", 2]]):
            sheet.write_row(row, 0, cells)
        for row in (1, 2):
            sheet.write_formula(row, 0, f'=C{row + 1}&"&.jpg"', value=f"{row}&.jpg")
        sheet.insert_textbox("E1", "A note")
        sheet.add_sparkline("D2", {"range": "C2:C3"})
        notes.write_formula("A1", "=3/2", value=1.5)
        notes.write_formula("B1", "=1<2", value=True)
        notes.write_formula("C1", "=36925", book.add_format({"num_format": "d/m/yy"}), 36925)
    export(path, ["1&.jpg"])
    new = openpyxl.load_workbook(tmp_path / "new-t.xlsx", data_only=True)
    assert list(new.active.values)[1:] == [("1&.jpg", "fox", 1), ("2&.jpg", "dog", 2)]
    assert list(new["notes"].values) == [(1.5, True, datetime.datetime(2001, 2, 3))]
    with ZipFile(path) as old, ZipFile(tmp_path / "new-t.xlsx") as new:
        [sheet] = [name for name in old.namelist() if old.read(name) != new.read(name)]
        assert (
            old.read(sheet).split(b"</sheetData>")[1] == new.read(sheet).split(b"</sheetData>")[1]
        )


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("suffix", [".parquet", ".xlsx"])
def test_typed_tables(tmp_path, suffix, seed):
    photos = rows(rng := random.Random(seed))
    kinds = {"note": CELLS[:-2], "size": [1.5, -2.25], "day": [datetime.datetime(2001, 2, 3)]}
    table = [
        {"image": name, "tag": "cat"}
        | {key: rng.choice([*own, None]) for key, own in kinds.items()}
        for name in photos
    ]
    wanted = [row | {"tag": "fox" if photos[row["image"]] else "cat"} for row in table]
    path, out = tmp_path / f"t{suffix}", tmp_path / f"new-t{suffix}"
    if suffix == ".parquet":
        pq.write_table(pa.Table.from_pylist(table), path)
        export(path, filter(photos.get, photos))
        assert pq.read_table(out).to_pylist() == wanted
        assert pq.read_schema(out) == pq.read_schema(path)
    else:
        book = openpyxl.Workbook()
        for cells in (table[0].keys(), *map(dict.values, table)):
            book.active.append(list(cells))
        book.save(path)
        export(path, filter(photos.get, photos))
        header, *found = openpyxl.load_workbook(out).active.values
        assert [dict(zip(header, cells, strict=True)) for cells in found] == wanted


@pytest.mark.parametrize("seed", range(10))
def test_yolo(tmp_path, seed):
    rng, root = random.Random(seed), tmp_path / "set"
    root.mkdir()
    (root / "classes.txt").write_text("cat\ncats\ndog\n")
    texts, end = {}, rng.choice(["\n", "\r\n"])
    for name in rows(rng):
        boxes = [[rng.choice("0X2"), *rng.choices(["0.50", ".25", "1e-1"], k=4)] for _ in range(3)]
        lines = (rng.choice([" ", "  ", "\t"]).join(box) for box in boxes)
        texts[f"{name[:-4]}.txt"] = end.join(lines) + rng.choice(["", end, end * 2])
        (root / name).touch()
    for name, text in texts.items():
        (root / name).write_bytes(text.replace("X", "1").encode())
    READERS["yolo"].write(
        Source("yolo", str(root)), tmp_path / "new", SetEdits({}, {"cats": "cat"})
    )
    for name, text in texts.items():
        assert (tmp_path / "new" / name).read_bytes() == text.replace("X", "0").encode()
