import hashlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import skimage.data

from tagvote.features.scd import colour_bins, scalable_color

DATA = Path(__file__).parents[1] / "data/scd"
IMAGES = pd.read_csv(DATA / "images.csv", index_col="image")
EXPECTED = pd.read_csv(DATA / "expected.csv", index_col=["image", "bitplanes_discarded"])


def pixels(name):
    if name in ("astronaut", "coffee", "chelsea"):
        return getattr(skimage.data, name)()
    y, x = np.indices(IMAGES.loc[name, ["height", "width"]].astype(int))
    top = y == 0
    channels = {
        "black": (0, 0, 0),
        "white": (255, 255, 255),
        "red": (255, 0, 0),
        "grey_ramp": (x, x, x),
        "gradient": (x, y, (x + y) // 2),
        "scramble": (7 * x + 3 * y, x * y, x**2 + 5 * y),
        "halves": [255 * (top & (x >= a) & (x <= b)) for a, b in ((6, 24), (1, 24), (0, 0))],
    }[name]
    return (np.stack([0 * x + channel for channel in channels], axis=2) % 256).astype(np.uint8)


@pytest.mark.parametrize(("name", "planes"), EXPECTED.index)
def test_every_reference_vector(name, planes):
    image = pixels(name)
    assert hashlib.sha256(image.tobytes()).hexdigest() == IMAGES.loc[name, "sha256"]
    assert scalable_color(image, planes).tolist() == EXPECTED.loc[name, planes].tolist()


def test_the_bin_of_every_colour():
    digest = "1383a8ff3bda837a8a5e10cd6dce0ba7f6662a87176bf800d5aa25c673b96c8a"
    assert hashlib.sha256(colour_bins().tobytes()).hexdigest() == digest


def test_no_pixels_is_an_error():
    with pytest.raises(ValueError, match="without pixels"):
        scalable_color(np.empty((0, 0, 3), np.uint8))
