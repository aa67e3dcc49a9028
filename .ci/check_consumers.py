"""Load exported sets with the libraries that train on them.

PYTHON_WITH_DATASETS_AND_ULTRALYTICS .ci/check_consumers.py TAGVOTE_COMMAND

Not part of `.ci/run`, since those libraries are large.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from PIL import Image

PHOTOS = 24


def paint(folder: Path) -> None:
    folder.mkdir(parents=True)
    for number in range(PHOTOS):
        pixels = np.random.default_rng(number).integers(256, size=(32, 32, 3), dtype=np.uint8)
        Image.fromarray(pixels).save(folder / f"{number}.png")


def export(root: Path, *marks: str) -> Path:
    out, new, file = (root.with_suffix(suffix) for suffix in (".out", ".new", ".csv"))
    file.write_text("\n".join(["format,topic,image,tag,relevant,to", *(f"2,{m}" for m in marks)]))
    run = "run", root, "--out", out, "--feature", "scd"
    for words in (run, ("export", out, "--judgements", file, "--out", new)):
        subprocess.run([sys.argv[1], *words], check=True, stdout=subprocess.DEVNULL)
    return new


def edit(root: Path, *marks: str) -> None:
    """Copy the export over the set, as its message says."""
    shutil.copytree(export(root, *marks), root, dirs_exist_ok=True)


def check_datasets(root: Path, name: str, header: list[str], line: str) -> None:
    from datasets import load_dataset

    paint(root / "train")
    lines = [line % (number, ["cat", "cats"][number % 2]) for number in range(PHOTOS)]
    (root / "train" / name).write_text("\n".join([*header, *lines]) + "\n")
    edit(root, "tag,train/0.png,cat,0,", "rename,,cats,1,cat")
    labels = load_dataset("imagefolder", data_dir=str(root))["train"]["label"]
    assert Counter(labels) == {"cat": PHOTOS - 1}, Counter(labels)
    print(f"datasets loads the edited {name}.")


def check_ultralytics(root: Path) -> None:
    from ultralytics.data.dataset import YOLODataset

    def classes() -> Counter[int]:
        data = {"names": {0: "cat", 1: "cats"}, "channels": 3}
        labels = YOLODataset(img_path=str(root / "images/train"), data=data, augment=False).labels
        return Counter(int(number) for label in labels for number in label["cls"].ravel())

    paint(root / "images/train")
    (root / "labels/train").mkdir(parents=True)
    for number in range(PHOTOS):
        (root / f"labels/train/{number}.txt").write_text(f"{number % 2} 0.5 0.5 0.25 0.25\n")
    (root / "data.yaml").write_text("train: images/train\nval: images/train\nnames: [cat, cats]\n")
    assert classes() == {0: PHOTOS / 2, 1: PHOTOS / 2} and (root / "labels/train.cache").exists()
    edit(root, "rename,,cats,1,cat")
    assert classes() == {0: PHOTOS}, classes()
    print("Ultralytics loads the merged classes, not its cache.")


def check_ultralytics_without_a_photo(root: Path) -> None:
    from ultralytics.data.dataset import YOLODataset
    from ultralytics.data.utils import check_det_dataset

    (root / "train.txt").write_text("".join(f"{file}\n" for file in root.glob("images/train/*")))
    (root / "data.yaml").write_text(
        f"path: {root}\ntrain: train.txt\nval: train.txt\nnames: [cat, cats]\n"
    )
    shutil.rmtree(root.with_suffix(".new"))
    new = export(root, "photo,images/train/0.png,*,0,")
    data = check_det_dataset(str(new / "data.yaml"))
    files = YOLODataset(img_path=data["train"], data=data, augment=False).im_files
    assert len(files) == PHOTOS - 1 and all(Path(file).is_relative_to(new) for file in files), files
    print("Ultralytics loads the copy, without the photo that was left out.")


with tempfile.TemporaryDirectory() as scratch:
    os.environ |= {"HF_HOME": scratch, "HF_HUB_OFFLINE": "1"}
    os.environ |= {"YOLO_CONFIG_DIR": scratch, "YOLO_OFFLINE": "true"}
    check_datasets(Path(scratch, "table"), "metadata.csv", ["file_name,label"], "%d.png,%s")
    check_datasets(
        Path(scratch, "lines"), "metadata.jsonl", [], '{"file_name":"%d.png","label":"%s"}'
    )
    check_ultralytics(Path(scratch, "boxes"))
    check_ultralytics_without_a_photo(Path(scratch, "boxes"))
