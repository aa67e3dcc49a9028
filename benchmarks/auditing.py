"""Auditing a training set: wrong boxes, copies across splits, and outliers."""

import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from judges import QUALITY, Photos, cifar10n, nus_sample, quality
from measuring import CORES, report
from PIL import Image

from tagvote.api.embedding import describe_words
from tagvote.collection.boxes import with_boxes
from tagvote.collection.listing import assemble
from tagvote.collection.marks import NO_MARKS
from tagvote.collection.photos import Collection
from tagvote.collection.tags import tag_table
from tagvote.features.inspection import inspect_photos
from tagvote.formats.cache_folder import cache_folder
from tagvote.formats.images import StoredPhotos, decode
from tagvote.methods.folksonomy import Meanings
from tagvote.model.fitted import FittedModel
from tagvote.neighbors.points import NO_RULES, Points
from tagvote.neighbors.search import search
from tagvote.readers.detection import detect_source
from tagvote.readers.registry import READERS
from tagvote.verdicts.duplicates import find_duplicates
from tagvote.verdicts.names import Goal


def cropped(image, rng):
    left, top = rng.random(2) * 0.2 * np.array(image.size)
    return image.crop((left, top, left + 0.8 * image.width, top + 0.8 * image.height))


ALTERATIONS = {
    "resized": lambda image, rng: image.resize([round(side * 0.75) for side in image.size]),
    "mirrored": lambda image, rng: image.transpose(Image.Transpose.FLIP_LEFT_RIGHT),
    "turned": lambda image, rng: image.rotate(90 * rng.integers(1, 4), expand=True),
    "cropped to 80%": cropped,
    "mirrored and cropped": lambda image, rng: cropped(ALTERATIONS["mirrored"](image, rng), rng),
    "tilted by 10°": lambda image, rng: image.rotate(10, Image.Resampling.BILINEAR),
}


def held_out(data):
    """The thresholds were chosen on the other halves."""
    small, large = cifar10n(data)[0], nus_sample(data)[0]
    yield "CIFAR, 32 px", small[small.table.index[2500:]]
    yield "NUS-WIDE, 240 px", large[large.table.index[1::2]]


def with_pictures(photos, pictures, folder):
    """The photos, then the pictures as JPEG files, all inspected."""
    paths = [f"{folder}/{number}.jpg" for number in range(len(pictures))]
    for path, picture in zip(paths, pictures, strict=True):
        picture.save(path, quality=85)
    added = pd.DataFrame({"image": paths, "archive": "", "path": paths})
    table = pd.concat([photos.table[["image", "archive", "path"]], added], ignore_index=True)
    return Photos(table.join(inspect_photos(table, None, CORES)))


def leaks(data, each=25):
    rows = []
    for name, photos in held_out(data):
        rng, stored, size = np.random.default_rng(0), StoredPhotos(photos.table), len(photos.table)
        kinds = np.repeat(list(ALTERATIONS), each)
        origins = rng.permutation(size)[: len(kinds)]
        copies = [
            ALTERATIONS[kind](Image.fromarray(decode(stored[row])), rng)
            for kind, row in zip(kinds, origins, strict=True)
        ]
        with tempfile.TemporaryDirectory() as folder:
            both = with_pictures(photos, copies, folder)
            for feature in ("siglip2", "scd"):
                groups = copy_groups(both, feature)
                found = pd.Series(groups[origins] == groups[size:]).groupby(kinds, sort=False).sum()
                pairs = pd.DataFrame({"group": groups, "origin": np.r_[range(size), origins]})
                pairs = (
                    pairs.reset_index()
                    .merge(pairs.reset_index(), on="group")
                    .query("index_x < index_y")
                )
                others = pairs.query("origin_x != origin_y")
                rows.append((name, feature, *found, f"{len(others)} of {len(pairs)}"))
    headings = ["Photos", "Feature", *ALTERATIONS, "Pairs that were not planted"]
    report(f"Planted copies that are found, of {each} of each kind", headings, rows)


def copy_groups(photos, feature):
    """A number for each photo, which its copies share."""
    points, tags = Points.of(photos.vectors(feature)), pd.DataFrame(columns=["row", "tag"])
    collection = Collection(photos.table.assign(split=""), tags, pd.DataFrame(), {"side": 1})
    found = find_duplicates(
        collection, points.rows, search(points, points, 20, NO_RULES, CORES), CORES
    )
    groups = -1 - points.rows
    groups[found["row"]] = found["group"]
    return groups


def outliers(data):
    """Datalab ranks them by cleanlab's `OutOfDistribution`, which is called here directly."""
    from cleanlab.outlier import OutOfDistribution

    (photos, labels), rows = cifar10n(data), []
    for half, start in (("design", 0), ("held out", 1)):
        some, rng = labels[2500 * start :][:2500], np.random.default_rng(start)
        kinds, pictures = zip(*strangers(data, rng, start), strict=True)
        with tempfile.TemporaryDirectory() as folder:
            both = with_pictures(photos[some.index], pictures, folder)
            given = [*some["aggre"], *rng.choice(some["truth"], len(kinds))]
            flagged = (judged(both, given)["reason"] == "outlier").to_numpy()
            scores = OutOfDistribution().fit_score(features=both.vectors("siglip2"), verbose=False)
        theirs = np.isin(range(len(scores)), np.argsort(scores, kind="stable")[: flagged.sum()])
        for name, found in (("tagvote", flagged), ("cleanlab", theirs)):
            rows.append(
                (half, name, found.sum(), *pd.Series(found[2500:]).groupby(list(kinds)).sum())
            )
    headings = ["Half", "Judge", "Listed", "Blank, of 6", "Noise, of 6", "Other subjects, of 28"]
    report("Planted outliers among 2,500 photos of CIFAR-10N", headings, rows)


def strangers(data, rng, start):
    """Pictures of 32 px and of no class, each with its kind."""
    flickr, _, categories = nus_sample(data)
    rows = categories["row"][categories["tag"].isin(["coral", "flowers", "sign", "tower", "leaf"])]
    for grey in (0, 0, 3, 8, 128, 255):
        yield "blank", Image.new("RGB", (32, 32), (grey,) * 3)
        yield "noise", Image.fromarray(rng.integers(256, size=(32, 32, 3), dtype=np.uint8))
    for row in rng.permutation(rows[rows % 2 == start].unique())[:28]:
        yield "other", Image.fromarray(decode(StoredPhotos(flickr.table)[row])).resize((32, 32))


def judged(photos, labels):
    """As a run without a second look decides. A label of "" is none."""
    table, vectors = tag_table(range(len(labels)), labels), photos.vectors("siglip2")
    collection = Collection(
        photos.table.assign(owner=photos.table.get("owner", "")), table, None, {}
    )
    meanings = Meanings(describe_words("siglip2", collection.spellings.tolist(), CORES, None))
    model = FittedModel.of_collection(
        collection, vectors, None, "auto", None, 0, CORES, None, meanings
    )
    return model.check(NO_MARKS, Goal()).table


def boxes(data, seeds=5):
    """One run on all boxes. How a box is cut out was chosen on the photos in even rows."""
    source = detect_source(data / "coco128")
    listing = with_boxes(READERS["yolo"].read(source))
    collection = assemble(listing, inspect_photos(listing.photos, cache_folder(), CORES), str)
    photos, (rows, right) = collection.photos, collection.tags[["row", "spelling"]].to_numpy().T
    large = (photos[["width", "height"]].min(axis=1) >= 32).to_numpy()[rows.astype(int)]
    odd = pd.factorize(photos["path"])[0][rows.astype(int)] % 2 == 1
    found = []
    for noise, seed in [("none", 0), *product(("by frequency", "any class"), range(seeds))]:
        rng, labels = np.random.default_rng(seed), right.copy()
        wrong = rng.random(len(right)) < 0.1 * (noise != "none")
        for pair in np.flatnonzero(wrong):
            others = right[right != right[pair]]
            labels[pair] = rng.choice(others if noise == "by frequency" else np.unique(others))
        table = judged(Photos(photos), [""] * (len(photos) - len(labels)) + list(labels))
        for half, mine in (("design", large & ~odd), ("held out", large & odd)):
            found.append(table.assign(noise=noise, half=half, wrong=wrong)[mine])
        found += [table.assign(noise=noise, half="all, also small", wrong=wrong)] * (
            noise == "none"
        )
    groups = pd.concat(found).groupby(["noise", "half"], sort=False)
    lines = [(*key, len(some), *quality(some, some["wrong"])) for key, some in groups]
    title = f"COCO128's boxes of 32 px or more, a tenth given another class, over {seeds} seeds"
    report(title, ["Noise", "Half", "Boxes", *QUALITY], lines)


def box_scale(data, sizes=(10_000, 100_000)):
    """Whole runs with SCD on simulated photos of ten boxes each, beside the search alone."""
    code = """
import resource, sys, time
from tagvote.cli.main import main
from tagvote.run.stages import Stages
def timed(stages, *given, search=Stages.neighbors):
    start = time.process_time()
    found = search(stages, *given)
    timed.seconds = time.process_time() - start
    return found
Stages.neighbors = timed
assert not main(["run", sys.argv[1], "--feature", "scd", "--out", sys.argv[1] + "-out"])
print(time.process_time(), timed.seconds, resource.getrusage(0).ru_maxrss / 1024)
"""
    rows = []
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            paint_boxes(root := Path(folder, "set"), size // 10)
            said = subprocess.check_output([sys.executable, "-c", code, root], text=True)
        rows.append((f"{size:,}", *(round(float(n)) for n in said.splitlines()[-1].split())))
    report("Simulated boxes", ["Boxes", "CPU seconds", "Of them, the search", "Peak MB"], rows)


def paint_boxes(root, photos):
    rng = np.random.default_rng(0)
    colours = rng.integers(256, size=(20, 3))
    root.mkdir()
    (root / "classes.txt").write_text("".join(f"class {n}\n" for n in range(len(colours))))
    for number in range(photos):
        labels = rng.integers(len(colours), size=10)
        coarse = rng.normal(colours[labels].repeat(4, axis=0), 25, (4, 40, 3)).clip(0, 255)
        Image.fromarray(coarse.astype(np.uint8)).resize((320, 32)).save(root / f"{number}.jpg")
        lines = (f"{label} {n / 10 + 0.05:.2f} 0.5 0.1 1\n" for n, label in enumerate(labels))
        (root / f"{number}.txt").write_text("".join(lines))
