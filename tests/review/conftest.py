import shutil
import threading

import numpy as np
import pandas as pd
import pytest
from colours import COLOURS, paint
from reviewer import browsers
from werkzeug.serving import make_server

from tagvote.cli.main import main
from tagvote.review.server import HOST, create_app
from tagvote.store.folder import OutputFolder


@pytest.fixture(scope="module")
def profiles(tmp_path_factory):
    with browsers(tmp_path_factory.mktemp("downloads")) as profile:
        yield profile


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
    assert not main(list(map(str, ["run", project / "photos", *given, "--out", project / "out"])))
    return project / "out"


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


@pytest.fixture
def serve():
    """Gives the link to an output folder's page."""
    servers = []

    def start(out):
        servers.append(make_server(HOST, 0, create_app(OutputFolder(out), "token"), threaded=True))
        threading.Thread(target=servers[-1].serve_forever, args=[0.02]).start()
        return f"http://{HOST}:{servers[-1].port}/token/"

    yield start
    for server in servers:
        server.shutdown()
