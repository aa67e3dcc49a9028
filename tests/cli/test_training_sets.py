"""Class folders, COCO, YOLO and Hugging Face image folders, in and out."""

import json
import shutil
import sqlite3
import zlib
from contextlib import closing

import numpy as np
import pytest
import yaml
from edit_making import marked
from PIL import Image
from pycocotools.coco import COCO

from tagvote import check
from tagvote.errors import InputError
from tagvote.readers.detection import detect_source
from tagvote.readers.registry import READERS

BOX = "0.5 0.5 0.25 0.25"


@pytest.fixture
def make(tmp_path):
    def files(photos="", **texts):
        root = tmp_path / "set"
        for name, text in {**dict.fromkeys(photos.split()), **texts}.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            if text is None:
                pixels = np.random.default_rng(zlib.crc32(name.encode())).integers(256, size=(8, 8))
                Image.fromarray(pixels.astype(np.uint8)).save(root / name)
            else:
                (root / name).write_bytes(text.encode())
        return root

    return files


@pytest.fixture
def export(tagvote):
    def call(out, run, changes=(), status=0):
        return tagvote("export", marked(run, changes), "--out", out, status=status)

    return call


def pairs(*arguments, **settings):
    source = detect_source(*arguments, **settings)
    reader = READERS[source.reader]
    listing = reader.read(source)
    assert reader.survey(source).photos == len(listing.photos)
    return " ".join(f"{image}:{tag}" for image, tag in listing.tags.to_numpy())


def tree(root):
    return {f"{p.relative_to(root)}": p.read_bytes() for p in root.rglob("*") if p.is_file()}


def coco(*labels, names=("cat", "dog", "puppy"), box=True):
    return {
        "info": {"by": "Zoë"},
        "images": [{"id": 10 + n, "file_name": f"{name}.png"} for n, name in enumerate("abc")],
        "annotations": [
            {"id": n, "image_id": image, "category_id": category}
            | ({"bbox": [0.1, 2, 3, 4]} if box else {})
            for n, (image, category) in enumerate(labels, 1)
        ],
        "categories": [{"id": n, "name": name} for n, name in enumerate(names, 1)],
    }


@pytest.mark.parametrize(
    ("photos", "tags"),
    [
        ("cat/a.png dog/x/b.png loose.png", "cat dog"),
        ("bus/a.png train/b.png", "bus train"),
        ("test/c.png train/cat/a.png train/dog/b.png val/cat/a.png", "cat dog cat"),
        ("all/seg_train/seg_train/cat/a.png all/seg_train/seg_train/dog/b.png", "cat dog"),
        ("train/n1/images/a.png train/n2/images/b.png val/images/c.png", "n1 n2"),
    ],
)
def test_the_class_is_the_first_folder_below_the_splits(make, photos, tags):
    found = pairs(make(photos), "folders").split()
    assert [pair.partition(":")[2] for pair in found] == tags.split()


@pytest.mark.parametrize("photos", ["a.png", "train/a.png test/b.png", "cat/a.png"])
def test_photos_without_class_folders_are_refused(make, photos):
    with pytest.raises(InputError, match="no folder per class"):
        pairs(make(photos), "folders")


def test_class_folders_are_copied_with_their_edits(make, finished_run, export, tmp_path):
    root = make(
        "train/cat/1.png train/cat/2.png train/cat/3.png train/Dog/1.png val/puppy/1.png",
        **{"train/cat/1.txt": "caption", "README": "text"},
    )
    run = finished_run(root, {}, tags="folders")
    before = tree(make("val/puppy/later.png"))
    changes = {"train/cat/1.png": ["cat>dog"], "train/cat/2.png": ["-cat"]}
    edits = run, changes | {"val/puppy/1.png": ["puppy=dog"]}
    assert "1 moved to another class, 1 left out" in export(tmp_path / "new", *edits)
    moved = {
        "train/Dog/1_cat.png": "train/cat/1.png",
        "train/Dog/1_cat.txt": "train/cat/1.txt",
        "val/Dog/1.png": "val/puppy/1.png",
        "val/Dog/later.png": "val/puppy/later.png",
        **{name: name for name in ("README", "train/cat/3.png", "train/Dog/1.png")},
    }
    assert tree(tmp_path / "new") == {new: before[old] for new, old in moved.items()}
    assert tree(root) == before
    for out, change, message in [
        (root / "new", "-cat", "would become part of the set"),
        (tmp_path / "other", "cat>../up", "cannot be a folder's name"),
    ]:
        assert message in export(out, run, {"train/cat/1.png": [change]}, status=1)


def test_a_class_that_leaves_one_split_is_named(make, finished_run, export, tmp_path):
    root = make("train/cat/1.png train/dog/1.png val/cat/1.png val/dog/1.png")
    edits = finished_run(root, {}, tags="folders"), {"val/cat/1.png": ["-cat"]}
    assert "came or went (val/cat)" in export(tmp_path / "new", *edits)


def test_class_folders_are_checked_against_the_run(make, finished_run, export, tmp_path):
    root = make("cat/1.png cat/2.png dog/3.png")
    edits = finished_run(root, {}, tags="folders"), {"cat/1.png": ["-cat"]}
    (root / "cat/1.png").rename(root / "dog/1.png")
    assert "with edits (cat/1.png)" in export(tmp_path / "new", *edits)
    assert tree(tmp_path / "new") == tree(root)
    (root / "cat/2.png").rename(root / "cat/1.png")
    assert "may be another photo" in export(tmp_path / "other", *edits, status=1)


def test_coco_finds_its_photos(make):
    text = json.dumps(coco((10, 1), (10, 1), ("11", 2.0)))
    root = make("val2017/a.png val2017/b.png", **{"annotations/instances_val2017.json": text})
    file = root / "annotations/instances_val2017.json"
    for arguments in ([root, file], [root / "val2017", file], [file]):
        assert pairs(*arguments) == "a.png:cat b.png:dog"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (json.dumps(coco((10, 7))), r"category_id of annotations\[0\] is 7, which the file"),
        (json.dumps(coco((9, 1))), r"image_id of annotations\[0\] is 9"),
        (json.dumps(coco((10, 1))).replace("11", "10"), "have the same id"),
        ('[{"image": "a.png"}]', "not a COCO file"),
        ('{"images": [', "not whole JSON.*line 1"),
        ("[" * 101 + "]" * 101, "more than 100 levels"),
    ],
    ids=range(6),
)
def test_faults_of_coco_are_named(make, data, message):
    root = make("a.png", **{"c.json": data})
    with pytest.raises(InputError, match=message):
        pairs(root, root / "c.json")


def test_marks_on_whole_photos_leave_cocos_boxes(make, finished_run, export, tmp_path):
    labels = [(10, 1), (10, 1), (11, 2), (11, 3), (12, 3)]
    root = make("a.png b.png c.png", **{"c.json": json.dumps(coco(*labels), indent=2)})
    run = finished_run(root, {}, tags=root / "c.json")
    export(tmp_path / "same.json", run)
    assert (tmp_path / "same.json").read_text() == (root / "c.json").read_text()
    changes = {"a.png": ["-cat", "+dog"], "b.png": ["puppy=Dog"], "c.png": ["puppy>cat"]}
    said = export(out := tmp_path / "new.json", run, changes)
    merged = coco(*labels[:3], (11, 2), (12, 2), names=["cat", "dog"])
    assert out.read_text() == json.dumps(merged, indent=2)
    assert COCO(out).getAnnIds(catIds=[2]) == [3, 4, 5]
    assert "Edits of whole photos that change no box: 3." in said


def test_cocos_labels_of_whole_photos_are_edited(make, finished_run, export, tmp_path):
    text = json.dumps(coco((10, 1), (11, 2), (11, 3), (12, 2), box=False))
    root = make("a.png b.png c.png", **{"c.json": text})
    changes = {"a.png": ["cat=Katze", "+fox"], "b.png": ["dog>puppy"], "c.png": ["dog>puppy"]}
    edits = finished_run(root, {}, tags=root / "c.json"), changes
    export(tmp_path / "new.json", *edits)
    new = COCO(tmp_path / "new.json")
    found = {n: (a["image_id"], new.cats[a["category_id"]]["name"]) for n, a in new.anns.items()}
    assert found == {1: (10, "Katze"), 3: (11, "puppy"), 4: (12, "puppy"), 5: (10, "fox")}


@pytest.mark.parametrize(
    ("photo", "label", "names", "arguments"),
    [
        ("images/train/a.png", "labels/train/a.txt", "data.yaml", [""]),
        ("train/images/a.png", "train/labels/a.txt", "data.yaml", ["data.yaml"]),
        ("images/a.png", "labels/a.txt", "data.yaml", ["images", "data.yaml"]),
        ("images/a.png", "labels/a.txt", "labels/classes.txt", ["images", "yolo"]),
        ("pics/a.png", "boxes/a.txt", "classes.txt", ["pics", "boxes"]),
        ("data/a.png", "data/a.txt", "obj.names", ["", "yolo"]),
    ],
)
def test_layouts_of_yolo_agree(make, photo, label, names, arguments):
    listed = "names: [cat, no]\n" if "yaml" in names else "\ufeffcat\r\nno\r\n\r\n"
    root = make(f"{photo} runs/plot.png", **{label: f"1 {BOX}\r\n\r\n1.0 {BOX}", names: listed})
    given = [word if word == "yolo" else root / word for word in arguments]
    assert pairs(*given).endswith("a.png:no")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.txt": f"\n2 {BOX}"}, r"a\.txt, line 2: classes\.txt has no class 2"),
        ({"a.txt": f"cat {BOX}"}, "line 1: 'cat.* is not a YOLO label"),
        ({"classes.txt": "\ncat\ndog"}, "line 1 is empty"),
        ({"classes.txt": ""}, "names no classes"),
        ({"d.yaml": "names: [dog, cat]"}, "name the classes differently"),
        ({"d.yaml": "names: " + "[" * 101}, "more than 100 levels"),
    ],
)
def test_faults_of_yolo_are_named(make, files, message):
    root = make("a.png", **{"a.txt": f"0 {BOX}", "classes.txt": "cat\ndog"} | files)
    with pytest.raises(InputError, match=message):
        pairs(root, "yolo")


def test_yolo_keeps_every_box_and_every_number(make, finished_run, export, tmp_path):
    settings = "# pets\r\nnames:\r\n  0: cat  # first\r\n  1: dog\r\n  2: puppy\r\n"
    labels = {"labels/a.txt": f"0 {BOX}\r\n2 2 2 2 2\r\n", "labels/b.txt": f"1 {BOX}"}
    root = make("images/a.png images/b.png", **labels, **{"data.yaml": settings})
    changes = {"images/a.png": ["cat=cat: big", "puppy=dog"], "images/b.png": ["-dog"]}
    export(tmp_path / "new", finished_run(root, {}), changes)
    new = {name: data.decode() for name, data in tree(tmp_path / "new").items()}
    assert new == labels | {
        "labels/a.txt": f"0 {BOX}\r\n1 2 2 2 2\r\n",
        "data.yaml": settings.replace("cat", '"cat: big"'),
    }
    assert yaml.safe_load(new["data.yaml"])["names"][0] == "cat: big"


def test_an_image_folder_has_metadata_for_each_split(make, finished_run, export, tmp_path):
    texts = {
        "train/metadata.jsonl": '{"file_name":"a.png","labels":["x","y"],"text":"é"}\n',
        "val/metadata.jsonl": '{"file_name":"a.png","labels":["x"]}\n',
        "test/metadata.jsonl": '{"file_name":"a.png"}\n',
    }
    root = make("train/a.png val/a.png test/a.png", **texts)
    assert pairs(root) == "train/a.png:x train/a.png:y val/a.png:x"
    edits = finished_run(root, {}), {"train/a.png": ["-x", "+z"]}
    export(tmp_path / "new", *edits)
    texts["train/metadata.jsonl"] = '{"file_name":"a.png","labels":["y","z"],"text":"é"}\n'
    assert tree(tmp_path / "new") == {name: text.encode() for name, text in texts.items()}


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        (
            "metadata.csv",
            'file_name,label,text\n-a.png,x,- one\n"b.png", "x","@two\nlines"',
            'file_name,label,text\n-a.png,\'=y,- one\n"b.png", "x","@two\nlines"',
        ),
        (
            "hot.csv",
            "\ufeffMy set\r\nfile;x;z\r\n-a.png;1;0\r\nb.png;1;1\r\n",
            "\ufeffMy set\r\nfile;x;z;'=y\r\n-a.png;0;0;1\r\nb.png;1;1;0\r\n",
        ),
    ],
)
def test_a_sets_csv_keeps_its_form(make, with_edits, tagvote, tmp_path, name, before, after):
    root = make("-a.png b.png", **{name: before})
    tags = "huggingface" if name == "metadata.csv" else root / name
    run = with_edits(root, {"-a.png": ["x>=y"]}, tags=tags)
    tagvote("export", run, "--out", tmp_path / "new.csv")
    assert (tmp_path / "new.csv").read_bytes() == after.encode()


def test_captions_alone_leave_a_folder_to_its_keywords(make):
    root = make("a.png", **{"metadata.jsonl": '{"file_name": "a.png", "text": "a cat"}'})
    assert detect_source(root).reader == "folder"


def test_the_command_exports_the_form_that_came_in(make, finished_run, tagvote, tmp_path):
    root = make("a.png b.png c.png", **{"c.json": json.dumps(coco((10, 1), (10, 2), box=False))})
    run = finished_run(root, {("a.png", "dog"): "wrong"}, tags=root / "c.json")
    for name in ("new.json", "new", "new.csv"):
        tagvote("export", run, "--out", tmp_path / name)
    for name in ("new.json", "new/c.json"):
        assert json.loads((tmp_path / name).read_text()) == coco((10, 1), box=False)
    assert (tmp_path / "new.csv").read_text() == "image,tag\na.png,cat\nb.png,\nc.png,\n"


def test_check_finds_the_photo_in_the_wrong_folder(make, tmp_path):
    root = make(" ".join(f"{name}/{n:02}.png" for name in ("cat", "dog") for n in range(20)))
    vectors = np.random.default_rng(0).normal(np.eye(3)[[1] + [0] * 19 + [1] * 20], 0.05)
    np.save(tmp_path / "v.npy", vectors)
    rows = check(root, tags="folders", embeddings=tmp_path / "v.npy", cores=1)
    assert rows.loc[rows["score"].idxmin(), ["image", "tag"]].tolist() == ["cat/00.png", "cat"]


def one_box(file_name, category="cat"):
    labels = coco((10, 1), names=[category])
    return json.dumps(labels | {"images": [{"id": 10, "file_name": file_name}]})


@pytest.mark.filterwarnings("ignore:1 photos were found by the end")
@pytest.mark.parametrize(
    ("photos", "texts", "expected"),
    [
        pytest.param(
            "images/a.png",
            {"result.json": one_box("C:\\Users\\me\\label-studio\\media\\upload\\1\\a.png")},
            "a.png:cat",
            id="Label Studio's COCO",
        ),
        pytest.param(
            "images/a.png",
            {"classes.txt": "cat\ndog\n", "notes.json": "{}", "labels/a.txt": f"1 {BOX}"},
            "images/a.png:dog",
            id="Label Studio's YOLO",
        ),
        pytest.param(
            "a.png", {"classes.txt": "cat\n", "a.txt": f"0 {BOX}"}, "a.png:cat", id="labelImg"
        ),
        pytest.param(
            "obj_train_data/a.png",
            {
                "obj.names": "cat\n",
                "obj.data": "classes = 1\n",
                "train.txt": "data/obj_train_data/a.png\n",
                "obj_train_data/a.txt": f"0 {BOX}",
            },
            "obj_train_data/a.png:cat",
            id="CVAT's YOLO",
        ),
        pytest.param(
            "images/default/a.png",
            {"annotations/instances_default.json": one_box("a.png")},
            "a.png:cat",
            id="CVAT's COCO",
        ),
        pytest.param(
            "train/a.png valid/a.png",
            {
                "train/_annotations.coco.json": one_box("a.png"),
                "valid/_annotations.coco.json": one_box("a.png", "dog"),
            },
            "train/a.png:cat valid/a.png:dog",
            id="Roboflow's COCO",
        ),
        pytest.param(
            "train/a.png valid/b.png",
            {
                "train/_classes.csv": "filename, cat, dog\na.png, 1, 0\n",
                "valid/_classes.csv": "filename, cat, dog\nb.png, 0, 1\n",
            },
            "train/a.png:cat valid/b.png:dog",
            id="Roboflow's labels",
        ),
    ],
)
def test_sets_open_as_labelling_tools_export_them(make, photos, texts, expected):
    source = detect_source(root := make(photos, **texts))
    assert pairs(root).endswith(expected)
    found = READERS[source.reader].read(source).photos["path"]
    assert found.tolist() == [str(root / photo) for photo in photos.split()]


def test_a_catalogues_database_is_named(make):
    with closing(sqlite3.connect(database := make("a.png") / "digikam4.db")) as opened:
        opened.execute("CREATE TABLE Tags (name)")
    with pytest.raises(InputError, match="database"):
        pairs(database.parent, database)


def test_a_merge_passes_over_roboflows_root_category(make, with_edits, tagvote, tmp_path):
    labels = coco((10, 2), (11, 3), names=["boat", "boat", "boats"])
    root = make("a.png b.png c.png", **{"_annotations.coco.json": json.dumps(labels)})
    tagvote("export", with_edits(root, {"": ["boats=boat"]}), "--out", out := tmp_path / "new.json")
    assert [box["category_id"] for box in json.loads(out.read_text())["annotations"]] == [2, 2]


def test_a_merge_outdates_ultralytics_cache(make, with_edits, tagvote, tmp_path):
    texts = {"data.yaml": "names: [cat, cats]", "labels/a.txt": f"1 {BOX}", "labels.cache": "old"}
    root = make("images/a.png", **texts)
    tagvote("export", with_edits(root, {"": ["cats=cat"]}), "--out", out := tmp_path / "new")
    assert np.load(out / "labels.cache", allow_pickle=True).item()["version"] == "outdated"


def test_an_image_folder_drops_the_row_that_lost_its_label(make, with_edits, tagvote, tmp_path):
    root = make("a.png b.png", **{"metadata.csv": "file_name,label\na.png,x\nb.png,y\n"})
    tagvote("export", with_edits(root, {"a.png": ["-x"]}), "--out", tmp_path / "new")
    assert tree(tmp_path / "new") == {"metadata.csv": b"file_name,label\nb.png,y\n"}


def test_identical_files_have_marks_of_their_own(make, with_edits, tagvote, tmp_path):
    root = make("train/cat/a.png train/dog/b.png val/cat/c.png val/dog/d.png")
    shutil.copy(root / "train/cat/a.png", root / "val/cat/a.png")
    run = with_edits(root, {"val/cat/a.png": ["-cat"]}, tags="folders")
    tagvote("export", run, "--out", tmp_path / "new")
    assert {*tree(root)} - {*tree(tmp_path / "new")} == {"val/cat/a.png"}
    (root / "val/cat/a.png").unlink()
    tagvote("update", run)
    assert "Tags to remove: 0" in tagvote("export", run)
