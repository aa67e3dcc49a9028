"""Whatever has happened to a cache's file, the answer is the one without a cache."""

import colours
import numpy as np
import pandas as pd

from tagvote.features.extraction import VectorCache, has_model
from tagvote.features.grid import to_grid
from tagvote.features.inspection import inspect_photos
from tagvote.neighbors.points import Points
from tagvote.neighbors.search import search
from tagvote.neighbors.shards import has_table, keep_table


def damaging(path, flips=150):
    """Leaves the file empty, cut short, zeroed, and with one bit flipped at seeded places."""
    whole, rng = path.read_bytes(), np.random.default_rng(0)
    versions = [b"", whole[: len(whole) // 2], whole[:-1], bytes(len(whole))]
    for place in rng.integers(len(whole), size=flips):
        versions.append(flipped := bytearray(whole))
        flipped[place] ^= 1 << rng.integers(8)
    for version in versions:
        path.write_bytes(version)
        yield


def test_a_pack_of_vectors_gives_right_ones_or_none(tmp_path):
    cache, vectors = VectorCache(tmp_path, "toy", {}), np.arange(120, dtype=np.int16).reshape(3, -1)
    cache.put({"a": vectors[0], "b": vectors[1]})
    [pack] = cache.folder.iterdir()
    cache.put({"c": vectors[2]})
    for _ in damaging(pack):
        found = cache.get(["a", "b", "c"])
        assert "c" in found
        assert all(np.array_equal(found[name], vectors["abc".index(name)]) for name in found)


def test_photos_are_inspected_again(tmp_path):
    names = colours.write_collection(tmp_path, 3)["image"]
    photos = pd.DataFrame({"archive": "", "path": f"{tmp_path}/photos/" + names})
    right = inspect_photos(photos, tmp_path)
    [pack] = tmp_path.glob("photos-v*/*")
    for _ in damaging(pack):
        pd.testing.assert_frame_equal(inspect_photos(photos, tmp_path), right)


def test_a_model_counts_only_while_it_is_whole(tmp_path):
    path, words = tmp_path / "model.npz", np.arange(200.0)
    assert not has_model(path)
    np.savez(path, words=words)
    assert has_model(path)
    for _ in damaging(path):
        assert not has_model(path) or np.array_equal(np.load(path)["words"], words)


def test_neighbours_count_only_while_they_are_whole(tmp_path):
    path, points = tmp_path / "0.npy", Points.of(to_grid(np.eye(9) + 1))
    assert not has_table(path)
    keep_table(path, search(points, points, 3), 1)
    assert has_table(path)
    assert not any(has_table(path) for _ in damaging(path))
