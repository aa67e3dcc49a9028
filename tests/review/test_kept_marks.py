"""No mark is lost, overwritten unseen, or given to another photo or person."""

import pytest
from reviewer import RIGHT, WRONG, edits_in

TILE = ".tile:nth-child({})".format
ALL_TAGS = "suspects?verdict=any"


def test_a_blind_wrong_keeps_the_photos_move(user, serve, out):
    user.open(serve(out), "suspects?text=00.png")
    user.press("m")
    user.go("blind")
    user.page.evaluate("act(() => goTo(view.entries.findIndex((item) => index.row[item] === 0)))")
    user.press("w")
    assert edits_in(out) == {"a/00.png": [("move", "green", "red")]}


@pytest.mark.filterwarnings("ignore:1 of 2 judgements matched no photo")
def test_identical_files_each_have_their_own_mark(user, mode, page_of, library, command):
    page = page_of(library)
    user.open(page, "tag/tree?text=0.jpg&folder=train")
    user.press("r")
    user.go("tag/tree?folder=val")
    assert user.marks() == [""]
    user.press("w")
    files = [user.save()] if mode == "offline" else []
    assert edits_in(library, *files) == {"val/0.jpg": [("remove", "tree", "")]}

    (library.parent / "photos/val/0.jpg").unlink()
    command("update", library, *(["--judgements", *files] if files else []))
    user.open(page, "marks")
    assert (user.pictures("#tiles"), user.marks()) == (["train/0.jpg"], [RIGHT])
    assert not edits_in(library)


def test_a_selection_lets_go_of_what_another_tab_marks(user, page_of, out):
    page, second = page_of(out), user.other_tab()
    for tab in (user, second):
        tab.open(page, "tag/blue")
    user.press("a")
    second.press("w")
    user.page.bring_to_front()
    user.await_text(f"{TILE(1)} > .mark", WRONG)
    user.press("r")
    assert user.marks()[:3] == [WRONG, RIGHT, RIGHT]


def test_a_refused_selection_no_longer_holds_the_other_tabs_mark(user, serve, out):
    page, second = serve(out), user.other_tab()
    for tab in (user, second):
        tab.open(page, "tag/blue")
    user.page.evaluate("void Object.defineProperty(document, 'hidden', { value: true })")
    user.press("a")
    second.press("w")
    user.press("r")
    assert "Another tab" in user.text("#problem") and user.text("#marked") == "1"
    assert user.selected() == list(range(1, len(user.marks())))


def test_a_second_judges_file_stays_theirs_and_out_of_a_selection(user, serve, out, command):
    user.open(out, "marks")
    user.enter("#judge", "Bo")
    user.go("tag/blue")
    first, second = user.pictures("#tiles")[:2]
    user.press("w", "w")
    saved = user.save()

    user.open(page := serve(out), "tag/blue")
    user.press("r")
    user.load(saved)
    assert user.text("#told") == "Imported 2 marks by Bo."
    user.press("a", "r")
    assert user.marks()[:3] == [RIGHT, WRONG, RIGHT]
    assert edits_in(out) == {second: [("remove", "blue", "")]}
    command("update", out)
    user.open(page, f"marks?text={first}")
    assert user.marks() == [RIGHT] and "Bo: ✗ wrong" in user.text("#evidence")


def test_a_saved_file_brings_back_cleared_marks(user, page_of, out):
    user.open(page_of(out), "tag/blue")
    user.press("w", "r")
    saved = user.save()
    user.go("marks")
    user.press("a", "c")
    assert user.text("#marked") == "0"
    user.load(saved)
    assert sorted(user.marks()) == [RIGHT, WRONG]


def test_two_people_on_one_browser_are_two_judges(user, out, command):
    user.open(out, "marks")
    user.enter("#judge", "Ann")
    user.go("tag/blue")
    user.press("w")
    files = [user.save()]
    user.reply = "Bo"
    user.page.select_option("#judges", label="Another person…")
    user.settle()
    assert user.text("#marked") == "0"
    user.press("Home", "r")
    files.append(user.save())
    assert "tied on 1 of 1" in command("export", out, "--judgements", *files)

    user.open(out, "marks")
    assert user.marks() == [RIGHT]
    user.enter("#judge", "Cy")
    assert user.marks() == []
    user.page.select_option("#judges", label="Ann")
    user.settle()
    assert user.marks() == [WRONG]


def test_a_selection_outlasts_enlarging_and_is_marked_only_in_sight(user, out):
    user.open(out, ALL_TAGS)
    user.press("Space", "ArrowRight", "Space", "e", "Escape")
    for tile in (2, 4):
        user.page.dblclick(TILE(tile))
        user.click("#enlarged button")
        assert user.selected() == [0, 1]
    user.press("n", "w")
    assert user.marks()[:2] == [WRONG, ""] and user.text("#marked") == "1"
    user.press("p", "w")
    assert user.marks()[:3] == [WRONG, WRONG, ""] and user.text("#marked") == "3"


def test_quick_clicks_each_count_but_a_double_click_counts_once(user, out):
    user.open(out, "tag/blue")
    user.page.eval_on_selector(
        "footer .remove",
        """(button) => [0, 90, 250, 500, 750].forEach((timeStamp, before) => button.dispatchEvent(
          Object.defineProperty(new MouseEvent("click", { detail: before + 1 }), "timeStamp", {
            value: timeStamp,
          })))""",
    )
    user.settle()
    assert user.marks()[:5] == [WRONG] * 4 + [""]


def test_keys_pressed_while_the_server_is_suspended_mark_nothing_later(user, serve, out):
    user.open(serve(out), "tag/blue")
    serve.awake.clear()
    for key in "wwr":
        user.page.keyboard.press(key)
    user.page.wait_for_selector("#waiting")
    serve.awake.set()
    user.settle()
    user.press("r")
    assert user.marks()[:3] == [WRONG, RIGHT, ""] and user.page.is_hidden("#waiting")


def test_a_reversed_merge_takes_the_first_back(user, serve, out):
    user.open(serve(out), "merges")
    user.press("r")
    user.go("tag/red")
    user.press("F2")
    user.enter("#new-name", "reds")
    user.go("merges")
    assert user.marks() == [""] and user.text("#marked") == "1"
    edits = edits_in(out)
    assert {edit for own in edits.values() for edit in own} == {("rename", "red", "reds")}
    user.press("u")
    user.go("merges")
    assert user.marks() == ["→ red"] and user.text("#marked") == "1"


def test_a_bulk_message_counts_only_what_changed(user, out):
    user.open(out, ALL_TAGS)
    user.press("Space", "Shift+End", "m")
    moved = user.text("#marked")
    assert 0 < int(moved) < 20 and user.text("#told").startswith(f"{moved} tags marked")
    user.press("Home", "Shift+End", "c")
    assert user.text("#told").startswith(f"{moved} tags cleared")


def test_the_panels_words_lead_to_their_photos(user, serve, out):
    user.open(serve(out), "suspects?text=00.png")
    user.click("#evidence h2 a")
    user.await_text("#word", "green")
    user.go("merges")
    user.click("#evidence h2 a >> nth=0")
    user.await_text("#word", "reds")
    assert len(user.marks()) == 2


def test_a_filter_finds_no_word_inside_another(user, library):
    user.open(library, ALL_TAGS)
    for text, words in [("tree", {"tree"}), ("TRE", {"tree"}), ("str", {"street"}), ("ee", set())]:
        user.enter("#text", text)
        assert set(user.texts(".tile .spelling")) == words


def test_a_stopped_server_and_a_changed_file_are_told_apart(user, serve, out):
    user.open(serve(out), "tag/blue")
    (out.parent / "photos" / user.pictures("#tiles")[0]).write_bytes(b"another picture")
    user.press("e")
    user.await_text("#enlarged figure", "the file has changed since the run")
    serve.stop()
    user.press("ArrowRight")
    user.await_text("#enlarged figure", "tagvote review cannot be reached")
    user.press("w")
    assert "cannot be reached" in user.text("#problem") and user.text("#marked") == "0"
