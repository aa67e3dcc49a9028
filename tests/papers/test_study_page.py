"""The pages for players and judges, in a real browser."""

import shutil
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from reviewer import QUIET, SLOW_STORAGE

from tagvote.formats.judgements import read_answers
from tagvote.papers import judges, study

SAMPLE = pd.DataFrame({"row": [0, 1, 2], "image": list("abc"), "tag": ["uluru", "dahlia", "zune"]})


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def open_tab(browser, tmp_path, monkeypatch):
    monkeypatch.setattr(study, "pixels_of", lambda *_: np.zeros((8, 8, 3), np.uint8))
    collection = SimpleNamespace(photos=SAMPLE.assign(credit=""), about={"caveat": ""})
    path, context = tmp_path / "study.html", browser.new_context()
    path.write_text(study.study_page(collection, SAMPLE), encoding="utf-8")

    def open_as(name, first_script=""):
        page = context.new_page()
        page.add_init_script(first_script)
        page.goto(path.as_uri())
        page.fill("#player", name)
        page.keyboard.press("Enter")
        return page

    yield open_as
    context.close()


def answer(page, *typed):
    for tags in typed:
        page.fill("#tags", tags)
        page.keyboard.press("Enter")


def saved(page, path):
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(path)
    return str(path)


def test_two_players_play_to_the_end_and_their_files_are_read(open_tab, tmp_path):
    page = open_tab("one")
    assert "uluru" not in page.content()
    page.fill("#tags", "sky, red rock")
    assert "2 tags" in page.inner_text("#reading")
    assert "“red rock” counts as one tag" in page.inner_text("#reading")
    answer(page, "Uluru", "", 'say "hi"')
    assert page.inner_text("#outcome") == "1 of 3 photos still have no answer"
    page.click("#return")
    page.reload()
    answer(page, "=1+1, sky", 'say "hi"')
    assert "Thank you" in page.inner_text("#outcome")
    files = [saved(page, tmp_path / "one.csv")]
    page.click("#leave")
    page.fill("#player", "two")
    page.click("#start")
    assert page.input_value("#tags") == ""
    answer(page, "ULURU")
    files.append(saved(page, tmp_path / "two.csv"))
    assert study.read_answers(files, SAMPLE).to_numpy().tolist() == [
        [0, 0, "uluru"],
        [0, 1, "=1+1"],
        [0, 1, "sky"],
        [0, 2, 'say"hi"'],
        [1, 0, "uluru"],
    ]


def test_a_double_click_skips_no_photo_and_a_player_can_end_early(open_tab):
    page = open_tab("one")
    answer(page, "rock")
    page.dblclick("#back")
    page.dblclick("#next")
    assert page.inner_text("#place").startswith("Photo 2 of 3")
    page.click("#stop")
    assert page.inner_text("#outcome") == "2 of 3 photos still have no answer"


def test_storage_is_not_used_before_the_browser_can_keep_it(open_tab):
    page = open_tab("one", SLOW_STORAGE)
    answer(page, "rock")
    assert page.evaluate("[current().tags[0], 'usedEarly' in window]") == ["rock", False]


def test_neither_a_second_tab_nor_a_new_name_loses_answers(open_tab, tmp_path):
    first, second = open_tab("Anne"), open_tab("Anne")
    answer(first, "rock", "flower")
    second.wait_for_function("document.getElementById('tags').value === 'rock'")
    answer(second, "rock, sky")
    first.wait_for_function("current().tags[0] === 'rock, sky'")
    first.click("#rename")
    first.fill("#player", "Ann")
    first.click("#start")
    second.wait_for_function("document.getElementById('who').textContent === 'Ann'")
    answer(first, "phone")
    second.wait_for_function("document.getElementById('place').textContent.includes('3 answered')")
    table = pd.read_csv(saved(second, tmp_path / "ann.csv"))
    assert table["tags"].tolist() == ["rock, sky", "flower", "phone"]
    assert set(table["player"]) == {"Ann"}


def test_a_judges_answers_are_kept_and_saved_as_a_judgements_file(browser, tmp_path, monkeypatch):
    monkeypatch.setattr(judges, "pixels_of", lambda *_: np.zeros((8, 8, 3), np.uint8))
    collection = SimpleNamespace(photos=SAMPLE.assign(credit=""), about={"caveat": ""})
    path, page = tmp_path / "judge.html", browser.new_page()
    path.write_text(judges.judging_page(collection, SAMPLE.assign(truth="model_labelled")), "utf-8")
    page.add_init_script(SLOW_STORAGE)
    page.goto(path.as_uri())
    page.check("[name='a uluru'][value='1']")
    page.check("[name='c zune'][value='0']")
    page.wait_for_selector("text=2 of 3 tags are judged.")
    page.reload()
    page.wait_for_selector("text=2 of 3 tags are judged.")
    assert not page.evaluate("'usedEarly' in window")
    rows = read_answers([saved(page, tmp_path / "mine.csv")]).rows
    found = rows[["image", "tag", "relevant", "blind"]].to_numpy().tolist()
    assert found == [["a", "uluru", True, True], ["c", "zune", False, True]]
