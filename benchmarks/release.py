"""This checkout against the last release, on the same libraries. Needs Linux, git and GNU time."""

import compileall
import os
import shutil
import subprocess
import sys
import tempfile
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import report, simulated
from watching import usage_of

from tagvote.collection.source import Source
from tagvote.readers import mirflickr

RELEASE = "a191d13"
ROOT = Path(__file__).parents[1]
COMMAND = "import sys, tagvote.cli.main as cli; sys.exit(cli.main())"
CALL = """
import numpy, pandas, tagvote
tags = pandas.read_parquet("photos.parquet")["tags"].map(list).tolist()
tagvote.{}
""".format
CALLS = ("score_tags({}, k=3000)", "reliable_tags({})", "score_tags({}, method='auto')")
MEASURES = ("CPU seconds", "Seconds", "Largest process, MB", "All processes, MB")
VECTORS = 'numpy.load("embeddings.npy"), tags'


def release_calls(data):
    release(data, commands=False)


def release(data, commands=True):
    with tempfile.TemporaryDirectory() as scratch:
        work, new = Path(scratch), map("out{}".format, count())
        trees = both_trees(work)

        def compare(turns, code, arguments=lambda tree: []):
            """The best of each figure, so a first turn that compiles kernels does not count."""
            used = {tree: [] for tree in trees}
            for turn in range(turns):
                for tree in trees[:: (-1) ** turn]:
                    used[tree].append(python(tree, work, code, *arguments(tree)))
            return np.min(list(used.values()), axis=1)

        results = {}
        if commands:
            write_tags(data, work / "tags.csv")
            photos = ["run", data / "full-size", "--tags", "tags.csv", "--feature", "scd", "--out"]
            results["`run`, 100 photos"] = compare(3, COMMAND, lambda _: [*photos, next(new)])
            results["The same again"] = compare(
                3, COMMAND, lambda tree: [*photos, f"{tree.name}.out"]
            )
            table = ["run", "photos.parquet", "--embeddings", "embeddings.npy", "--out"]
            for size, turns in ((25_000, 2), (100_000, 1)):
                write_vectors(work, size)
                results[f"`run`, {size:,} vectors"] = compare(
                    turns, COMMAND, lambda _: [*table, next(new)]
                )
        else:
            write_vectors(work, 25_000)
            for call in CALLS:
                results[f"`{call.format('…')}`"] = compare(6, CALL(call.format(VECTORS)))
    rows = [(name, *ratios(*both)) for name, both in results.items()]
    report(f"This checkout / {RELEASE}", ["", *MEASURES], rows)


def release_demo(data):
    """`snakemake --cores 8 all`, twice each, since the first run compiles the kernels."""
    with tempfile.TemporaryDirectory() as scratch:
        trees, used = both_trees(Path(scratch)), {}
        for turn, tree in enumerate([*trees, *trees[::-1]]):
            (folder := Path(scratch, f"run{turn}")).mkdir()
            command = [sys.executable, "-m", "snakemake", "-s", tree / "Snakefile", "--cores", "8"]
            environment = os.environ | {"PYTHONPATH": str(tree / "src")}
            used[turn < len(trees), tree] = usage_of([*command, "all"], folder, environment)
    rows = [
        (name, *ratios(*(used[first, tree] for tree in trees)))
        for first, name in ((True, "First run"), (False, "Kernels compiled"))
    ]
    report(f"The demo: this checkout / {RELEASE}", ["", *MEASURES], rows)


def ratios(released, current):
    pairs = zip(released, current, strict=True)
    return [f"{ours:.1f} / {theirs:.1f} = {ours / theirs:.2f}" for theirs, ours in pairs]


def both_trees(work):
    """The release and this checkout, each byte-compiled as an installed package is."""
    released, current = work / "released", work / "current"
    subprocess.run(["git", "archive", RELEASE, "-o", work / "release.zip"], cwd=ROOT, check=True)
    shutil.unpack_archive(work / "release.zip", released)
    for name in ("src", "rules", "scripts", "envs", "profiles"):
        shutil.copytree(ROOT / name, current / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("Snakefile", "config.yaml"):
        shutil.copy(ROOT / name, current)
    for tree in (released, current):
        compileall.compile_dir(tree / "src", quiet=1)
    return released, current


def python(tree, folder, code, *arguments):
    environment = os.environ | {"PYTHONPATH": str(tree / "src")}
    return usage_of([sys.executable, "-c", code, *arguments], folder, environment)


def write_tags(data, path):
    """Of the full-size photos, which are MIRFLICKR's first."""
    tags = mirflickr.read(Source("mirflickr", str(data / "mirflickr25k-128px"))).tags
    names = pd.DataFrame({"image": sorted(p.stem for p in (data / "full-size").glob("*.jpg"))})
    tags = names.merge(tags, how="left").rename(columns={"spelling": "tag"})
    tags.to_csv(path, index=False)


def write_vectors(folder, photos):
    vectors, tags = simulated(photos, 384, photos * 4 // 5)
    np.save(folder / "embeddings.npy", vectors)
    pd.DataFrame({"image": range(photos), "tags": tags}).to_parquet(folder / "photos.parquet")
