"""A small simulated collection on disk: three colours, and a few photos with a wrong tag."""

import numpy as np
import pandas as pd
from PIL import Image

COLOURS = {"red": (200, 30, 30), "green": (30, 200, 30), "blue": (30, 30, 200)}


def paint(path, number):
    colour = list(COLOURS.values())[number % 3]
    pixels = np.random.default_rng(number).normal(colour, 25, (16, 16, 3)).clip(0, 255)
    Image.fromarray(pixels.astype(np.uint8)).save(path)


def write_collection(folder, photos=60, suffix="png"):
    """`photos/` and `tags.csv`. Every tenth photo also has the next colour's tag."""
    (folder / "photos").mkdir(parents=True)
    words, rows = list(COLOURS), []
    for number in range(photos):
        paint(folder / f"photos/{number}.{suffix}", number)
        tags = [words[number % 3], *[words[(number + 1) % 3]] * (number % 10 == 0)]
        rows.append((f"{number}.{suffix}", "|".join(tags), f"owner {number % 20}"))
    table = pd.DataFrame(rows, columns=["image", "tags", "owner"])
    table.to_csv(folder / "tags.csv", index=False)
    return table
