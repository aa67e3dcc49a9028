"""Large collections: the workflow at 250,000 photos, a million by index, and Kennedy's DAG."""

import cProfile
import pstats
import re
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import CORES, best_times, report, simulated
from watching import run_workflow

from tagvote.collection.source import Source
from tagvote.features.bovw import opponent_sift
from tagvote.features.grid import to_grid
from tagvote.formats.images import decode, read_bytes
from tagvote.neighbors.approximate import search_approximately
from tagvote.neighbors.keys import EMPTY
from tagvote.neighbors.points import NO_RULES, Points
from tagvote.neighbors.search import search
from tagvote.parallel import one_blas_thread, thread_map
from tagvote.readers import mirflickr


def exact(data):
    """Every job of the workflow on 384-D vectors, with 0.8 words a photo and k = 1000."""
    runs, blocks = {}, []
    # The smallest size shows what starting a job costs. Its first run compiles the kernels.
    for photos in (2500, 2500, 25_000, 250_000):
        vectors, tags = simulated(photos, 384, photos * 4 // 5)
        with tempfile.TemporaryDirectory() as folder:
            np.save(Path(folder, "embeddings.npy"), vectors)
            table = pd.DataFrame({"image": range(photos), "tags": tags})
            table.to_parquet(Path(folder, "photos.parquet"))
            runs[photos] = run_workflow(folder, {"k_values": [1000]}, "all", "review")
        if photos > 2500:
            blocks.append((f"{photos:,}", *profile_of_search(Points.of(to_grid(vectors)))))
    largest, asked = runs[250_000], runs[250_000].asked_mb()
    seconds = pd.DataFrame({photos: run.scripts["core_seconds"] for photos, run in runs.items()})
    report(
        f"The workflow, exact, k = 1000; at 250,000 photos it took {largest.seconds:.0f} s",
        ["Step", *(f"{photos:,}: core-s" for photos in runs), "250,000: peak MB", "MB asked"],
        [
            (step, *(f"{s:.1f}" for s in seconds.loc[step]), f"{peak:.0f}", asked[step])
            for step, peak in largest.scripts["peak_mb"].items()
        ],
    )
    report("Inside the search: core-ms a query", ["Photos", "Product", "The rest"], blocks)


def profile_of_search(points):
    profile, queries = cProfile.Profile(), points[range(2048)]
    with one_blas_thread:
        for block in search(queries, points, 1000):
            block.keys()  # warms the kernels and the heap
            profile.runcall(block.keys)
    found = pstats.Stats(profile).get_stats_profile()
    product = found.func_profiles["_products"].cumtime
    return [1000 * part / len(queries) for part in (product, found.total_tt - product)]


@one_blas_thread
def approximate(data):
    """A million real SIFT descriptors, 40 from each MIRFLICKR photo."""
    photos = mirflickr.read(Source("mirflickr", str(data / "mirflickr25k-128px"))).photos

    def descriptors(place):
        return opponent_sift(decode(read_bytes(*place), 128), 16)[:40, 256:].astype(np.int16)

    places = photos[["archive", "path"]].to_numpy()
    points = Points.of(np.vstack(list(thread_map(descriptors, places, CORES))))
    shuffled = np.random.default_rng(1).permutation(len(points))
    sample, tenth, found = points[shuffled[:8192]], points[shuffled[::10]], {}

    def by_index(points):
        table, found["own"] = search_approximately(points, points, 20, NO_RULES, 0.95, 0, CORES)
        found["index"] = all_keys(table)

    by_index(sample)  # compiles the kernels
    times = best_times(
        1,
        index=lambda: by_index(points),
        sample=lambda: found.update(exact=all_keys(search(sample, points, 20, threads=CORES))),
        tenth=lambda: all_keys(search(tenth, tenth, 20, threads=CORES)),
    )
    whole = {
        "approximate: training, tuning and all queries": times["index"],
        "exact, extrapolated from 8,192 queries": times["sample"] * len(points) / len(sample),
        "exact and symmetric, extrapolated from a tenth of the photos": times["tenth"] * 100,
    }
    report(
        f"{len(points):,} × 128, k = 20",
        ["", "Seconds", "Ratio"],
        [(name, f"{s:.0f}", f"{s / times['index']:.1f}") for name, s in whole.items()],
    )
    pairs = zip(found["exact"], found["index"][sample.rows], strict=True)
    recall = np.concatenate([np.isin(exact[exact != EMPTY], ours) for exact, ours in pairs]).mean()
    print(f"\nRecall on those 8,192 queries: {recall:.3f}. Its own report: {found['own']}")


@one_blas_thread
def kennedy(data):
    """The throughput of one search job, and a dry run of 19.6 million photos on empty vectors."""
    rng = np.random.default_rng(0)
    database = Points.of(np.tile(to_grid(rng.standard_normal((50_000, 1024), np.float32)), (2, 1)))
    queries = database[range(2048)]
    seconds = best_times(2, job=lambda: all_keys(search(queries, database, 20, threads=CORES)))[
        "job"
    ]
    per_core = len(queries) * len(database) / (seconds * CORES)
    photos, searched = 19_600_000, 1_000_000
    with tempfile.TemporaryDirectory() as folder:
        np.lib.format.open_memmap(Path(folder, "embeddings.npy"), "w+", np.float16, (photos, 1024))
        ids = np.arange(photos)
        pd.DataFrame({"image": ids, "owner": ids % 104_670, "tags": "tag"}).to_parquet(
            Path(folder, "photos.parquet")
        )
        settings = {
            "kennedy": {"queries": searched},
            "collections": {"table": {"studies": ["kennedy"]}},
        }
        dry = run_workflow(folder, settings, "all", "--dry-run")
    jobs = re.findall(r"^(search_neighbors|merge_neighbors|total) +(\d+)$", dry.printed, re.M)
    requests = dry.asked_mb()
    report(
        "Kennedy's job: 19.6 million × 1,024, a million queries",
        ["", ""],
        [
            ("Comparisons per core-second", f"{per_core:,.0f}"),
            ("Core-hours of search", f"{photos * searched / per_core / 3600:.0f}"),
            ("Jobs", dict(jobs)),
            ("MB asked by a search job", requests["search_neighbors"]),
            ("MB asked by the largest job", max(requests.values())),
            ("Dry run, s", f"{dry.seconds:.1f}"),
        ],
    )


def all_keys(table):
    return np.vstack(list(thread_map(lambda block: block.keys(), table, CORES)))
