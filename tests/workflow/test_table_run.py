"""The workflow on a small table of embeddings: approximate search, clusters and faults."""

import re
import shutil
import subprocess
import time
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
from running import ROOT, command, rules_in, snakemake

from tagvote.formats.files import read_json

SHARDS = [f"results/table/neighbors/embeddings/photos/{shard}.npy" for shard in (0, 1)]


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    """The settings that name it."""
    rng, source = np.random.default_rng(0), tmp_path_factory.mktemp("source")
    np.save(source / "embeddings.npy", rng.standard_normal((1200, 24)))
    tags = [f"word{word}" for word in rng.integers(30, size=1200)]
    rows = pd.DataFrame({"image": range(1200), "tags": tags})
    rows.to_csv(source / "photos.csv", index=False)
    judged = rows.rename(columns={"tags": "tag"}).assign(relevant=rng.integers(2, size=1200))
    judged.to_csv(source / "judged.txt", index=False)
    return "--config", "collection=table", f"source={source}", "bootstrap=20"


@pytest.fixture(scope="module")
def started(table, tmp_path_factory):
    """A run that has come as far as the vectors, for tests to copy."""
    folder = tmp_path_factory.mktemp("started")
    snakemake(folder, "features", *table)
    return folder


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", disk]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("mounting a small disk needs root")
    yield disk
    subprocess.run(["umount", disk], check=True)


def test_the_report_prints_the_recall_of_approximate_search(table, started, tmp_path):
    pytest.importorskip("faiss")
    shutil.copytree(started, tmp_path, dirs_exist_ok=True)
    settings = (
        "search={mode: approximate, recall: 0.8}",
        "collections={table: {studies: [kennedy], judgements: [judged.txt]}}",
    )
    snakemake(tmp_path, "reports/table/index.html", *table, *settings)
    [measured] = map(read_json, tmp_path.glob("results/table/neighbors/*/*/0.json"))
    page = (tmp_path / "reports/table/index.html").read_text(encoding="utf-8")
    assert 0.75 < measured["value"] < 1
    assert f"found {measured['value']:.1%} of the exact neighbours at k = 20" in page
    assert "Precision (judged)" in page


def test_a_full_disk_is_named_and_finished_shards_are_kept(table, started, small_disk):
    settings = *table, "k_values=[400]", "search={queries_per_job: 600}"
    shutil.copytree(started, small_disk, dirs_exist_ok=True)
    snakemake(small_disk, *SHARDS, *settings)
    whole = (small_disk / SHARDS[1]).read_bytes()
    (small_disk / SHARDS[1]).unlink()
    made, ballast = (small_disk / SHARDS[0]).stat(), small_disk / "ballast"

    for room in (made.st_size // 2, 0):  # the job's write fails, and then Snakemake's own
        ballast.unlink(missing_ok=True)
        ballast.write_bytes(bytes(shutil.disk_usage(small_disk).free - room))
        printed = snakemake(small_disk, *SHARDS, *settings, succeeds=False)
        assert re.search("^tagvote error: .*No space left on device", printed, re.MULTILINE)

    ballast.unlink()
    assert rules_in(snakemake(small_disk, *SHARDS, *settings)) == {"search_neighbors"}
    assert (small_disk / SHARDS[0]).stat().st_mtime_ns == made.st_mtime_ns
    assert (small_disk / SHARDS[1]).read_bytes() == whole
    assert not list(small_disk.rglob(".partial-*"))


def test_a_job_that_outlives_snakemake_is_not_taken_for_another_settings(table, started, tmp_path):
    pytest.importorskip("snakemake_executor_plugin_cluster_generic")
    neighbors = SHARDS[0]
    shutil.copytree(started, tmp_path, dirs_exist_ok=True)
    with submitting(tmp_path, neighbors, *table, "k_values=[30]"):
        while not list(tmp_path.glob(".snakemake/incomplete/*")):
            time.sleep(0.1)
    subprocess.run(["sh", "queued.sh"], cwd=tmp_path, capture_output=True, check=True)
    shutil.rmtree(tmp_path / ".snakemake/locks")  # as --unlock does
    assert np.load(tmp_path / neighbors).shape == (1200, 30)
    snakemake(tmp_path, neighbors, *table, "k_values=[40]")
    assert np.load(tmp_path / neighbors).shape == (1200, 40)


@contextmanager
def submitting(folder, *arguments):
    """Snakemake, from its first submission to a queue that runs nothing, until it is killed."""
    cluster = ["--profile", ROOT / "profiles/cluster-generic"]
    cluster += ["--cluster-generic-status-cmd", "sh -c 'echo running'"]
    submit = """sh -c 'cp "$0" queued.sh; echo 1'"""
    cluster += ["--cluster-generic-submit-cmd", submit]
    with subprocess.Popen(
        command(*cluster, *arguments, cores=16), cwd=folder, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            assert any("with external jobid" in line for line in process.stderr)
            yield
        finally:
            process.kill()
