"""A call leaves the caller's process as it was, and needs no home folder."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import colours
import naive
import pytest
from running import ROOT
from threadpoolctl import threadpool_info, threadpool_limits

import tagvote

VECTORS, TAGS, _ = naive.planted(300)


def blas_threads():
    """Of numpy and scipy. The BLAS in faiss follows OpenMP, whose limit is each thread's own."""
    pools = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
    others = ("disabled", "openmp")
    return {pool["num_threads"] for pool in pools if pool.get("threading_layer") not in others}


@pytest.fixture
def three_blas_threads():
    tagvote.score_tags(VECTORS, TAGS, method="auto")  # loads every library
    with threadpool_limits(3, user_api="blas"):
        yield
        assert blas_threads() == {3}


@pytest.mark.usefixtures("three_blas_threads")
def test_blas_threads_come_back_after_calls_that_overlap():
    calls = [
        lambda: tagvote.score_tags(VECTORS, TAGS, method="auto"),
        lambda: tagvote.suggest_tags(VECTORS, TAGS, method="auto"),
        lambda: tagvote.reliable_tags(VECTORS, TAGS),
        lambda: tagvote.TagModel("visual").fit(VECTORS, TAGS).suggest(),
    ]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda call: call(), calls * 2))
    assert blas_threads() == {3}


@pytest.mark.usefixtures("three_blas_threads")
def test_blas_threads_come_back_after_an_error(monkeypatch):
    seen = []
    monkeypatch.setattr(
        "tagvote.methods.tally.sum_votes", lambda *_: seen.append(blas_threads()) or 1 / 0
    )
    with pytest.raises(ZeroDivisionError) as held:  # whose traceback keeps the generators alive
        tagvote.score_tags(VECTORS, TAGS)
    assert held and seen[0] == {1} and blas_threads() == {3}


def test_a_blas_that_loads_during_a_call_is_limited_too():
    code = """
import numpy
from threadpoolctl import threadpool_info
from tagvote.parallel import one_blas_thread
with one_blas_thread:
    early = len(threadpool_info())
    import scipy.linalg
    with one_blas_thread:
        assert [pool["num_threads"] for pool in threadpool_info()] == [1] * (early + 1)
"""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "2"}
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)


def test_other_libraries_keep_their_settings(tmp_path):
    colours.write_collection(tmp_path, 30)
    code = """
import random, sys, warnings, cv2, numpy, PIL.Image, PIL.PngImagePlugin, pillow_heif, threadpoolctl
import scipy.linalg, scipy.special, scipy.sparse, numba, pandas
def state():
    return (
        cv2.getNumThreads(), PIL.Image.MAX_IMAGE_PIXELS, PIL.PngImagePlugin.MAX_TEXT_CHUNK,
        pillow_heif.options.THUMBNAILS,
        [pool["num_threads"] for pool in threadpoolctl.threadpool_info()],
        random.getstate(), numpy.random.get_state()[1].tolist(),
        [kind for _, _, kind, _, _ in warnings.filters if "Bomb" in kind.__name__],
    )
before = state()
import tagvote
tagvote.check("photos", tags="tags.csv", feature="scd+bovw", out="out")
assert state() == before and "snakemake" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


@pytest.mark.filterwarnings("ignore:The feature autoencoder adapts")
def test_torch_keeps_its_threads(tmp_path):
    torch = pytest.importorskip("torch")
    photos = [tmp_path / "photos" / name for name in colours.write_collection(tmp_path, 6)["image"]]
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    with torch.no_grad():
        assert tagvote.embed(photos, feature="autoencoder").shape == (6, 1024)
    assert torch.get_num_threads() == 3
    torch.set_num_threads(before)


def test_neither_the_home_folder_nor_the_package_need_be_writable(tmp_path):
    # Below a file nothing can be made, not even by root.
    shutil.copytree(ROOT / "src", tmp_path / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for package in (tmp_path / "src").rglob("__init__.py"):
        package.with_name("__pycache__").touch()
    for name in ("rules", "scripts", "envs", "profiles", "Snakefile", "config.yaml"):
        (tmp_path / name).symlink_to(ROOT / name)
    (tmp_path / "file").touch()
    kept = {name: value for name, value in os.environ.items() if "CACHE" not in name}
    env = kept | {"HOME": str(tmp_path / "file/home"), "PYTHONPATH": str(tmp_path / "src")}
    code = """
import tagvote, tagvote.cli.main, tagvote.formats.cache_folder as folders, PIL.Image
vectors = tagvote.embed([PIL.Image.new("RGB", (8, 8))], feature="scd")
print(vectors.shape, folders.cache_folder().is_dir(), flush=True)
tagvote.cli.main.main(["reproduce", "-n", "kennedy_fig5"])
"""
    printed = subprocess.check_output(
        [sys.executable, "-c", code], cwd=tmp_path, env=env, text=True
    )
    assert printed.startswith("(1, 256) True") and "kennedy_fig5.png" in printed
