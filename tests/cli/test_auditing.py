"""Boxes, leaks, outliers, limits and a user's own predictions, through the command."""

import shutil

import numpy as np
import pandas as pd
import pytest
from box_making import FORMS, PLANTED, photos, write_set
from colours import COLOURS, paint
from edit_making import marked
from PIL import Image
from pycocotools.coco import COCO

from tagvote import TagModel, results
from tagvote.cli.main import main
from tagvote.collection.boxes import overlap_a_class
from tagvote.collection.tags import TagIndex, tag_table
from tagvote.errors import InputError
from tagvote.formats.crops import as_crop, crop_mark
from tagvote.formats.images import as_file, decode, for_people, stored_size
from tagvote.formats.yolo import read_boxes, without_path, without_photos
from tagvote.store.folder import OutputFolder

QUICKLY = "--feature", "scd", "--cores", "1"


def tree(root, pattern="*"):
    return {f"{p.relative_to(root)}": p.read_bytes() for p in root.rglob(pattern) if p.is_file()}


@pytest.mark.parametrize("form", FORMS)
def test_a_mark_changes_one_box_and_a_verdict_none(form, tagvote, tmp_path):
    root, out = write_set(tmp_path / "set", form), tmp_path / "out"
    said = tagvote("run", root, "--out", out, *QUICKLY, "--precision", "0.5")
    assert "Photos: 25 found" in said and "train/03.png = val/99.png" in said
    found = results(out)
    boxes = found.boxes.assign(place=found.boxes.groupby("image").cumcount() + 1)
    odd = boxes.query("verdict != 'keep'")[["image", "place", "verdict", "reason", "proposed"]]
    assert odd.to_numpy().tolist() == [
        [*PLANTED, "remove", "low score", "green"],
        ["train/01.png", 4, "unknown", "too small", ""],
    ]
    assert set(found.tags["verdict"]) == {"keep"} and len(found.tags) == 3 * 25 - 1
    assert found.summary["confusions"] == [{"given": "red", "proposed": "green", "count": 1}]
    assert found.summary["splits"]["val"]["labels"] == 21

    tagvote("export", out, "--apply-verdicts", "--out", tmp_path / "same")
    assert tree(tmp_path / "same").items() <= tree(root).items()

    names = (boxes["image"] + "#" + boxes["box"]).set_axis(
        boxes.set_index(["image", "place"]).index
    )
    marks = {names[PLANTED]: ["red>green"], names["val/18.png", 1]: ["-red"], "val/99.png": ["-*"]}
    tagvote("export", marked(out, marks), "--out", new := tmp_path / "new")
    labels = {name: own for name, _, own in photos()}
    labels["train/00.png"][1] = 1, *labels["train/00.png"][1][1:]
    labels["val/18.png"][0] = labels["val/99.png"] = None
    wanted = tree(write_set(tmp_path / "wanted", form, labels))
    assert tree(new) == {n: data for n, data in wanted.items() if form == "yolo" or "png" not in n}
    if form == "coco":
        assert len(COCO(new / "val/_annotations.coco.json").anns) == 17
        tagvote("export", out, "--out", tmp_path / "new.csv")
        pairs = pd.read_csv(tmp_path / "new.csv").groupby("image")["tag"].agg(" ".join)
        assert pairs[["train/00.png", "val/18.png"]].tolist() == ["red green blue", "green blue"]
        assert len(pairs) == 24


@pytest.mark.parametrize("start", ["./", "data/", "{root}/"])
def test_a_yolo_copy_neither_lists_a_dropped_photo_nor_leads_to_the_old_set(
    start, tagvote, tmp_path
):
    root, out, new = write_set(tmp_path / "set", "yolo"), tmp_path / "out", tmp_path / "new"
    settings = f"path: {root}\ntrain: train\nval: val.txt\n{(root / 'data.yaml').read_text()}"
    (root / "data.yaml").write_text(settings)
    listed = f"{start}val/18.png\r\n{start}val/99.png\r\n"
    (root / "val.txt").write_bytes(listed.format(root=root).encode())
    tagvote("run", root, "--out", out, *QUICKLY)
    tagvote("export", marked(out, {"val/99.png": ["-*"]}), "--out", new)
    assert (new / "val.txt").read_bytes().decode() == f"{start}val/18.png\r\n".format(root=new)
    assert (new / "data.yaml").read_text() == f"# {settings}"


def test_a_listed_photo_is_the_longest_that_fits_and_a_needed_path_stays(tmp_path):
    photos, listed = {"a.jpg", "val/a.jpg"}, b"x/a.jpg\nx\\val\\a.jpg\nba.jpg"
    assert without_photos(listed, photos, {"a.jpg"}) == b"x\\val\\a.jpg\nba.jpg"
    assert without_photos(listed, photos, {"val/a.jpg"}) == b"x/a.jpg\nba.jpg"
    (tmp_path / "here").mkdir()
    text = "path: inner\ntrain: elsewhere\n"
    assert without_path(text, tmp_path) == text
    for text in ("path: .\ntrain: here\n", "path: ../sets/a  # root\ntrain:\n  - 'here'\n"):
        assert without_path(text, tmp_path) == f"# {text}"


def test_a_mark_follows_its_box_to_another_line(tagvote, tmp_path):
    root, out = write_set(tmp_path / "set", "yolo"), tmp_path / "out"
    tagvote("run", root, "--out", out, *QUICKLY)
    marked(out, {"train/00.png#2": ["red>unused"]})
    first, second, third = (file := root / "train/00.txt").read_text().splitlines(keepends=True)
    file.write_text(second + first + third)  # both are called red
    assert "with edits (train/00.png#2)" in tagvote("export", out, "--out", tmp_path / "early")
    assert (tmp_path / "early/train/00.txt").read_text() == file.read_text()
    tagvote("update", out)
    assert results(out).boxes.loc[0, ["reason", "proposed"]].tolist() == ["moved", "unused"]
    tagvote("export", out, "--out", tmp_path / "new")
    assert (tmp_path / "new/train/00.txt").read_text() == "3" + second[1:] + first + third
    marked(out, {"train/00.png#1": ["red>pink"]})
    assert "no such class" in tagvote("export", out, "--out", tmp_path / "other", status=1)


def test_a_deleted_box_does_not_take_its_twin_along(tagvote, tmp_path):
    root, out = write_set(tmp_path / "set", "yolo"), tmp_path / "out"
    once = (file := root / "train/02.txt").read_text()
    file.write_text(once + once.splitlines(keepends=True)[2])
    tagvote("run", root, "--out", out, *QUICKLY)
    assert "Boxes to delete: 1 " in tagvote("export", marked(out, {"train/02.png#3": ["-red"]}))
    file.write_text(once)  # as that export has it
    assert "Boxes to delete: 0 " in tagvote("export", out)
    tagvote("update", out)
    assert "Boxes to delete: 0 " in tagvote("export", out)


def test_a_box_is_cut_out_and_drawn():
    pixels = np.zeros((100, 200, 3), np.uint8)
    pixels[20:60, 50:70] = 255
    photo = as_file(Image.fromarray(pixels))
    for crop in (as_crop([50, 20, 70, 60]), as_crop([0.25, 0.2, 0.35, 0.6], in_shares=True)):
        box = photo + crop_mark(crop)
        assert stored_size(box) == (20, 40)
        cut = decode(box)[..., 0]  # with a margin of a tenth, on grey
        assert (cut.shape, (cut == 255).sum(), (cut == 128).sum()) == ((44, 44), 800, 22 * 44)
        drawn = np.argwhere((np.asarray(for_people(box, 400, True)) == (255, 255, 0)).all(axis=2))
        assert [*drawn.min(axis=0), *drawn.max(axis=0)] == [35, 95, 125, 145]
    assert stored_size(photo + crop_mark("190 -5 300 -1")) == (10, 1)


def test_overlaps_worked_by_hand():
    crops = ["0 0 10 10", "2 2 6 6", "9 9 20 20", "0 0 10 10"]
    boxes = pd.DataFrame({"image": ["a#1", "a#2", "a#3", "b#1"], "box": [*"1231"], "crop": crops})
    tags = TagIndex.from_table(tag_table(range(4), ["table", "pizza", "cup", "table"]), 4)
    for rivals, found in (("pizza table table pizza", [0, 1]), ("cup cup pizza cup", [])):
        classes = tags.words.get_indexer(rivals.split())
        assert np.flatnonzero(overlap_a_class(boxes, tags, classes)).tolist() == found


def test_outlines_and_poses_have_their_boxes(tmp_path):
    (file := tmp_path / "a.txt").write_text("0 0.5 0.5 0.2 0.4 0.3 0.1\n1 0,5 0,5 0,2 0,4 0.9\n")
    box = "0.4 0.3 0.6 0.7 of 1"
    assert read_boxes(file, "", False) == {1: (0, "0.2 0.1 0.5 0.5 of 1"), 2: (1, box)}
    assert read_boxes(file, "", True)[1] == (0, box)


@pytest.fixture(scope="module")
def first_classes(tmp_path_factory):
    """60 photos in folders. `train/red/01.png` is green, and `train/red/black.png` is blank."""
    root = tmp_path_factory.mktemp("classes") / "set"
    for number in range(59):
        label = list(COLOURS)[number % 3 * (number != 1)]
        (folder := root / ("train" if number < 45 else "val") / label).mkdir(
            parents=True, exist_ok=True
        )
        paint(folder / f"{number:02}.png", number)
    Image.new("RGB", (16, 16)).save(root / "train/red/black.png")
    Image.open(root / "train/red/00.png").rotate(90).save(root / "val/red/turned.png")
    assert not main(
        ["run", str(root), "--tags", "folders", "--out", f"{root.parent}/out", *QUICKLY]
    )
    return root.parent


@pytest.fixture
def classes(first_classes, tmp_path):
    return shutil.copytree(first_classes, tmp_path / "project")


def test_limits_set_the_status_and_a_leak_leaves_the_set(classes, tagvote):
    found = results(out := classes / "out")
    odd = found.tags.query("verdict != 'keep'").set_index("image")
    assert odd["proposed"].to_dict() == {"train/red/01.png": "green", "train/red/black.png": ""}
    assert found.summary["outliers"] == odd.query("reason == 'outlier'").index.tolist() != []
    assert found.duplicates["split"].tolist() == ["train", "val"]
    said = tagvote("update", out, "--fail-on", "leaks=0", "wrong=0.001", "outliers=1", status=3)
    assert (
        "leaks is 1, and may be 0" in said and "wrong is 0.0" in said and "outliers is" not in said
    )
    tagvote("update", out, "--fail-on", "LEAKS=1", "wrong=0.2")
    tagvote("export", marked(out, {"val/red/turned.png": ["-*"]}), "--out", classes / "new")
    assert {*tree(classes / "set")} - {*tree(classes / "new")} == {"val/red/turned.png"}
    again = "run", classes / "set/val", "--tags", "folders", "--out", out, *QUICKLY
    shutil.move(classes / "set/train/blue", classes / "set/val/more")
    assert "has no splits" in tagvote(*again, "--fail-on", "leaks=0", status=3)


def test_a_share_of_wrong_labels_that_is_only_assumed_is_not_reported(tagvote, tmp_path):
    labels = np.arange(120) % 3
    np.save(vectors := tmp_path / "v.npy", np.random.default_rng(0).normal(np.eye(8)[labels], 0.9))
    rows = pd.DataFrame({"image": [f"{row}.jpg" for row in range(120)], "tag": labels})
    rows.to_csv(table := tmp_path / "tags.csv", index=False)
    run = "run", table, "--embeddings", vectors, "--out", (out := tmp_path / "out")
    said = tagvote(*run, "--fail-on", "wrong=0.5", status=3)
    assert "too poorly" in said and "wrong cannot be checked" in said
    overall = results(out).summary["overall"]
    assert overall["wrong"] is None and overall["keep"] > 0
    assert OutputFolder(out).results().evidence.rate_is_assumed


def test_predictions_are_matched_by_name_and_faults_named(classes, tagvote):
    tags = results(classes / "out").tags
    good = pd.get_dummies(tags.set_index("image")["tag"]) * 0.85 + 0.05
    run = "run", classes / "set", "--out", classes / "out", "--predictions"
    for table, message in [
        (good[1:], "no row for 1 of the 61 labels"),
        (good.drop(columns="red"), "no column for these classes: 'red'"),
        (good.rename(columns={"red": "pink"}), "name no class of this set: 'pink'"),
        (good.set_axis(["green", "blue", "red"], axis=1), "columns of p.csv seem to be in another"),
        (good.sample(frac=1, random_state=0).set_axis(good.index), "rows of p.csv seem to be in"),
        (np.log(good), "Apply a softmax"),
    ]:
        table.to_csv(classes / "p.csv")
        assert message in tagvote(*run, classes / "p.csv", status=1)
    np.save(classes / "p.npy", good.T)
    assert "shape (3, 61), but needs (61, 3)" in tagvote(*run, classes / "p.npy", status=1)
    np.save(classes / "p.npy", good)
    good.iloc[::-1, ::-1].rename(columns=str.upper).to_csv(classes / "p.csv", sep=";")
    chances = []
    for name in ("p.npy", "p.csv"):
        tagvote(*run, classes / name)
        chances.append(results(classes / "out").tags["p_wrong"])
    assert chances[0].equals(chances[1]) and not chances[0].equals(tags["p_wrong"])


def test_predictions_find_what_the_vectors_cannot(tmp_path):
    rng = np.random.default_rng(0)
    truth, wrong = np.arange(300) % 3, rng.random(300) < 0.1
    labels, vectors = (truth + wrong) % 3 + 9, rng.normal(np.eye(8)[truth], 1.5)
    told = np.eye(3)[truth] * 0.85 + 0.05

    def found(model):
        return wrong[model.check()["p_wrong"].fillna(0).nlargest(wrong.sum()).index].mean()

    model = TagModel(threads=1).fit(vectors, labels, predictions=told)
    assert found(model) > 0.9 > 0.5 > found(TagModel(threads=1).fit(vectors, labels))
    proposed = model.check()["proposed"].dropna()
    assert proposed.tolist() == (truth[proposed.index] + 9).tolist() and len(proposed) > 20
    model.save(tmp_path / "model")
    assert TagModel.load(tmp_path / "model").check().equals(model.check())
    assert len(model.check(vectors[:2] + 0.1, labels[:2])) == 2
    in_runs = np.arange(300) // 3 % 3
    with pytest.raises(InputError, match="slipped by 1"):
        TagModel().fit(vectors, in_runs, predictions=np.eye(3)[np.roll(in_runs, 1)])
    with pytest.raises(InputError, match="one class each"):
        TagModel().fit(vectors, [["a", "b"]] * 300, predictions=np.full((300, 2), 0.5))
