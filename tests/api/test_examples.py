"""The examples in the public docstrings, and in the manual."""

import doctest
import inspect

import pytest
from running import ROOT

import tagvote

PUBLIC = {name: getattr(tagvote, name) for name in tagvote.__all__}
PUBLIC |= {
    f"TagModel.{n}": getattr(tagvote.TagModel, n) for n in dir(tagvote.TagModel) if n[0] != "_"
}
TEXTS = {name: inspect.getdoc(value) for name, value in PUBLIC.items()}
TEXTS["python.md"] = (ROOT / "docs/python.md").read_text(encoding="utf-8").replace("```", "")


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("name", TEXTS)
def test_example(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(TEXTS[name], {}, name, None, 0)
    failed, tried = doctest.DocTestRunner(verbose=False).run(example)
    assert tried and not failed
