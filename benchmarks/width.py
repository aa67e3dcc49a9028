"""What projecting very wide vectors costs the auto method, and what it saves."""

import time
from unittest.mock import patch

import numpy as np
import pandas as pd
from measuring import report
from PIL import Image
from skimage.feature import hog
from sklearn.metrics import roc_auc_score

import tagvote
from tagvote.neighbors import points

COLUMNS, WRONG = 4096, 0.2


def projection_cost(data):
    rows = []
    for title, (vectors, labels) in {"real": gradients(data), "simulated": clusters()}.items():
        rng = np.random.default_rng(0)
        classes = labels.max() + 1
        wrong = rng.random(len(labels)) < WRONG
        given = (labels + wrong * rng.integers(1, classes, len(labels))) % classes
        for name, widest, narrow, order in [
            ("not projected", COLUMNS, 0, slice(None)),
            ("2,048", 0, 2048, slice(None)),
            ("1,024", 0, 1024, slice(None)),
            ("1,024, shuffled vectors", 0, 1024, rng.permutation(len(labels))),
        ]:
            with patch.multiple(points, WIDEST=widest, NARROW=narrow):
                start = time.process_time()
                found = tagvote.score_tags(vectors[order], given, method="auto", threads=1)
            seconds = f"{time.process_time() - start:.0f}"
            rows.append((title, name, roc_auc_score(~wrong, found["score"]), seconds))
    report("A fifth of the labels wrong", ["Vectors", "Columns", "AUC", "CPU seconds"], rows)


def gradients(data):
    """HOG and a colour histogram of the photos of nus-sample that have one category."""
    table = pd.read_csv(data / "nus-sample/categories.csv", dtype=str)
    table = table.drop_duplicates("image", keep=False)
    files = {path.name: path for path in (data / "nus-sample").rglob("*.jpg")}
    vectors = []
    for image in table["image"]:
        pixels = np.asarray(
            Image.open(files[image.rpartition("/")[2]]).convert("RGB").resize((144, 128))
        )
        shape = hog(pixels, 16, (16, 16), (2, 2), channel_axis=-1)
        colour = np.sqrt(np.bincount((pixels // 32 @ [64, 8, 1]).ravel(), minlength=512))
        vectors.append(np.hstack([part / np.linalg.norm(part) for part in (shape, colour)]))
    return np.array(vectors), pd.factorize(table.iloc[:, 1])[0]


def clusters():
    """A hard case: a faint signal under independent noise in every column."""
    rng = np.random.default_rng(1)
    labels = rng.integers(30, size=1700)
    return rng.normal(0.07 * rng.normal(size=(30, COLUMNS))[labels]), labels
