"""How release_0_2_0.zip was made: simulated photos, and what that release wrote for them.

With that release and exiftool installed: python make_release_0_2_0.py EMPTY_FOLDER
"""

import hashlib
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from tagvote.review.ledger import Ledger, Mark

import tagvote
from tagvote.cli.main import main

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from colours import COLOURS
from photo_making import xmp

archive, folder = Path(__file__).resolve().with_name("release_0_2_0"), Path(sys.argv[1])
(folder / "photos").mkdir(parents=True)
os.chdir(folder)
tags = [[list(COLOURS)[n % 3], *["wrong", "sea"] * (n < 3)] for n in range(45)]
for number, own in enumerate(tags):
    pixels = np.random.default_rng(number).normal(COLOURS[own[0]], 25, (16, 16, 3)).clip(0, 255)
    Image.fromarray(pixels.astype(np.uint8)).save(f"photos/{number}.jpg", xmp=xmp(*own))
shutil.copytree("photos", "originals", ignore=lambda _, names: {*names} - {"0.jpg", "1.jpg"})
Path("judgements.csv").write_text("image,tag,relevant\n1.jpg,wrong,0\n")
main("run photos --out out --feature scd --judgements judgements.csv --precision 0.8".split())  # noqa: SIM905


def mark(topic, image, tag, relevant, to=""):
    digest = image and hashlib.sha256(Path("photos", image).read_bytes()).hexdigest()
    time = "2026-01-01T00:00:00.000Z"
    ledger.add([Mark(topic, image, digest, "", tag, relevant, to, "browsed", time)], 2**60)


(ledger := Ledger(Path("out"))).begin()
mark("tag", "0.jpg", "wrong", "0")
main(["apply", "out", "--yes"])
mark("tag", "2.jpg", "wrong", "0")
mark("suggestion", "3.jpg", "boat", "1")
mark("rename", "", "sea", "1", "ocean")

vectors = np.random.default_rng(0).normal(np.eye(3, 8)[np.arange(45) % 3] * 4)
model = tagvote.TagModel().fit(vectors, tags)
model.calibrate(pd.DataFrame({"image": [1], "tag": ["wrong"], "relevant": [False]}))
model.save("model.tagvote")
model.check().to_csv("model.csv", index=False)
Path("judgements.csv").unlink()
shutil.make_archive(str(archive), "zip")
