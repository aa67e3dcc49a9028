from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from tagvote.collection.listing import Truth
from tagvote.collection.photos import Collection
from tagvote.collection.tags import tag_table
from tagvote.collection.truth import join_truth
from tagvote.features.grid import to_grid


@pytest.fixture(scope="session")
def world():
    """A cluster of photos for each concept. As on Flickr, frequent words are right more often."""
    rng, photos, concepts = np.random.default_rng(0), 900, 15
    use = 1 / np.arange(1, concepts + 1)
    shown = rng.choice(concepts, photos, p=use / use.sum())
    vectors = rng.standard_normal((concepts, 12))[shown] + rng.standard_normal((photos, 12))
    tags = [
        (row, tag)
        for row, concept in enumerate(shown)
        for tag in (
            *[f"c{concept}"] * (rng.random() < 0.7),
            *[f"c{rng.integers(concepts)}"] * (rng.random() < 0.5),
            *(f"w{word}" for word in rng.zipf(1.4, 5) % 60),
        )
    ]
    images = [f"p{row}" for row in range(photos)]
    owners = [f"o{owner}" for owner in rng.integers(200, size=photos)]
    table = pd.DataFrame({"image": images, "owner": owners, "digest": ""})
    collection = Collection(table, tag_table(*zip(*tags, strict=True)), table[:0], {"side": 0})
    truth = Truth(pd.DataFrame({"truth": "t", "image": images, "tag": [f"c{c}" for c in shown]}))
    return SimpleNamespace(
        collection=collection, truth=join_truth(collection, truth, None), vectors=to_grid(vectors)
    )
