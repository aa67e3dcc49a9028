"""Large collections: the workflow at 250,000 photos, a million by index, and Kennedy's DAG."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import CORES, best_times, report, simulated

from tagvote.collection import mirflickr
from tagvote.collection.pixels import decode, read_bytes
from tagvote.collection.source import Source
from tagvote.features.bovw import opponent_sift
from tagvote.features.grid import to_grid
from tagvote.neighbors.approximate import search_approximately
from tagvote.neighbors.points import NO_RULES, Points
from tagvote.neighbors.search import search
from tagvote.parallel import thread_map

SNAKEFILE = Path(__file__).parents[1] / "Snakefile"


def snakemake(folder, settings, *arguments):
    """Seconds, the largest process's peak memory in MB, and what was printed."""
    Path(folder, "settings.json").write_text(
        json.dumps({"collection": "table", "source": ".", **settings})
    )
    command = [
        sys.executable,
        "-m",
        "snakemake",
        "-s",
        SNAKEFILE,
        "--cores",
        str(CORES),
        *arguments,
    ]
    start = time.perf_counter()
    process = subprocess.Popen(
        [*command, "--configfile", "settings.json"],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    printed = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(printed)
    return time.perf_counter() - start, usage.ru_maxrss / 1024, printed


def write_collection(folder, photos, words):
    vectors, tags = simulated(photos, 384, words)
    np.save(Path(folder, "embeddings.npy"), vectors)
    pd.DataFrame({"image": range(photos), "tags": tags}).to_parquet(Path(folder, "photos.parquet"))


def exact(data):
    """Each stage at 25,000 and at 250,000 photos × 384, with 0.8 words a photo and k = 1000."""
    stages = {
        "read and convert": lambda photos: ["features/embeddings.npy"],
        "search": lambda photos: [
            f"neighbors/embeddings/photos/{n}.npy" for n in range(-(-photos // 50_000))
        ],
        "vote": lambda photos: ["relevance/embeddings/visual/k1000.parquet"],
        "auto": lambda photos: ["relevance/embeddings/auto/k1000.parquet"],
    }
    measured = {stage: [] for stage in stages}
    for photos in (25_000, 250_000):
        with tempfile.TemporaryDirectory() as folder:
            # In a process of its own, since a child's peak memory starts at its parent's.
            code = f"import scale; scale.write_collection({folder!r}, {photos}, {photos * 4 // 5})"
            subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parent, check=True)
            for stage, targets in stages.items():
                files = [f"results/table/{target}" for target in targets(photos)]
                measured[stage].append(snakemake(folder, {"k_values": [1000]}, *files)[:2])
    rows = [
        (
            stage,
            f"{small:.0f}",
            f"{large:.0f}",
            f"{large / small:.1f}",
            f"{small_mb:.0f}",
            f"{large_mb:.0f}",
        )
        for stage, ((small, small_mb), (large, large_mb)) in measured.items()
    ]
    headings = ["Stage", "25,000: s", "250,000: s", "Ratio", "25,000: peak MB", "250,000: peak MB"]
    report("The workflow, exact, k = 1000", headings, rows)


def approximate(data):
    """A million real SIFT descriptors, 40 from each MIRFLICKR photo."""
    photos = mirflickr.read(Source("mirflickr", str(data / "mirflickr25k-128px"))).photos

    def descriptors(place):
        return opponent_sift(decode(read_bytes(*place), 128), 16)[:40, 256:].astype(np.int16)

    vectors = np.vstack(
        list(thread_map(descriptors, photos[["archive", "path"]].to_numpy(), CORES))
    )
    points = Points.of(vectors)
    sample = points[np.random.default_rng(0).permutation(len(points))[:8192]]
    recalls = []

    def by_index():
        table, recall = search_approximately(points, points, 20, NO_RULES, 0.95, 0, CORES)
        recalls.append(recall)
        run(table)

    times = best_times(
        1, index=by_index, exact=lambda: run(search(sample, points, 20, threads=CORES))
    )
    whole = times["exact"] * len(points) / len(sample)
    report(
        f"{len(points):,} × 128, k = 20: {recalls[0]}",
        [
            "Approximate, all steps: s",
            "Exact, extrapolated from 8,192 queries: s",
            "Speed-up",
            "Recall",
        ],
        [
            (
                f"{times['index']:.0f}",
                f"{whole:.0f}",
                f"{whole / times['index']:.1f}",
                recalls[0].value,
            )
        ],
    )


def kennedy(data):
    """The throughput of one search job, and a dry run of 19.6 million photos on empty vectors."""
    rng = np.random.default_rng(0)
    database = Points.of(np.tile(to_grid(rng.standard_normal((50_000, 1024), np.float32)), (2, 1)))
    queries = database[range(2048)]
    seconds = best_times(2, job=lambda: run(search(queries, database, 20, threads=CORES)))["job"]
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
        dry_seconds, _, printed = snakemake(folder, settings, "all", "--dry-run")
    jobs = re.findall(r"^(search_neighbors|merge_neighbors|total) +(\d+)$", printed, re.MULTILINE)
    memory = re.findall(r"^rule (\w+):.*?mem_mb=(\d+)", printed, re.MULTILINE | re.DOTALL)
    requests = {rule: int(mb) for rule, mb in memory}
    report(
        "Kennedy's job: 19.6 million × 1,024, a million queries",
        ["", ""],
        [
            ("Comparisons per core-second", f"{per_core:,.0f}"),
            ("Core-hours of search", f"{photos * searched / per_core / 3600:.0f}"),
            ("Jobs", dict(jobs)),
            ("MB asked by a search job", requests["search_neighbors"]),
            ("MB asked by the largest job", max(requests.values())),
            ("Dry run, s", f"{dry_seconds:.1f}"),
        ],
    )


def run(table):
    for _ in thread_map(lambda block: block.keys(), table, CORES):
        pass
