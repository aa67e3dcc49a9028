import numpy as np
import pandas as pd
import skimage.data
from PIL import Image

from tagvote.features.alignment import are_altered_copies, poseless_vectors
from tagvote.features.inspection import inspect_photos


def test_altered_copies_are_told_from_other_views(tmp_path):
    left, right = (Image.fromarray(view).reduce(4) for view in skimage.data.stereo_motorcycle()[:2])
    cat, (width, height) = Image.fromarray(skimage.data.chelsea()).reduce(2), (226, 150)
    copies = [
        cat.transpose(Image.Transpose.TRANSVERSE),
        cat.crop((30, 8, 30 + 0.8 * width, 8 + 0.8 * height)).transpose(
            Image.Transpose.FLIP_LEFT_RIGHT
        ),
        cat.rotate(-12, Image.Resampling.BILINEAR),
    ]
    pictures = [
        cat,
        *copies,
        left,
        right,
        Image.new("RGB", (9, 9)),
        Image.new("RGB", (9, 9), "gray"),
    ]
    paths = [f"{tmp_path}/{number}.png" for number in range(len(pictures))]
    for picture, path in zip(pictures, paths, strict=True):
        picture.save(path)
    photos = pd.DataFrame({"archive": "", "path": paths})
    photos = photos.join(inspect_photos(photos))
    pairs = np.array([(0, 1), (0, 2), (0, 3), (0, 4), (4, 5), (6, 7)])
    assert are_altered_copies(photos, *pairs.T, 1).tolist() == [True] * 3 + [False] * 3
    vectors = poseless_vectors(photos["sketch"]) / 4096
    assert vectors[0] @ vectors[1] > 0.99 > 0.96 > vectors[0] @ vectors[4]
