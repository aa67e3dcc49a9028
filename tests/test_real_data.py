"""Agreement with float64 implementations on real data. benchmarks/agreement.py takes all of it."""

import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tagvote.collection.listing import assemble
from tagvote.collection.source import Source
from tagvote.collection.truth import join_truth
from tagvote.evaluation.estimates import Bootstrap
from tagvote.evaluation.kennedy import PairTruth, evaluate_pairs
from tagvote.evaluation.metrics import evaluate_without_pixels
from tagvote.evaluation.scoring import score_pairs
from tagvote.features.extraction import extract
from tagvote.features.grid import to_grid
from tagvote.features.inspection import inspect_photos
from tagvote.methods.folksonomy import Folksonomy
from tagvote.methods.reliable_pairs import mine_pairs
from tagvote.neighbors.points import Points
from tagvote.neighbors.search import search
from tagvote.readers.mirflickr import ANNOTATION_ARCHIVE, has_official_truth
from tagvote.readers.registry import READERS

BOOTSTRAP = Bootstrap(20, 0)


def read(source):
    """The collection and its truth, without a look at the photos."""
    reader = READERS[source.reader]
    collection = assemble(reader.read(source), None, reader.caveat)
    return collection, join_truth(collection, reader.read_truth(source), None)


def test_mirflickrs_truth_and_voting_on_its_first_photos(real_data):
    collection, truth = read(Source("mirflickr", str(real_data / "mirflickr25k-128px")))
    assert collection.about["caveat"].endswith("92,808 tags, no owners")
    found = evaluate_without_pixels(collection.index, truth.judged, BOOTSTRAP, None)
    chance = {k.metric: e.value for k, e in found.items() if k[2::2] == ("random", "potential")}
    assert [chance["p_at_5"], chance["noise_level"]] == pytest.approx([0.827, 0.149], abs=0.001)
    sample = truth.judged.query("truth == 'model_labelled'")
    assert (len(sample), sample["row"].nunique()) == (3203, 500)

    photos, k = 1000, 40
    first = collection.photos[["image", "archive", "path"]][:photos]
    first = first.join(inspect_photos(first, None, 2))
    vectors = extract("scd", first, {"max_side": None}, None, None, 2)
    tags = collection.index.part(range(photos))
    units = vectors / np.linalg.norm(vectors.astype(float), axis=1, keepdims=True)
    similar = units @ units.T * (1 - np.eye(photos))
    nearest = np.argsort(9 * np.eye(photos) - similar.astype(np.float32), kind="stable")[:, :k]
    votes, given = np.zeros((photos, photos)), np.zeros((photos, len(tags.words)))
    votes[np.arange(photos)[:, None], nearest] = given[tags.rows, tags.ids] = 1
    weights = {"baseline": 1 - np.eye(photos), "visual": similar}
    voters, pairs = Folksonomy(Points.of(vectors), tags), np.arange(len(tags.ids))
    for method, _, scores in score_pairs(voters, pairs, {name: [k] for name in weights}):
        expected = ((votes - k / (photos - 1)) * weights[method]) @ given
        assert scores == pytest.approx(expected[tags.rows, tags.ids], abs=1e-4)


def test_mirflickrs_truth_is_known_by_its_content(real_data, tmp_path):
    given = zipfile.ZipFile(real_data / "mirflickr25k-128px" / ANNOTATION_ARCHIVE)
    for lost in (0, 1):
        with zipfile.ZipFile(tmp_path / "repacked.zip", "w") as archive:
            for name in reversed(given.namelist()):
                ids = given.read(name).split()[lost * (name == "sky.txt") :]
                archive.writestr(f"inside/{name}", b"\r\n".join(reversed(ids)))
        assert has_official_truth(tmp_path / "repacked.zip") == (not lost)


def test_kennedys_pairs_on_div400(real_data):
    folder, columns = real_data / "div400", {"query": "landmark", "relevant": "shows_landmark"}
    source = Source("table", str(folder / "photos.csv"), columns=columns)
    collection, truth = read(replace(source, embeddings=str(folder / "embeddings.npy")))
    points = Points.of(to_grid(np.load(folder / "embeddings.npy")))
    table = search(points, points, 20, threads=2)
    mined = mine_pairs(collection, points.rows, table, 20, None, 50, 2), points.rows
    truths = {name: PairTruth(truth, name, collection.tags) for name in ("queries", "query_tags")}
    found = evaluate_pairs("f", [mined], collection, 20, truths, BOOTSTRAP)
    values = pd.Series({(k.truth, k.metric, k.method): e.value for k, e in found.items()})
    values, rules = values.sort_index(), ["shared_tag", "different_owners", "rare_tag"]
    for metric, expected in (("pairs", [44_479, 22_550, 1803]), ("photos", [12_421, 9198, 1554])):
        assert values["none", metric][rules].tolist() == pytest.approx(expected, rel=0.01)
    precision = values["queries", "precision"][["user_tags", *rules]]
    assert precision.tolist() == pytest.approx([0.586, 0.597, 0.666, 0.752], abs=0.005)
    metrics = ["confirmed", "precision", "queries", "user_precision", "reliable_precision"]
    reliable = [values["query_tags", metric, "reliable"] for metric in metrics]
    assert reliable == pytest.approx([1356, 0.862, 37, 0.795, 0.871], rel=0.01)
