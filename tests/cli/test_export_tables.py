import json
import shutil

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tagvote.collection.source import Source
from tagvote.readers import table as table_reader

WRONG = "wrong"
LOW = "low"


@pytest.fixture
def run_on(tmp_path, finished_run):
    def make(name, content, photos, outcomes):
        shutil.rmtree(tmp_path / "run", ignore_errors=True)
        path = tmp_path / name
        pq.write_table(content, path) if isinstance(content, pa.Table) else path.write_text(content)
        np.save(tmp_path / "vectors.npy", np.eye(photos))
        return finished_run(path, outcomes, embeddings=tmp_path / "vectors.npy")

    return make


@pytest.fixture
def export(tmp_path, tagvote):
    def call(out, name, *words):
        tagvote("export", out, "--out", tmp_path / name, *words)
        return tmp_path / name

    return call


def test_only_peoples_marks_count_until_verdicts_are_asked_for(run_on, export, tagvote):
    text = 'My photos\nFile;Keywords;Price\na;"sea, cat, sun, dog";007\nb;cat;1.10\n'
    out = run_on("t.csv", text, 2, {("a", "cat"): WRONG, ("b", "cat"): LOW})
    assert tagvote("export", out).splitlines()[:3] == [
        "Tags to remove: 1 of 5, from 1 photo (1 marked wrong by a person, 0 by verdict).",
        "       1  cat: a",
        "Kept, without --apply-verdicts: 1 with the verdict `remove`.",
    ]
    top = 'My photos\nFile;Keywords;Price\na;"sea, sun, dog";007\n'
    assert export(out, "one.csv").read_text() == f"{top}b;cat;1.10\n"
    assert export(out, "two.csv", "--apply-verdicts").read_text() == f"{top}b;;1.10\n"


def test_judgements_given_to_export_overrule_the_runs(run_on, export, tmp_path):
    out = run_on("t.csv", "image,tags\na,x|y|z|w\n", 1, {("a", "x"): WRONG, ("a", "y"): LOW})
    (marks := tmp_path / "marks.csv").write_text("image,tag,relevant\na,x,1\na,Y,1\na,z,0\n")
    cleaned = export(out, "new.csv", "--apply-verdicts", "--judgements", marks)
    assert cleaned.read_text() == "image,tags\na,x|y|w\n"


def test_a_merge_does_not_bring_back_a_tag_that_was_marked_wrong(run_on, export, tmp_path):
    text = "image,tags\na,dogs|dog|x\nb,dogs|dog|x\nc,dogs|dog|x\nd,dogs|x\n"
    outcomes = {("a", "dog"): WRONG, ("b", "dog"): LOW, ("c", "dog"): WRONG}
    out, marks = run_on("t.csv", text, 4, outcomes), tmp_path / "marks.csv"
    marks.write_text("image,tag,relevant,format,topic,to\n,dogs,1,2,rename,dog\nc,dogs,1,2,tag,\n")
    cleaned = export(out, "new.csv", "--apply-verdicts", "--judgements", marks)
    assert cleaned.read_text() == "image,tags\na,x\nb,dog|x\nc,dog|x\nd,dog|x\n"


def test_dates_and_rights_are_safe_from_verdicts_and_listed_tags_from_all(run_on, export, tmp_path):
    safe = ["2019", "May 1998", "20190501", "80s", "© Ann", "CC BY-SA", "All rights reserved"]
    listed, unsafe = ["Project X", "a[1]"], ["license plate", "d300", "120190"]
    outcomes = {("a", tag): LOW for tag in safe + unsafe}
    outcomes |= {("a", tag): WRONG for tag in [*listed, "2020"]}
    out = run_on("t.csv", f"image,tags\na,{'|'.join(tag for _, tag in outcomes)}\n", 1, outcomes)
    (file := tmp_path / "keep.txt").write_text("A[1]\n\n")
    cleaned = export(out, "new.csv", "--apply-verdicts", "--protect", "project*", file)
    assert cleaned.read_text() == f"image,tags\na,{'|'.join(safe + listed)}\n"


def test_a_row_per_tag_keeps_every_photo_its_place_and_its_owner(run_on, export):
    outcomes = dict.fromkeys([("a", "x"), ("b", "x"), ("c", "x")], WRONG)
    out = run_on("t.csv", "image,tag\na,x\na,y\nb,x\nc,z\nc,x\n", 3, outcomes)
    assert export(out, "one.csv").read_text() == "image,tag\na,y\nb,\nc,z\n"
    out = run_on("t.csv", "image,tag\na,x\nb,y\na,z\n", 2, outcomes)
    assert export(out, "two.csv").read_text() == "image,tag\na,\nb,y\na,z\n"
    out = run_on("t.csv", "image,tag,owner\na,x,ann\na,y,\nb,x,bo\nb,y,bo\n", 2, outcomes)
    assert export(out, "three.csv").read_text() == "image,tag,owner\na,,ann\na,y,\nb,y,bo\n"


def test_parquet_and_json_lines_keep_their_types(run_on, export):
    rows = [
        {"image": "a", "tags": ["x", "y|z"], "stars": 5, "size": 0.123456789},
        {"image": "b", "tags": ["x"], "stars": None, "size": 1.0},
    ]
    outcomes = dict.fromkeys([("a", "x"), ("b", "x")], WRONG)
    expected = [rows[0] | {"tags": ["y|z"]}, rows[1] | {"tags": []}]
    sources = {"parquet": pa.Table.from_pylist(rows), "jsonl": "\n".join(map(json.dumps, rows))}
    for kind, content in sources.items():
        out = run_on(f"t.{kind}", content, 2, outcomes)
        assert pq.read_table(export(out, f"{kind}.parquet")).equals(pa.Table.from_pylist(expected))
        assert export(out, f"{kind}.jsonl").read_text().splitlines() == [*map(json.dumps, expected)]
        assert (
            export(out, f"{kind}.csv").read_text().splitlines()[1] == 'a,"[""y|z""]",5,0.123456789'
        )


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl", "parquet"])
def test_awkward_tags_stay_text_and_are_read_back(run_on, export, tmp_path, suffix):
    tags = ["=1+1", "<script>", "007", "NA", "東京"]
    text = "image,tag\n" + "".join(f"a,{tag}\n" for tag in [*tags, "cat"])
    cleaned = export(run_on("t.csv", text, 1, {("a", "cat"): WRONG}), f"new.{suffix}")
    source = Source("table", str(cleaned), embeddings=str(tmp_path / "vectors.npy"))
    assert table_reader.read(source).tags["spelling"].tolist() == tags
    if suffix == "xlsx":
        assert openpyxl.load_workbook(cleaned).active["B2"].data_type == "s"


def test_nothing_is_overwritten(run_on, tagvote, tmp_path):
    out = run_on("t.csv", "image,tags\na,x|y\n", 1, {("a", "x"): WRONG})
    for target, message in {
        tmp_path / "t.csv": "overwrites nothing",
        tmp_path: "overwrites nothing",
        out / "tags.csv": "belongs to the run",
        tmp_path / "new.ods": "A table is written as",
        tmp_path / "sidecars": "Sidecars need photo files",
    }.items():
        assert message in tagvote("export", out, "--out", target, status=1)
    assert (tmp_path / "t.csv").read_text() == "image,tags\na,x|y\n"


@pytest.mark.parametrize("labels", [pa.array(["1", "2"]).dictionary_encode(), pa.array([1, 2])])
def test_a_column_of_categories_or_numbers_keeps_its_type(run_on, export, labels):
    table = pa.table({"image": ["a", "b"], "label": labels})
    cleaned = pq.read_table(export(run_on("t.parquet", table, 2, {("a", "1"): WRONG}), "n.parquet"))
    assert cleaned.schema == table.schema
    assert cleaned["label"].to_pylist() == [None, labels[1].as_py()]
