import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings

from tagvote.cli.main import main
from tagvote.formats import images

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=30)
settings.load_profile("seeded")

LONG = ("marking", "demo_run", "three_doors", "table_run", "siglip2", "agreement", "page")


def pytest_collection_modifyitems(items):
    """The long files first, so that parallel workers end together."""
    items.sort(key=lambda item: item.path.stem.removeprefix("test_") not in LONG)
    gc.freeze()  # or each full collection walks through all of PyTorch


@pytest.fixture(scope="session")
def real_data():
    """The folder with `mirflickr25k-128px` and `div400`."""
    if not os.environ.get("TAGVOTE_DATA"):
        pytest.skip("TAGVOTE_DATA is not set")
    return Path(os.environ["TAGVOTE_DATA"]).resolve()


@pytest.fixture
def decoded(monkeypatch):
    """Grows by one whenever a photo's pixels are decoded."""
    calls, as_rgb = [], images._as_rgb
    monkeypatch.setattr(images, "_as_rgb", lambda image: calls.append(image.size) or as_rgb(image))
    return calls


@pytest.fixture
def command(capsys):
    """Call the command in this process. Returns all that it printed."""

    def call(*words, status=0):
        assert main(list(map(str, words))) == status, capsys.readouterr()
        return "".join(capsys.readouterr())

    return call
