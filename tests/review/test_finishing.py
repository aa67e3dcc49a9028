"""The served page shows what `export` and `apply` would do, and follows what they have done."""

import re
import shlex

import pandas as pd
from edit_making import marked
from photo_making import jpeg, xmp
from reviewer import RIGHT, WRONG


def listed(user, part):
    user.await_verdicts()
    cells = user.texts(f"#{part} td")
    return dict(zip(cells[1::2], map(int, cells[::2]), strict=True))


def run_its_command(user, command, *more):
    program, *words = shlex.split(user.text("#command"))
    assert program == "tagvote"
    return command(*words, *more)


def test_the_pages_counts_are_the_exports(user, serve, out, command):
    user.open(serve(out), "summary")
    user.await_verdicts()
    assert user.page.is_hidden("#edits")
    marks = {
        "a/00.png": ["green>red"],
        "a/14.png": ["-red"],
        "b/87.png": ["+red"],
        "": ["reds=red"],
    }
    marked(out, marks | {"b/01.png": ["!green"], "b/03.png": ["-reds"], "b/89.png": ["~blue"]})
    user.await_text("#pending h3", "Pending: 5 edits in 5 photos")
    shown = listed(user, "pending")
    expected = ["move green → red", "remove red", "add red", "rename reds → red", "remove reds"]
    assert shown == dict.fromkeys(expected, 1)

    printed = re.findall(r"^ +(\d+)  (.+?):", run_its_command(user, command), re.MULTILINE)
    assert sorted((what.replace("->", "→"), int(count)) for count, what in printed) == sorted(
        (edit.partition(" ")[2], count) for edit, count in shown.items()
    )
    before, after = (
        pd.read_csv(out.parent / f"tags{end}.csv").fillna("") for end in ("", "-cleaned")
    )
    assert (before["tags"] != after["tags"]).sum() == 5


def test_the_page_follows_apply_and_undo(user, serve, library, command):
    user.open(serve(library), "tag/dog?text=/5.jpg")
    user.press("w")
    user.go("tag/street")
    user.press("F2")
    user.enter("#new-name", "road")
    user.go("summary")
    edits = {"rename street → road": 6, "remove dog": 1}
    assert listed(user, "pending") == edits and not listed(user, "written")
    assert user.text("#pending h3") == "Pending: 7 edits in 7 files"
    user.page.select_option("#program", "digikam")
    assert user.text("#command") == f"tagvote apply '{library}' --for digikam"
    assert "Wrote 7 " in run_its_command(user, command, "--yes")
    user.page.wait_for_selector("#written h3:text('Written: 7 edits in 7 files')")  # unprompted
    assert listed(user, "written") == edits and user.page.is_hidden("#command")

    user.go("marks")
    assert (user.marks(), user.texts(".state")) == (["→ road", WRONG], ["written", "written"])
    user.press("End", "r")
    user.await_verdicts()
    assert (user.marks(), user.texts(".state")) == (["→ road", RIGHT], ["written", "pending"])
    user.go("summary")
    assert listed(user, "pending") == {"add dog": 1}

    command("undo", library)
    user.await_text("#written h3", "Written: nothing")
    assert listed(user, "pending") == {"rename street → road": 6}


def test_the_page_follows_an_update_and_keeps_its_place(user, serve, library, command):
    user.open(serve(library), "tag/tree")
    user.press("w")
    jpeg(library.parent / "photos/new.jpg", xmp("tree"))
    command("update", library)
    user.await_text("#place", "of 8")
    user.settle()
    assert not user.text("#problem") and user.marks().count(WRONG) == 1
    user.press("w")
    assert user.text("#marked") == "2"


def test_the_page_follows_the_list_of_protected_words(user, serve, out):
    user.open(serve(out), "summary")
    (out / "protected.txt").write_text("*\n")
    user.await_text("#unknown", "Protected")
    assert user.text("#count-remove") == "0"
