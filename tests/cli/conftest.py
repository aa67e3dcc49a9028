import pandas as pd
import pytest

from tagvote.cli.main import main
from tagvote.cli.output_folder import OutputFolder
from tagvote.collection.assembly import assemble
from tagvote.collection.detect import detect_source
from tagvote.collection.inspection import inspect_photos
from tagvote.collection.readers import reader
from tagvote.files import write_parquet
from tagvote.report.owner_tables import record


@pytest.fixture
def tagvote(capsys):
    """Call the command in this process. Returns all that it printed."""

    def call(*words, status=0):
        assert main(list(map(str, words))) == status, capsys.readouterr()
        return "".join(capsys.readouterr())

    return call


@pytest.fixture
def finished_run(tmp_path, monkeypatch):
    """An output folder with chosen verdicts, made by the real readers but without the workflow.

    `outcomes` maps (image, spelling) to (score, verdict, reason). All other tags are kept.
    """
    monkeypatch.setattr("tagvote.collection.assembly.FEWEST_PHOTOS", 1)

    def make(path, outcomes, **settings):
        source = detect_source(path, **settings)
        listing = reader(source.reader).read(source)
        inspected = None if source.embeddings else inspect_photos(listing.photos)
        collection = assemble(listing, inspected, source.reader)
        pairs = zip(
            collection.images(collection.tags["row"]), collection.tags["spelling"], strict=True
        )
        verdicts = pd.DataFrame(
            [outcomes.get(pair, (1.0, "keep", "good score")) for pair in pairs],
            columns=["score", "verdict", "reason"],
        )
        folder = OutputFolder(tmp_path / "run")
        table = record(collection, verdicts, vars(source), bool(source.embeddings))
        write_parquet(folder.results / "record.parquet", table)
        return folder.path

    return make
