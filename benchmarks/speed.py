"""Search, voting and extraction against their peers."""

import io
import tempfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import faiss
import numpy as np
import pandas as pd
from measuring import CORES, best_times, both_versions, elsewhere, report_times, simulated, timed
from PIL import Image
from threadpoolctl import threadpool_limits

import tagvote
from tagvote.api.vector_input import as_labelled
from tagvote.collection.tags import TagIndex
from tagvote.features import scd
from tagvote.features.extraction import extract, fit_model
from tagvote.methods.folksonomy import Folksonomy
from tagvote.methods.k_values import default_sweep
from tagvote.methods.registry import LEE_METHODS, METHODS
from tagvote.methods.voting import Voting
from tagvote.neighbors.search import search
from tagvote.parallel import one_blas_thread

SCORE = """
import tagvote
def run(vectors, tags, k):
    return tagvote.score_tags(vectors, tags, k=k, threads=1)["score"].to_numpy()
"""


@threadpool_limits.wrap(1)  # waiting threads would count
def deep(data):
    """`score_tags` in CPU time, which suits a busy machine. The peers get a part of the queries."""
    vectors, tags = simulated(25_000, 500, 20_000)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)

    def on_a_fifth(peer):
        seconds = (timed(peer, part)[0] for part in np.split(vectors[:5000], 5))
        return 5 * sum(seconds), None

    with both_versions() as versions, ExitStack() as processes:
        scoring = {n: processes.enter_context(elsewhere(own, SCORE)) for n, own in versions.items()}
        for score in scoring.values():
            score(vectors[:9000, :8], tags[:9000], 800)  # compiles the kernels
        for k in (3000, 20):
            knn = partial(faiss.knn, xb=vectors, k=k + 1, metric=faiss.METRIC_INNER_PRODUCT)
            contenders = {name: partial(score, vectors, tags, k) for name, score in scoring.items()}
            contenders["bare product"] = partial(on_a_fifth, lambda part: part @ vectors.T)
            contenders["faiss.knn, which only searches"] = partial(on_a_fifth, knn)
            turns = [[contender() for contender in contenders.values()] for _ in range(3)]
            times = np.median([[seconds for seconds, _ in turn] for turn in turns], axis=0)
            bits = "the same" if turns[0][0][1].tobytes() == turns[0][1][1].tobytes() else "OTHER"
            title = f"25,000 × 500, k = {k}: median CPU time of 3 turns, and {bits} bits"
            report_times(title, dict(zip(contenders, times, strict=True)), "bare product")


def voting(data):
    vectors, tags = simulated(25_000, 500, 20_000)
    photos = as_labelled(vectors, tags)
    points, index = photos.points, TagIndex.from_table(photos.tags, len(tags))
    table = search(points, points, 3000, threads=CORES)  # shared, and so left out of the times

    def vote(methods, ks):
        family, voters = [METHODS[name].load() for name in methods], (points, index)
        return lambda: Voting.sweep(family, Folksonomy(*voters, threads=CORES, found=table), ks)

    with one_blas_thread:
        sweep = best_times(
            3, sweep=vote(LEE_METHODS, default_sweep(25_000)), one=vote(["visual"], [3000])
        )
    report_times("Voting alone: three methods at eight k, and visual at k = 3000", sweep, "one")
    methods = {
        m: lambda m=m: tagvote.score_tags(vectors, tags, method=m) for m in ("auto", "visual")
    }
    report_times("score_tags at the default k", best_times(2, **methods), "visual")


@one_blas_thread
def extraction(data):
    paths = sorted((data / "full-size").glob("*.jpg"))
    files = [path.read_bytes() for path in paths]
    decoded = [np.asarray(Image.open(io.BytesIO(file)).convert("RGB")) for file in files]
    with scd.describer({"max_side": None}, None) as describe:
        times = best_times(
            5,
            decoding=lambda: [Image.open(io.BytesIO(file)).load() for file in files * 5],
            **{
                "SCD of decoded pixels": lambda: [scd.scalable_color(p) for p in decoded * 5],
                "decoding and SCD": lambda: describe(files * 5),
            },
        )
    report_times(f"SCD of {5 * len(files)} full-size photos, one core", times, "decoding")
    bovw = {"words": 500, "step": 8, "max_side": 256}
    with tempfile.TemporaryDirectory() as folder:
        model = str(Path(folder, "words.npz"))
        for feature, settings, copies in (("scd", {"max_side": None}, 16), ("bovw", bovw, 2)):
            photos = pd.DataFrame({"archive": "", "path": [str(path) for path in paths] * copies})
            photos["digest"] = photos.index.astype(str)
            if feature == "bovw":
                fit_model(feature, photos[:100], settings, 0, CORES, model)
            job = (feature, photos, settings, model if feature == "bovw" else None, None)
            runs = {f"{n} cores": lambda n=n, job=job: extract(*job, n) for n in (1, 2)}
            report_times(
                f"{feature} of {len(photos)} full-size photos", best_times(3, **runs), "2 cores"
            )
