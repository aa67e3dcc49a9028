from dataclasses import replace

import numpy as np
import pytest
from edit_making import mark, marked

from tagvote.cli.main import main
from tagvote.store import layout
from tagvote.store.folder import OutputFolder
from tagvote.store.results import write_results


@pytest.fixture
def tagvote(command):
    return command


@pytest.fixture
def finished_run(tmp_path, monkeypatch, capsys):
    """A real run, on however few photos. `outcomes` maps (image, spelling) to "wrong", which a
    person then marks, or to "low" or a score, which its evidence is made to say.
    """
    monkeypatch.setattr("tagvote.collection.listing.FEWEST_PHOTOS", 1)

    def make(path, outcomes=(), tags=None, embeddings=None, options=()):
        out, words = tmp_path / "run", ["--tags", tags] * bool(tags)
        words += ["--embeddings", embeddings] if embeddings else []
        words += ["--feature", "embeddings" if embeddings else "scd", "--cores", "1", *options]
        assert not main(list(map(str, ["run", path, "--out", out, *words]))), capsys.readouterr()
        capsys.readouterr()
        results, outcomes = OutputFolder(out).results(), dict(outcomes)
        images = results.photos["image"].to_numpy()[results.tags["row"]]
        pairs = list(zip(images, results.tags["spelling"], strict=True))
        low = np.array([outcomes.get(pair) == "low" for pair in pairs])
        scores = [
            score if isinstance(score := outcomes.get(pair), float) else 1.0 for pair in pairs
        ]
        table = results.evidence.pairs.assign(
            score=scores, chance=low * 1.0, removable=low, refutable=False
        )
        write_results(
            out / layout.RESULTS, replace(results, evidence=replace(results.evidence, pairs=table))
        )
        for (image, tag), outcome in outcomes.items():
            if outcome == "wrong" and (image, tag) in pairs:
                mark(out, image, f"-{tag}")
        return out

    return make


@pytest.fixture
def with_edits(finished_run):
    """An output folder with marks: for each image, some in the notation of `edit_making`."""
    return lambda path, by_image, **settings: marked(finished_run(path, **settings), by_image)
