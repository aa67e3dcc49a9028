import naive
import numpy as np
import pandas as pd
import pytest

import tagvote
from tagvote.neighbors import points as projection
from tagvote.neighbors.points import Points


@pytest.fixture
def wide(monkeypatch):
    """Small stand-ins for the real widths, whose probe takes seconds."""
    monkeypatch.setattr(projection, "WIDEST", 100)
    monkeypatch.setattr(projection, "NARROW", 64)
    vectors, tags, right = naive.planted(240, concepts=4, wrong=0.1)
    return vectors @ np.random.default_rng(1).normal(size=(24, 300)), [t[0] for t in tags], right


def test_the_projection_is_fixed_and_keeps_cosines():
    ramp = Points.of(np.arange(7, dtype=np.int16)[None])
    assert projection.narrowed(ramp, 3).vectors.tolist() == [[-7, 6, 4]]  # saved models rely on it
    rng = np.random.default_rng(0)
    points = Points.of(
        (rng.integers(8, size=(20, 25_088)) * (rng.random(25_088) < 0.5)).astype("i2")
    )
    before, after = points.unit(), projection.narrowed(points, 2048).unit()
    assert after @ after.T == pytest.approx(before @ before.T, abs=0.06)


def test_wide_vectors_give_one_answer_everywhere(wide, tmp_path):
    vectors, tags, right = wide
    model = tagvote.TagModel(threads=1).fit(vectors[:200], tags[:200])
    unseen = model.check(vectors[200:], tags[200:])
    assert unseen["score"][~right[200:]].max() < unseen["score"][right[200:]].min()
    model.save(tmp_path / "model")
    loaded = tagvote.TagModel.load(tmp_path / "model")
    assert loaded._fitted[1].judge.learned["coefficients"].shape == (4, 64)
    assert loaded.check(vectors[200:], tags[200:]).equals(unseen)
    assert loaded.suggest(vectors[200:]).equals(model.suggest(vectors[200:]))
    np.save(tmp_path / "v.npy", vectors[:200])
    pd.Series(tags[:200], name="tag").to_csv(tmp_path / "t.csv", index_label="image")
    rows = tagvote.check(tmp_path / "t.csv", embeddings=tmp_path / "v.npy", cores=1)
    assert rows["score"].tolist() == model.check()["score"].tolist()
