import pandas as pd
import pytest
from edit_making import with_renames
from tagvote.edits.choosing import Chosen
from tagvote.edits.edit_list import Edit
from tagvote.review.layout import RECORD

from tagvote.collection.listing import assemble
from tagvote.features.inspection import inspect_photos
from tagvote.formats.files import write_parquet
from tagvote.readers.detection import detect_source
from tagvote.readers.registry import READERS
from tagvote.store.folder import OutputFolder
from tagvote.store.tables import record


@pytest.fixture
def tagvote(command):
    return command


@pytest.fixture
def finished_run(tmp_path, monkeypatch):
    """An output folder with chosen verdicts, made by the real readers but without the workflow.

    `outcomes` maps (image, spelling) to (score, verdict, reason). All other tags are kept.
    """
    monkeypatch.setattr("tagvote.collection.listing.FEWEST_PHOTOS", 1)

    def make(path, outcomes, **settings):
        source = detect_source(path, **settings)
        reader = READERS[source.reader]
        listing = reader.read(source)
        inspected = None if source.embeddings else inspect_photos(listing.photos)
        collection = assemble(listing, inspected, reader.caveat)
        pairs = zip(
            collection.images(collection.tags["row"]), collection.tags["spelling"], strict=True
        )
        verdicts = pd.DataFrame(
            [outcomes.get(pair, (1.0, "keep", "good score")) for pair in pairs],
            columns=["score", "verdict", "reason"],
        )
        folder = OutputFolder(tmp_path / "run")
        table = record(collection, verdicts, vars(source), bool(source.embeddings))
        table.attrs["folder"] = str(folder.path)
        write_parquet(folder.path / RECORD, table)
        return folder.path

    return make


@pytest.fixture
def with_edits(finished_run, monkeypatch):
    """An output folder whose edits are given: for each image, (action, old, new)."""

    def make(path, by_image, **settings):
        def choose(folder, *_):
            edits = {image: [Edit(*edit) for edit in own] for image, own in by_image.items()}
            return Chosen(with_renames(folder.record(), edits), "The edits.")

        for command in ("apply", "export"):
            monkeypatch.setattr(f"tagvote.cli.{command}.choose_edits", choose)
        return finished_run(path, {}, **settings)

    return make
