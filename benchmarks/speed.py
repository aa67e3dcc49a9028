"""Search, voting and extraction against their peers."""

import io
import pickle
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import faiss
import numpy as np
import pandas as pd
from measuring import CORES, RELEASE, best_times, both_versions, report_times, simulated
from PIL import Image
from sklearn.neighbors import NearestNeighbors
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

DEEP_CALL = """
import hashlib, pickle, time, tagvote
vectors, tags = pickle.load(open("photos.pickle", "rb"))
tagvote.score_tags(vectors[:9000, :8], tags[:9000], k=800)  # compiles the kernels
start = time.process_time()
scores = tagvote.score_tags(vectors, tags, k=3000)["score"].to_numpy()
print(time.process_time() - start, hashlib.sha256(scores).hexdigest())
"""


def deep(data):
    """`score_tags` at k = 3000 against the release, in CPU time, which suits a busy machine."""
    vectors, tags = simulated(25_000, 500, 20_000)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    times, digests = {}, set()
    with tempfile.TemporaryDirectory() as folder, both_versions() as versions:
        Path(folder, "photos.pickle").write_bytes(pickle.dumps((vectors, tags)))
        for name, environment in 3 * list(versions.items()):
            command = [sys.executable, "-c", DEEP_CALL]
            seconds, digest = subprocess.check_output(command, cwd=folder, env=environment).split()
            times[name] = min(times.get(name, np.inf), float(seconds))
            digests.add(digest)
    peers = {
        "bare product": lambda part: part @ vectors.T,
        "faiss.knn": lambda part: faiss.knn(part, vectors, 3001, faiss.METRIC_INNER_PRODUCT),
    }
    with threadpool_limits(1):  # waiting threads would count
        for name, peer in peers.items():
            start = time.process_time()
            for part in np.array_split(vectors, 25):
                peer(part)
            times[name] = time.process_time() - start
    bits = "the same" if len(digests) == 1 else "OTHER"
    report_times(f"25,000 × 500, k = 3000: CPU time, and {bits} bits", times, RELEASE)


def voting(data):
    vectors, tags = simulated(25_000, 500, 20_000)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    tagvote.score_tags(vectors[:2000], tags[:2000], method="auto")  # compiles the kernels
    tagvote.reliable_tags(vectors[:2000], tags[:2000])

    def product():
        for start in range(0, len(vectors), 1024):
            vectors[start : start + 1024] @ vectors.T

    for k, function in ((3000, tagvote.score_tags), (20, tagvote.reliable_tags)):
        ours = {f"tagvote.{function.__name__}": lambda k=k, f=function: f(vectors, tags, k=k)}
        peer = {
            "faiss.knn": lambda k=k: faiss.knn(vectors, vectors, k + 1, faiss.METRIC_INNER_PRODUCT)
        }
        times = best_times(3, **ours, **peer, **{"bare product": product})
        slow = NearestNeighbors(n_neighbors=k + 1, algorithm="brute").fit(vectors).kneighbors
        times |= best_times(1, **{"scikit-learn": lambda slow=slow: slow(vectors)})
        report_times(f"25,000 × 500, k = {k} (the peers only search)", times, "faiss.knn")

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
