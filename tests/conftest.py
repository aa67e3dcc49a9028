import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder with `mirflickr25k-128px` and `div400`."""
    if not os.environ.get("TAGVOTE_DATA"):
        pytest.skip("TAGVOTE_DATA is not set")
    return Path(os.environ["TAGVOTE_DATA"]).resolve()
