"""Boxes, leaks and the overview, in the page."""

import shutil

import pytest
from box_making import write_set
from reviewer import edits_in

from tagvote.cli.main import main
from tagvote.edits.plan import Request, make_plan
from tagvote.store.folder import OutputFolder


@pytest.fixture(scope="module")
def first_set(tmp_path_factory):
    root = write_set(tmp_path_factory.mktemp("boxes") / "set", "yolo")
    assert not main(["run", str(root), "--feature", "scd", "--out", f"{root.parent}/out"])
    return root.parent


def test_a_box_gets_any_class_and_a_leak_keeps_one_copy(user, first_set, page_of, mode, tmp_path):
    out = shutil.copytree(first_set, tmp_path / "project") / "out"
    user.open(page_of(out), "summary")
    user.click("#confusions a")
    user.page.wait_for_selector(".tile")
    assert user.pictures("#tiles") == ["train/00.png#2"] and user.text("#no") == "Wrong: delete box"
    user.press("k")
    user.enter("#keyword", "pink")
    assert "has no class “pink”" in user.text("#problem")
    user.page.evaluate("deafUntil = 0")
    user.enter("#keyword", "UNUSED")
    assert user.marks() == ["→ unused"] and user.texts(".tile .verdict") == ["moved"]
    user.press("e")
    user.page.wait_for_selector(
        f"#enlarged img[src^={'original' if mode == 'served' else 'review'}]"
    )
    user.press("Escape")

    user.go("leaks")
    user.press("o")
    assert user.texts(".tile .remark .mark") == ["✗ left out", "✓ kept"]
    user.click("text=Keep all training copies")
    assert user.text("#told").startswith("All are settled")
    user.press("b")
    assert user.texts(".tile .remark .mark") == ["✓ kept"] * 2
    user.press("u", "u")
    user.click("text=Keep all training copies")
    files = [user.save()] if mode == "offline" else []
    assert edits_in(out, *files) == {"train/00.png#2": [("move", "red", "unused")]}
    folder = OutputFolder(out)
    assert list(make_plan(folder, folder.results(), Request(files)).dropped) == ["val/99.png"]
    user.go("marks")
    assert sorted(user.marks()) == ["→ unused", "✓ kept", "✗ left out"]
