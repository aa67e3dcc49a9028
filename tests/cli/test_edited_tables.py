"""Every action in every layout of a table, from edits that are built directly."""

import json
import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from edit_making import marked
from PIL import Image

from tagvote.store.folder import OutputFolder


@pytest.fixture
def cleaned(tmp_path, finished_run, tagvote):
    def make(
        content, name="t.csv", out=None, photos=2, later=None, options=(), status=0, **by_image
    ):
        path = tmp_path / name
        pq.write_table(content, path) if isinstance(content, pa.Table) else path.write_text(content)
        np.save(tmp_path / "v.npy", np.eye(photos))
        run = finished_run(path, {}, embeddings=tmp_path / "v.npy", options=options)
        if later:
            path.write_text(later)
        out = tmp_path / (out or f"new{path.suffix}")
        make.said = tagvote("export", marked(run, by_image), "--out", out, status=status)
        shutil.rmtree(run)
        if status:
            return make.said
        return pq.read_table(out) if out.suffix == ".parquet" else out.read_text(errors="replace")

    return make


@pytest.mark.parametrize(
    ("a", "b", "new_a", "new_b"),
    [
        ("x|y|z", "", "Y2|z|n", "n|m"),
        ("x; y; z", "", "Y2; z; n", "n; m"),
        ('"x\ny\nz"', "", '"Y2\nz\nn"', '"n\nm"'),
        ("\"['x', 'y', 'z']\"", "[]", "\"['Y2', 'z', 'n']\"", "\"['n', 'm']\""),
        ("['x' 'y' 'z']", "", "['Y2' 'z' 'n']", "['n' 'm']"),
        ("\"('x', 'y', 'z')\"", "()", "\"('Y2', 'z', 'n')\"", "\"('n', 'm')\""),
        ('"[""x"",""y"",""z""]"', "[]", '"[""Y2"",""z"",""n""]"', '"[""n"",""m""]"'),
    ],
)
def test_a_list_keeps_its_form(cleaned, a, b, new_a, new_b):
    text = cleaned(f"image,tags\na,{a}\nb,{b}\n", a=["-X", "y=Y2", "+n", "+Z"], b=["+n", "+m"])
    assert text == f"image,tags\na,{new_a}\nb,{new_b}\n"


def test_lists_of_numbers_stay_numbers(cleaned):
    text = cleaned('image,labels\na,"[0, 2]"\nb,[]\n', a=["0>5"], b=["+1"])
    assert text == 'image,labels\na,"[5, 2]"\nb,[1]\n'


@pytest.mark.parametrize(("cell", "tag"), [("x;y", "p;q"), ("x;y", "p|q"), ("x", "p, q")])
def test_a_new_tag_is_never_split(cleaned, finished_run, tmp_path, cell, tag):
    cleaned(f"image,tags\na,{cell}\nb,{cell}\n", a=[f"x>{tag}"])
    assert "written as JSON lists" in cleaned.said
    again = finished_run(tmp_path / "new.csv", {}, embeddings=tmp_path / "v.npy")
    assert OutputFolder(again).results().tags["spelling"].tolist() == [
        *(tag, *cell.split(";")[1:]),
        *cell.split(";"),
    ]


@pytest.mark.parametrize(
    ("table", "kept"),
    [
        ("image,tags\na,x|p;q\nb,y\n", "p;q"),
        ('image,tags\na,"x;X;p,q"\nb,y\n', "p,q"),
        ("image,tag\na,x\na,p|q\nb,y\n", "p|q"),
    ],
)
def test_a_table_that_loses_its_last_separator_still_reads_back(
    cleaned, finished_run, tmp_path, table, kept
):
    cleaned(table, a=["-x"])
    again = finished_run(tmp_path / "new.csv", {}, embeddings=tmp_path / "v.npy")
    assert OutputFolder(again).results().tags["spelling"].tolist() == [kept, "y"]


@pytest.mark.parametrize("cell", ["x|y", "x|y|p;q"])
def test_a_table_that_reads_back_as_written_gets_no_note(cleaned, cell):
    assert cleaned(f"image,tags\na,{cell}\nb,z\n", a=["-x"]) == f"image,tags\na,{cell[2:]}\nb,z\n"
    assert "Note" not in cleaned.said


def test_a_row_per_tag_gains_rows_that_say_nothing_of_other_tags(cleaned):
    top = "image,tag,size,by\n"
    text = cleaned(
        f"{top}a,x,9,ann\nb,,7,\na,y,9,bo\nc,x,5,cy\nc,y,5,di\n",
        photos=3,
        a=["x>p, q", "+n"],
        b=["+m"],
        c=["x=y"],
    )
    assert text == f'{top}a,"p, q",9,ann\nb,m,7,\na,y,9,bo\na,n,9,\nc,y,5,di\n'


def test_a_labels_number_follows_it(cleaned):
    text = cleaned("image,label,label_id\na,x,0\nb,y,1\n", a=["x>y"], b=["y=why"])
    assert text == "image,label,label_id\na,why,1\nb,why,1\n"


def test_rows_that_deny_a_tag_are_renamed_and_never_contradicted(cleaned):
    top = "ImageID,LabelName,Confidence\n"
    text = cleaned(f"{top}a,x,1\na,y,0\nb,x,0\nb,z,0\n", a=["x=X2", "+y"])
    assert text == f"{top}a,X2,1\na,y,1\nb,X2,0\nb,z,0\n"


def test_keyword_paths_keep_their_parents_when_renamed(cleaned):
    text = cleaned(
        'SourceFile,Subject\na,"t|x, p|y, q|z"\nb,y\n',
        options=["--tag-separator", ","],
        a=["x=ex", "y>w"],
    )
    assert text == 'SourceFile,Subject\na,"t|ex, w, q|z"\nb,y\n'


def test_typed_columns_keep_their_types(cleaned):
    lines = '{"image":"a","label":1}\n{"image":"b","label":2,"n":1.10}\n{"image":"c","label":2}\n'
    assert cleaned(lines, "t.jsonl", photos=3, a=["-1"], c=["2>1"]).splitlines() == [
        '{"image":"a","label":null}',
        '{"image":"b","label":2,"n":1.10}',
        '{"image":"c","label":1}',
    ]
    table = pa.table({"image": ["a", "b"], "labels": pa.array([[1, 2], None], pa.list_(pa.int8()))})
    new = cleaned(table, "t.parquet", a=["1>3"], b=["+1"])
    assert new.schema == table.schema
    assert new["labels"].to_pylist() == [[3, 2], [1]]
    for tag, message in {"cat": "are numbers, and 'cat' is not", "300": "do not fit"}.items():
        assert message in cleaned(table, "t.parquet", "x.parquet", status=1, a=[f"+{tag}"])
    assert '"[1, 2, ""cat""]"' in cleaned(table, "t.parquet", "new.csv", a=["+cat"])


def test_one_hot_columns(cleaned):
    text = "file,x,y,z,w,fold\na,1,-1,1,-1,0\nb,-1,1,-1,1,1\nc,1,1,-1,-1,0\n"
    new = cleaned(text, photos=3, a=["x=ex", "-z", "+n"], b=["y>z", "w=z"], c=["x=ex"])
    assert new == "file,ex,y,z,fold,n\na,1,-1,-1,0,1\nb,-1,-1,1,1,-1\nc,1,1,-1,0,-1\n"
    table = pa.table({"image": ["a", "b"], "x": [True, True], "y": [False, True]})
    new = cleaned(table, "t.parquet", a=["x>y"])
    assert new.equals(pa.table({"image": ["a", "b"], "x": [False, True], "y": [True, True]}))


def test_rows_of_boxes_are_only_renamed(cleaned):
    top = "filename,class,xmin,ymin,xmax,ymax\n"
    text = cleaned(
        f"{top}a,x,0,0,1,1\na,y,1,1,2,2\nb,z,0,0,1,1\nb,z,1,1,2,2\n", a=["x=y"], b=["-z"]
    )
    assert text == f"{top}a,y,0,0,1,1\na,y,1,1,2,2\nb,z,0,0,1,1\nb,z,1,1,2,2\n"


def test_objects_are_only_renamed(cleaned):
    def lines(*names):
        objects = {"bbox": [[0, 0, 1, 1]] * 2, "categories": names}
        return "".join(f"{json.dumps({'file_name': n, 'objects': objects})}\n" for n in "ab")

    assert cleaned(lines(0, 1), "t.jsonl", a=["0=1"], b=["0=1"]) == lines(1, 1)


@pytest.mark.parametrize("cell", ["n" * 32_768, "bell\a"], ids=["long", "control"])
def test_xlsx_refuses_what_it_would_cut(cleaned, tmp_path, cell):
    said = cleaned(f"image,tags,notes\na,x,\nb,x,{cell}\n", out="new.xlsx", status=1)
    assert "Row 3 would have" in said and "'notes'" in said
    assert not (tmp_path / "new.xlsx").exists()


def test_later_changes_to_the_table_stay_and_swapped_rows_are_left(cleaned):
    later = "image,tags\nb,x|y\na,x|z\nc,x|w\nd,w|later\n"
    text = cleaned(
        "image,tags\na,x|y\nb,x|z\nc,x|w\n",
        photos=3,
        later=later,
        a=["-x"],
        b=["+n"],
        c=["-x", "w=v"],
    )
    assert text == "image,tags\nb,x|y\na,x|z\nc,v\nd,v|later\n"
    assert "2 of the photos with edits (a, b)" in cleaned.said


def test_an_edit_follows_the_pixels(tmp_path, finished_run, tagvote):
    for shade, name in enumerate("abc"):
        Image.new("L", (8, 8), shade).save(tmp_path / f"{name}.png")
    (table := tmp_path / "t.csv").write_text("image,tags\na,x|y\nb,x|y\nc,x|y\n")
    run = finished_run(table)
    (tmp_path / "b.png").replace(tmp_path / "a.png")
    table.write_text("image,tags\na,x|y\nc,x|y|later\n")
    words = "export", marked(run, a=["-x"], c=["-x"]), "--out", tmp_path / "new.csv"
    assert "a.png has changed since the run" in tagvote(*words, status=1)
    marked(run, a=["?x"])
    tagvote(*words)
    assert (tmp_path / "new.csv").read_text() == "image,tags\na,x|y\nc,y|later\n"
