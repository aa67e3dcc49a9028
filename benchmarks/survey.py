"""The survey's methods: what they cost, and what a photo's tags add to `auto`.

Both read `results/mirflickr25k`, made with the features dinov2 and scd.
"""

import os
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from measuring import CORES, report
from watching import usage_of

from tagvote.collection.source import Source
from tagvote.collection.tags import TagIndex
from tagvote.collection.truth import join_truth
from tagvote.evaluation.estimates import Bootstrap
from tagvote.evaluation.metrics import ranking_metrics
from tagvote.formats.stage_files import read_collection
from tagvote.methods.folksonomy import Folksonomy
from tagvote.methods.registry import METHODS
from tagvote.methods.survey.training import among
from tagvote.neighbors.points import Points
from tagvote.parallel import one_blas_thread
from tagvote.readers import mirflickr

RESULTS = Path("results/mirflickr25k").resolve()
BOOTSTRAP = Bootstrap(1000, 0)
SCORE_EVERY_TAG = """
import sys, numpy, pandas, tagvote
results, method = sys.argv[1:]
vectors = pandas.DataFrame(numpy.load(f"{results}/features/dinov2.npy"))
tags = pandas.read_parquet(f"{results}/collection/tags.parquet").groupby("row")["tag"].agg(list)
tagvote.score_tags(vectors, [tags.get(row, []) for row in vectors.index], method=method)
"""
RIVALS = ("auto-refine", "tagcooccur+", "robustpca")


def survey_cost(data):
    rows = []
    for name in (name for name, method in METHODS.items() if ".survey." in method.module):
        with tempfile.TemporaryDirectory() as folder:
            command = [sys.executable, "-c", SCORE_EVERY_TAG, RESULTS, name]
            cpu, seconds, peak, _ = usage_of(command, folder, os.environ)
        rows.append((name, round(cpu), round(seconds), round(peak)))
        print(*rows[-1], file=sys.stderr)
    report("Every tag of MIRFLICKR, with DINOv2", ["", "CPU seconds", "Seconds", "Peak MB"], rows)


@one_blas_thread
def refining(data):
    collection = read_collection(RESULTS / "collection")
    truth = mirflickr.read_truth(Source("mirflickr", str(data / "mirflickr25k-128px")))
    concepts = join_truth(collection, truth, None).concepts.query("truth == 'potential'")
    tags, names = collection.index, sorted(set(concepts["tag"]))
    tested = np.random.default_rng(0).random(tags.photos) < 0.2
    design = np.array([place % 2 == 0 for place, name in enumerate(names) if name in tags.words])
    names = [name for name in names if name in tags.words]
    showing = concepts.groupby("tag")["row"].agg(list)
    shown = np.column_stack([np.isin(np.flatnonzero(tested), showing[name]) for name in names])
    rows = []
    for feature in ("dinov2", "scd"):
        photos = Folksonomy(Points.of(np.load(RESULTS / f"features/{feature}.npy")), tags)
        voters = replace(among(photos, ~tested), wanted_k=None, threads=CORES)
        answers = answer(voters, among(photos, tested), tags.words.get_indexer(names))
        for half, columns in (("design", design), ("held out", ~design)):
            marks = {n: mark(s.reshape(shown.shape), shown, columns) for n, s in answers.items()}
            rows += [
                (feature, half, name, *map(beside_score, measured, marks["auto"]))
                for name, measured in marks.items()
            ]
    headings = ["Feature", "Concepts", "", "MiAP, and its gain on auto", "MAP"]
    report("A fifth of MIRFLICKR as test photos", headings, rows)


def answer(voters, test, words):
    size, vocabulary = len(test.points), voters.tags.words
    asked = TagIndex(
        np.arange(size + 1) * len(words), np.tile(words, size).astype("i4"), vocabulary
    )
    order = np.random.default_rng(1).permutation(size)

    def queries(tags):
        return voters.unseen(test.points, tags).asking(asked)

    ids = np.concatenate([test.tags.ids[test.tags.pairs(range(row, row + 1))] for row in order])
    strangers = TagIndex(np.r_[0, np.diff(test.tags.starts)[order].cumsum()], ids, vocabulary)
    scorers = {name: METHODS[name].load()(voters) for name in ("auto", *RIVALS)}
    return {
        "auto": scorers["auto"].score(queries(None)),
        **{name: scorers[name].score(queries(test.tags)) for name in RIVALS},
        "auto-refine, tags shuffled": scorers["auto-refine"].score(queries(strangers)),
    }


def mark(scores, shown, columns):
    """The survey's MiAP, resampling photos, and MAP, resampling concepts."""
    flat = scores[:, columns].ravel().astype(float), shown[:, columns].ravel()
    groups = np.indices(shown[:, columns].shape).reshape(2, -1)
    return [BOOTSTRAP.mean(ranking_metrics(by, *flat)["ap"].fillna(0)) for by in groups]


def beside_score(ours, score):
    gain = ours - score
    return "{:.3f}, {:+.3f} [{:+.3f}, {:+.3f}]".format(ours.value, gain.value, *gain.interval)
