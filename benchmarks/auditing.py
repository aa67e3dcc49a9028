"""Auditing a training set: wrong boxes, copies across splits, and outliers."""

import tempfile

import numpy as np
import pandas as pd
from judges import Photos, cifar10n, nus_sample
from measuring import CORES, report
from PIL import Image

from tagvote.collection.photos import Collection
from tagvote.features.inspection import inspect_photos
from tagvote.formats.images import StoredPhotos, decode
from tagvote.neighbors.points import NO_RULES, Points
from tagvote.neighbors.search import search
from tagvote.verdicts.duplicates import find_duplicates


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


def halves(data):
    small, large = cifar10n(data)[0], nus_sample(data)[0]
    for half, start in (("design", 0), ("held out", 1)):
        yield half, "CIFAR, 32 px", small[small.table.index[2500 * start :][:2500]]
        yield half, "NUS-WIDE, 240 px", large[large.table.index[start::2]]


def with_pictures(photos, pictures, folder):
    """The photos, then the pictures as JPEG files, all inspected."""
    paths = [f"{folder}/{number}.jpg" for number in range(len(pictures))]
    for path, picture in zip(paths, pictures, strict=True):
        picture.save(path, quality=85)
    added = pd.DataFrame({"image": paths, "archive": "", "path": paths})
    table = pd.concat([photos.table[["image", "archive", "path"]], added], ignore_index=True)
    return Photos(table.join(inspect_photos(table, None, CORES)))


def leaks(data, each=25, only=None):
    rows = []
    for half, name, photos in (found for found in halves(data) if only in (None, found[0])):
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
                rows.append((half, name, feature, *found, f"{len(others)} of {len(pairs)}"))
                print(
                    rows[-1],
                    both.table["image"].to_numpy()[others[["origin_x", "origin_y"]]].tolist(),
                )
    headings = ["Half", "Photos", "Feature", *ALTERATIONS, "Pairs that were not planted"]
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


def strangers(data, photos, rng, start):
    """Pictures of no class, by kind, as large as the photos."""
    size, (flickr, _, categories) = (
        tuple(photos.table.iloc[0].get(n, 32) for n in ("width", "height")),
        nus_sample(data),
    )
    shape = size[1], size[0], 3
    foreign = categories.loc[
        categories["tag"].isin(["coral", "flowers", "sign", "tower", "leaf"]), "row"
    ]
    stored = StoredPhotos(flickr.table)
    return {
        "blank": [Image.new("RGB", size, (grey,) * 3) for grey in (0, 0, 3, 8, 128, 255)],
        "noise": [Image.fromarray(rng.integers(256, size=shape, dtype=np.uint8)) for _ in range(6)],
        "of another subject": [
            Image.fromarray(decode(stored[row])).resize(size)
            for row in rng.permutation(foreign[foreign % 2 == start].unique())[:28]
        ],
    }
