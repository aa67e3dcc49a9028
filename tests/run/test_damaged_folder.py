from dataclasses import replace
from pathlib import Path

import colours
import pandas as pd

from tagvote.features.registry import ENCODERS
from tagvote.words import lexicon

RUN = ("run", "photos", "--tags", "tags.csv", "--feature", "bovw", "--out", "out")


def test_a_run_rebuilds_its_caches_once(tmp_path, monkeypatch, command, decoded):
    monkeypatch.chdir(tmp_path)
    colours.write_collection(tmp_path, 21)
    small = ENCODERS["bovw"].settings | {"words": 8}
    monkeypatch.setitem(ENCODERS, "bovw", replace(ENCODERS["bovw"], settings=small))
    command(*RUN)
    right = Path("out/tags.csv").read_bytes()
    kept = [*Path("out/.tagvote").glob("cache/**/*.*"), *Path("out/.tagvote").glob("*/*/0.npy")]
    assert {path.suffix for path in kept} == {".npy", ".npz", ".parquet"}
    for path in kept:
        path.write_bytes(path.read_bytes()[:200])
    for decodes in (True, False):
        decoded.clear()
        Path("out/tags.csv").unlink()
        command(*RUN)
        assert Path("out/tags.csv").read_bytes() == right and bool(decoded) == decodes


def test_the_lexicon_is_rebuilt(tmp_path, monkeypatch):
    small = pd.DataFrame({"word": ["cats"], "singular": "cat", "names": "", "common": True})
    monkeypatch.setattr("tagvote.words.lexicon_sources.build_lexicon", lambda: small)
    monkeypatch.setattr(lexicon, "cache_folder", lambda: tmp_path)
    lexicon.look_up(["cats"])
    [path] = tmp_path.iterdir()
    path.write_bytes(b"")
    assert lexicon.look_up(["cats"])["singular"].tolist() == ["cat"] and path.read_bytes()
