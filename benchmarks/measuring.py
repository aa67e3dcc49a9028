"""Timing and reporting, shared by the benchmarks."""

import os
import pickle
import platform
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from tagvote.parallel import available_cores

CORES = available_cores()
RELEASE = "8b08c2a"


def best_times(repeats, **contenders):
    """The fastest of some runs of each. They take turns, so that noise falls on all alike."""
    times = dict.fromkeys(contenders, np.inf)
    for _ in range(repeats):
        for name, run in contenders.items():
            start = time.perf_counter()
            run()
            times[name] = min(times[name], time.perf_counter() - start)
    return times


@contextmanager
def both_versions():
    """By name, an environment in which Python imports the last release, or this checkout."""
    root = Path(__file__).parents[1]
    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder, "release.zip")
        subprocess.run(["git", "archive", RELEASE, "src", "-o", archive], cwd=root, check=True)
        shutil.unpack_archive(archive, folder)
        trees = {"this version": root, RELEASE: Path(folder)}
        yield {name: os.environ | {"PYTHONPATH": str(tree / "src")} for name, tree in trees.items()}


def timed(function, *arguments):
    """CPU seconds, which suit a busy machine, and the result."""
    start = time.process_time()
    result = function(*arguments)
    return time.process_time() - start, result


@contextmanager
def elsewhere(environment, code, *arguments):
    """Calls the function `run` of that code in a process of its own, and answers as `timed`."""
    loop = """
import pickle, sys, time
while sys.stdin.buffer.peek():
    arguments, start = pickle.load(sys.stdin.buffer), time.process_time()
    result = run(*arguments)
    pickle.dump((time.process_time() - start, result), sys.stdout.buffer)
    sys.stdout.flush()
"""
    command, pipe = [sys.executable, "-c", code + loop, *arguments], subprocess.PIPE
    with subprocess.Popen(command, env=environment, stdin=pipe, stdout=pipe) as process:

        def call(*arguments):
            pickle.dump(arguments, process.stdin)
            process.stdin.flush()
            return pickle.load(process.stdout)

        yield call


def report(title, headings, rows):
    print(f"\n### {title}\n\n| {' | '.join(headings)} |\n|{'---|' * len(headings)}")
    for row in rows:
        print(f"| {' | '.join(f'{c:.3f}' if isinstance(c, float) else str(c) for c in row)} |")
    sys.stdout.flush()


def report_times(title, times, peer):
    rows = [
        (name, f"{seconds:.2f}", f"{seconds / times[peer]:.2f}") for name, seconds in times.items()
    ]
    report(title, ["", "Seconds", f"Ratio to {peer}"], rows)


def hardware():
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    models = [line.partition(": ")[2] for line in lines if line.startswith("model name")]
    return f"{CORES} cores of {models[0] if models else platform.processor()}"


def simulated(photos, dimensions, words, seed=0):
    """Overlapping clusters, and eight Zipf-like tags a photo of which two follow its cluster."""
    rng = np.random.default_rng(seed)
    cluster = rng.integers(500, size=photos)
    vectors = rng.standard_normal((photos, dimensions), np.float32)
    vectors += 0.6 * rng.standard_normal((500, dimensions), np.float32)[cluster]
    use = 1 / np.arange(1, words + 1)
    ids = rng.choice(words, (photos, 8), p=use / use.sum())
    ids[:, 0], ids[:, 1] = cluster, 500 + cluster // 10
    ids[:, 2] = rng.permutation(photos) % words  # so that every word is used
    return vectors, [[f"w{word}" for word in row] for row in ids.tolist()]
