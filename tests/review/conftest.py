import shutil
import threading

import numpy as np
import pandas as pd
import pytest
from colours import COLOURS, paint
from photo_making import jpeg, xmp
from reviewer import browsers
from werkzeug.serving import make_server

from tagvote.cli.main import main
from tagvote.review.server import HOST, create_app
from tagvote.store.folder import OutputFolder


@pytest.fixture(scope="module")
def profiles(tmp_path_factory):
    with browsers(tmp_path_factory.mktemp("downloads")) as profile:
        yield profile


@pytest.fixture
def user(request, profiles, tmp_path):
    with profiles(getattr(request, "param", "chromium"), tmp_path) as reviewer:
        yield reviewer


@pytest.fixture(params=["served", "offline"])
def mode(request):
    return request.param


@pytest.fixture
def page_of(mode, serve):
    return serve if mode == "served" else lambda out: out


def _run(*words):
    assert not main(list(map(str, ["run", *words])))
    return words[-1]


def _run_on_classes(project, first=0):
    """90 photos of three colours. Every 14th has the next colour's label, 3 and 6 have `reds`,
    and the last three have none.
    """
    words, names = list(COLOURS), [f"{'ab'[n % 2]}/{n:02}.png" for n in range(90)]
    labels = [words[(n + (n % 14 == 0)) % 3] for n in range(87)] + [""] * 3
    labels[3] = labels[6] = "reds"
    for number, name in enumerate(names):
        (path := project / "photos" / name).parent.mkdir(parents=True, exist_ok=True)
        paint(path, first + number)
    pd.DataFrame({"image": names, "tags": labels}).to_csv(project / "tags.csv", index=False)
    noise = np.random.default_rng(0).normal(0, 0.15, (90, 8))
    np.save(project / "vectors.npy", np.eye(8)[np.arange(90) % 3] + noise)
    given = ["--tags", project / "tags.csv", "--embeddings", project / "vectors.npy"]
    given += ["--precision", "0.5"]  # which even so few photos reach
    return _run(project / "photos", *given, "--out", project / "out")


@pytest.fixture(scope="session")
def first_run(tmp_path_factory):
    return _run_on_classes(tmp_path_factory.mktemp("project"))


@pytest.fixture(scope="session")
def namesake(tmp_path_factory):
    """Other pictures, under the same names."""
    return _run_on_classes(tmp_path_factory.mktemp("namesake"), first=300)


@pytest.fixture
def out(first_run, tmp_path):
    return shutil.copytree(first_run.parent, tmp_path / "project") / "out"


@pytest.fixture(scope="session")
def first_library(tmp_path_factory):
    """Keywords: six photos each of a tree, a street, a lake and a hill. Every fifth has a dog.

    `train/0.jpg` has an identical copy in `val`.
    """
    photos = tmp_path_factory.mktemp("library") / "photos"
    for number in range(24):
        words = [("tree", "street", "lake", "hill")[number // 6], *["dog"] * (number % 5 == 0)]
        jpeg(photos / f"train/{number}.jpg", xmp(*words))
    (photos / "val").mkdir()
    shutil.copy(photos / "train/0.jpg", photos / "val")
    return _run(photos, "--feature", "scd", "--out", photos.with_name("out"))


@pytest.fixture
def library(first_library, tmp_path):
    return shutil.copytree(first_library.parent, tmp_path / "my library") / "out"


class Servers:
    """Calling it starts one, and gives the link to that output folder's page."""

    def __init__(self):
        self._running, self.awake = [], threading.Event()
        self.awake.set()

    def __call__(self, out):
        app = create_app(OutputFolder(out), "token")
        app.before_request(lambda: None if self.awake.wait() else "")
        self._running.append(server := make_server(HOST, 0, app, threaded=True))
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        return f"http://{HOST}:{server.port}/token/"

    def stop(self):
        self.awake.set()
        while self._running:
            (server := self._running.pop()).shutdown()
            server.server_close()


@pytest.fixture
def serve():
    yield (servers := Servers())
    servers.stop()
