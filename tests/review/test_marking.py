"""From marks in a browser to edits, on a real run."""

import json

import pandas as pd
import pytest
from reviewer import RIGHT, WRONG, edits_in

from tagvote.store.folder import OutputFolder


def reason_of(out, image):
    return pd.read_csv(out / "tags.csv").set_index("image")["reason"][image]


@pytest.mark.parametrize("user", ["chromium", "firefox"], indirect=True)
def test_every_kind_of_mark_becomes_an_edit(user, mode, page_of, out, command, tmp_path):
    user.open(page_of(out), "suspects?text=00.png")
    user.press("m")
    assert user.marks() == ["→ red"]
    user.go("suspects?text=14.png")
    user.press("w")
    user.go("suggestions?text=/8")
    assert sorted(user.pictures("#tiles"))[-3:] == ["a/88.png", "b/87.png", "b/89.png"]
    for image, key in (("87", "r"), ("88", "r"), ("89", "w")):
        user.go(f"suggestions?text={image}.png")
        user.press(key)
    user.go("merges")
    assert user.texts(".tile .spelling") == ["reds → red"]
    user.press("r")
    user.go("tag/red")
    user.press("F2")
    user.enter("#new-name", "Crimson")
    files = [user.save()] if mode == "offline" else []

    edits = edits_in(out, *files)
    assert edits["a/00.png"] == [("move", "green", "Crimson")]
    assert edits["a/14.png"] == [("remove", "red", "")]
    assert edits["b/87.png"] == [("add", "", "Crimson")]
    assert edits["a/88.png"] == [("add", "", "green")]
    assert edits["b/03.png"] == [("rename", "reds", "Crimson")]
    assert edits["b/09.png"] == [("rename", "red", "Crimson")]
    assert not {"b/89.png", "b/01.png"} & edits.keys()
    command("update", out, *(["--judgements", *files] if files else []))
    assert edits_in(out) == edits


def test_marks_belong_to_one_collection(user, page_of, out, namesake, command):
    user.open(page_of(out), "tag/red")
    user.press("w")
    saved = user.save()
    user.open(page_of(namesake), "marks")
    assert user.text("#marked") == "0"
    user.load(saved)
    assert "none of its photos is in this collection" in user.text("#problem")
    assert "no judgement matches" in command("export", namesake, "--judgements", saved, status=1)


def test_an_answer_changed_in_the_saved_file_holds_until_the_next_mark(user, page_of, out, command):
    page = page_of(out)
    user.open(page, "tag/green?text=01.png")
    user.press("w")
    saved = user.save()
    saved.write_text(saved.read_text("utf-8").replace(",0,tag,", ",1,tag,"), "utf-8")
    command("update", out, "--judgements", saved)
    assert reason_of(out, "b/01.png") == "judged right"
    user.open(page, "marks")
    assert user.marks() == [RIGHT]
    user.press("w")
    user.open(page, "marks")
    assert user.marks() == [WRONG]


def test_a_name_is_only_a_label_and_later_saves_correct_earlier_ones(user, out, command):
    user.open(out, "tag/green?text=/0")
    images = user.pictures("#tiles")
    user.press("w", "w", "w")
    files = [user.save()]
    user.go("marks")
    user.press("r")
    files.append(user.save())
    for name in ("An", "Ann"):
        user.enter("#judge", name)
        assert user.marks() == [RIGHT, WRONG, WRONG]
    user.press("c")
    command("update", out, "--judgements", user.save(), *files[::-1])
    reasons = [reason_of(out, image) for image in images[:3]]
    assert (reasons[0], reasons[2]) == ("judged wrong", "judged right")
    assert not reasons[1].startswith("judge")


def test_one_click_marks_one_photo_and_undo_leaves_the_way_back(user, serve, out):
    user.open(serve(out), "tags")
    user.go("tag/red")
    user.page.hover("footer .remove")
    box = user.page.locator("footer .remove").bounding_box()
    user.page.mouse.dblclick(box["x"] + 9, box["y"] + 9)
    user.settle()
    assert user.marks()[:3] == [WRONG, "", ""]
    user.press("Space", "Enter", "Escape")
    assert user.marks()[:3] == [WRONG, "", ""]
    user.go("merges")
    user.press("u")
    assert (user.text("#word"), user.text("#marked")) == ("red", "0")
    for expected in ("Merges", "All tags"):
        user.page.evaluate(
            "new Promise((done) => { onhashchange = () => done(); history.back(); })"
        )
        user.settle()
        assert user.text("nav [aria-current=page]") == expected

    user.page.set_viewport_size({"width": 1200, "height": 400})
    assert user.page.evaluate("byId('evidence').scrollTop = 90, byId('evidence').scrollTop") == 90
    user.press("ArrowRight")
    assert user.page.evaluate("byId('evidence').scrollTop") == 0


def test_two_tabs_keep_each_others_marks(user, page_of, out):
    page, second = page_of(out), user.other_tab()
    for tab in (user, second):
        tab.open(page, "tag/red")
    second.press("ArrowRight", "r")
    user.page.bring_to_front()
    user.press("w")
    user.await_text(".tile:nth-child(2) > .mark", RIGHT)
    second.page.bring_to_front()
    second.await_text(".tile:nth-child(1) > .mark", WRONG)
    second.press("Home", "r")
    user.page.bring_to_front()
    user.await_text(".tile:nth-child(1) > .mark", RIGHT)
    user.press("u")
    assert "another tab has changed" in user.text("#told")
    user.open(page, "marks")
    assert user.marks() == [RIGHT, RIGHT]


def test_selecting_and_marking_in_bulk(user, serve, out):
    user.open(serve(out), "tag/blue")
    tile, width = ".tile:nth-child({})".format, user.page.evaluate("columns()")
    user.click(tile(2))
    user.click(tile(4), modifiers=["Shift"])
    user.click(f"{tile(1)} .tick")
    user.click(tile(3), modifiers=["Control"])
    assert user.selected() == [0, 1, 3]
    user.page.hover(tile(2))
    user.page.mouse.down()
    user.page.hover(tile(width + 3))
    user.page.mouse.up()
    user.settle()
    assert user.selected() == [1, 2, width + 1, width + 2]
    user.press("Escape", "Home", "Space", "ArrowRight", "ArrowRight", "Shift+ArrowRight", "w")
    assert user.marks()[:5] == [WRONG, "", WRONG, WRONG, ""]
    user.press("a", "r")
    assert user.marks().count(RIGHT) == len(user.marks()) - 3 and len(edits_in(out)) == 3
    user.press("u")
    assert user.text("#marked") == "3"
    user.press("u")
    assert user.selected() == [0, 2, 3] and not edits_in(out)


def test_marks_change_chances_as_a_rerun_would(user, serve, out, command):
    def chances():
        user.await_verdicts()
        return user.page.evaluate("[...index.chance.slice(0, SETUP.tags)]")

    user.open(serve(out), "suspects")
    before, removed = chances(), edits_in(out, apply_verdicts=True)
    assert removed
    user.press("r", "r", "r")
    user.go("tag/blue")
    user.click("#protect")
    now, shown = chances(), user.texts(".cards b")
    assert sum(a != b for a, b in zip(before, now, strict=True)) > 20
    live = edits_in(out, apply_verdicts=True)
    assert live != removed
    command("update", out)
    table = pd.read_csv(out / "tags.csv")
    assert now == pytest.approx((table["p_wrong"] * 10_000).fillna(-1).tolist(), abs=0.51)
    verdicts = table["verdict"].tolist()
    assert shown == [str(verdicts.count(v)) for v in ("keep", "review", "remove", "unknown")]
    assert set(table["reason"][table["tag"] == "blue"]) <= {
        "protected",
        "good score",
        "judged right",
    }
    assert edits_in(out, apply_verdicts=True) == live


def test_filters_keys_of_another_alphabet_and_enlarging(user, mode, page_of, out):
    user.open(page_of(out), "tag/red")
    user.page.select_option("#folder", "a")
    user.page.select_option("#verdict", "keep")
    user.press("f")
    user.enter("#text", "/1")
    assert sorted(user.pictures("#tiles")) == ["a/12.png", "a/18.png"]
    user.press("Enter")
    source = "original" if mode == "served" else "thumbnails"
    user.page.wait_for_selector(f"#enlarged img[src*={source}]")
    user.page.dispatch_event("body", "keydown", {"key": "ц", "code": "KeyW"})
    user.settle()
    assert user.pictures("#enlarged") == user.pictures("#tiles")[1:]
    assert user.marks() == [WRONG, ""]


def test_another_judges_answers_are_shown_and_the_owner_overrules_them(user, serve, out, command):
    (file := out.parent / "bo.csv").write_text("image,tag,relevant,judge\nb/01.png,green,0,Bo\n")
    command("update", out, "--judgements", file)
    user.open(serve(out), "marks")
    assert user.marks() == [WRONG] and "Bo: ✗ wrong" in user.text("#evidence")
    assert edits_in(out)
    user.press("r")
    assert not edits_in(out)


def test_importing_a_file_as_a_spreadsheet_saves_it(user, page_of, out):
    file = out.parent / "typed.csv"
    file.write_text(
        'My marks\r\n\r\nImage;TAG;Relevant\r\n"b\\01.png";GREEN;No\r\nx.png;red;1\r\n;;'
    )
    user.open(page_of(out), "marks")
    user.load(file)
    assert user.text("#told") == "Imported 1 mark. Left out 1 whose photos are not here."
    assert (user.pictures("#tiles"), user.marks()) == (["b/01.png"], [WRONG])
    file.write_text("image,tag,relevant\nb/01.png,green,perhaps\n")
    user.load(file)
    assert "in row 2, relevant is “perhaps”" in user.text("#problem")


def test_marks_that_release_0_1_left_in_the_browser_are_offered(user, out, namesake):
    digest = OutputFolder(out).results().photos.set_index("image")["digest"]["b/01.png"]
    key = f'tagvote marks 1 ["photos","Ann"]["{digest}","green"]'
    mark = {"image": "b/01.png", "digest": digest, "spelling": "green", "right": False}
    user.open(namesake, "marks")
    user.page.evaluate("([key, mark]) => localStorage.setItem(key, mark)", [key, json.dumps(mark)])
    user.open(namesake, "marks")
    assert not user.text("#released")
    user.open(out, "marks")
    user.click("#released button")
    assert user.marks() == [WRONG] and not user.text("#released")
    assert "b/01.png,green,Ann,0," in user.save().read_text("utf-8")


def test_marks_that_the_last_release_left_in_the_browser_stay_that_judges(user, out):
    photo = OutputFolder(out).results().photos.set_index("image").loc["b/01.png"]
    identity, collection = (
        ["b/01.png", *photo[["digest", "picture"]]],
        OutputFolder(out).collection_id(""),
    )
    stored = {
        "tagvote judge": "Ann",
        f"tagvote judge of {collection}": "j123",
        f"tagvote marks 2 {collection} []": [
            "tag",
            *identity,
            "green",
            "0",
            "",
            "browsed",
            "2026-01-01T00:00:00.000Z",
        ],
    }
    user.open(out, "marks")
    user.page.evaluate(
        "(all) => { localStorage.clear(); all.forEach((entry) => storage.write(...entry)); }",
        list(map(list, stored.items())),
    )
    user.open(out, "marks")
    saved = user.save().read_text("utf-8")
    assert "b/01.png,green,Ann,0," in saved and ",j123," in saved


def test_a_mark_that_cannot_be_kept_is_not_shown(user, serve, out):
    user.open(serve(out), "tag/red")
    user.await_verdicts()
    (out / ".tagvote/marks.sqlite").write_bytes(b"damaged" * 100)
    user.press("w")
    assert "cannot be used" in user.text("#problem")
    assert user.marks()[0] == "" and user.text("#place").startswith("1 of")


def test_keys_reach_only_what_is_in_sight(user, serve, out):
    user.open(serve(out), "suspects?verdict=any")
    user.press("ArrowRight", "ArrowRight")
    shown = user.pictures("#evidence > div > .picture")
    user.press("w")
    user.go("tags")
    user.press(*"sugar")
    assert user.page.input_value("#search") == "sugar" and user.text("#marked") == "1"
    user.go("merges")
    user.await_verdicts()
    user.press("u")
    assert user.pictures("#evidence > div > .picture") == shown
    user.press("f", "Tab", "r", "Tab", "Escape")
    assert user.text("#marked") == "0"

    user.go("suspects?verdict=any")
    user.click(".tile:last-child .tick")
    user.press("w", "a", "r")
    assert user.text("#place") == "61 of 87" and len(edits_in(out)) == 1
    user.press("p", "a", "w")
    assert user.text("#marked") == "60" and len(edits_in(out)) == 1


def test_keys_typed_ahead_of_a_refusal_are_dropped(user, serve, out):
    user.open(serve(out), "tag/red")
    user.page.evaluate("""() => {
      Object.defineProperty(document, "hidden", { value: true });
      const body = JSON.stringify([marks.draft(view.chosen, { relevant: "1" })]);
      return fetch("marks", { method: "POST", body }).then(() => { press("w"); press("w"); });
    }""")
    user.settle()
    assert "Another tab" in user.text("#problem") and user.marks()[:2] == [RIGHT, ""]


def test_an_import_replaces_no_later_mark_and_makes_nobody_the_owner(user, serve, out, command):
    user.open(serve(out), "tag/red")
    user.press("w", "w")
    saved = user.save()
    user.press("Home", "r")
    user.load(saved)
    assert "Left out 1 that you have changed since" in user.text("#told")
    owners = edits_in(out)
    user.reply = ""
    user.open(out, "marks")
    user.load(saved)
    user.press("a", "r")
    command("update", out, "--judgements", user.save())
    assert edits_in(out) == owners and len(owners) == 1


def test_rejecting_a_merge_keeps_the_words_own_new_name(user, serve, out):
    user.open(serve(out), "tag/reds")
    user.press("F2")
    user.enter("#new-name", "scarlet")
    user.go("merges")
    user.press("w")
    assert edits_in(out)["b/03.png"] == [("rename", "reds", "scarlet")]
