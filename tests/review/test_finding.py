"""Finding photos in the page and giving them keywords, with an encoder that knows colours."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import toy_encoder
from photo_making import xmp
from PIL import Image
from reviewer import edits_in

from tagvote.cli.main import main
from tagvote.edits.plan import Request, make_plan
from tagvote.features.registry import ENCODERS
from tagvote.formats.metadata.keywords import read_metadata
from tagvote.store.folder import OutputFolder

SHADES = {"red": (200, 30, 30), "green": (30, 200, 30), "blue": (30, 30, 200), "": (30, 170, 170)}
TAGGED = 48  # of 80 photos, whose shades take turns. No word names the last shade


@pytest.fixture(scope="module", autouse=True)
def toy(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(ENCODERS, "toy", toy_encoder.TOY)
        cache = tmp_path_factory.mktemp("user")
        patch.setattr("tagvote.features.meanings.cache_folder", lambda: cache)
        yield


@pytest.fixture(scope="module")
def first_album(toy, tmp_path_factory):
    project = tmp_path_factory.mktemp("album")
    for folder in ("photos", "net"):
        (project / folder).mkdir()
    for name in toy_encoder.TOY.pretrained.files:
        (project / "net" / name).touch()
    for number in range(80):
        word, shade = list(SHADES.items())[number % 4]
        paths = [f"Colours|{word}" if word else "caterpiller", "2019"] * (number < TAGGED)
        packet = {"xmp": xmp(lr_hierarchicalSubject=paths)} if paths else {}
        pixels = np.random.default_rng(number).normal(shade, 25, (16, 16, 3)).clip(0, 255)
        Image.fromarray(pixels.astype(np.uint8)).save(project / f"photos/{number:02}.jpg", **packet)
    words = [project / "photos", "--feature", "toy", "--model", project / "net"]
    assert not main(list(map(str, ["run", *words, "--out", project / "out"])))
    return project


@pytest.fixture
def album(first_album, tmp_path):
    return shutil.copytree(first_album, tmp_path / "album") / "out"


def numbers(user):
    return [int(Path(name).stem) for name in user.pictures("#tiles")]


def shades(found):
    return [list(SHADES)[number % 4] for number in found]


def give(user, keyword):
    user.press("k")
    user.enter("#keyword", keyword)


def test_from_a_sentence_to_a_new_keyword_in_the_files(user, serve, album, command):
    user.open(serve(album), "find")
    user.enter("#describe", "all that is crimson")
    assert shades(found := numbers(user))[:20] == ["red"] * 20
    assert user.text("#fit").startswith("20 photos fit well")
    assert user.pictures(".tile.edge") == [f"{found[20]:02}.jpg"]
    user.press("a", "k")
    user.page.fill("#keyword", "colo")
    user.page.locator("#keywords option").first.wait_for(state="attached")
    assert user.texts("#keywords option")[:2] == ["Colours|", "Colours|red"]
    user.enter("#keyword", "Colours|")
    assert "Type a keyword" in user.text("#problem")
    user.page.evaluate("deafUntil = 0")
    user.enter("#keyword", "Colours | Warm|<b>Fire, red")
    assert user.text("#marked") == str(20 + 8)  # twelve are red already
    user.press("u")
    assert (user.text("#marked"), len(user.selected())) == ("0", 20)
    give(user, "Warm|red")
    assert "12 had “red” already, and got no new parent" in user.text("#told")
    user.press("u")
    give(user, "Colours|Warm|<b>Fire")
    user.press("w")
    assert user.text("#told").startswith("Took “<b>Fire” off this photo")
    user.press("u")
    assert user.texts(".offers .verdict") == ["+ <b>Fire"] * 20

    assert "Colours|Warm|<b>Fire" in command("apply", album, "--yes")
    for number in (0, 76):
        assert ("Colours", "Warm", "<b>Fire") in read_metadata(
            album / f"../photos/{number:02}.jpg"
        ).branches
    assert "<b>Fire" not in read_metadata(album / "../photos/01.jpg").keywords


def test_a_word_is_taught_from_examples_and_each_answer_reorders(user, serve, album, command):
    user.open(serve(album), "untagged?text=79.jpg")
    user.click("text=Find photos like this")
    assert shades(numbers(user))[:19] == [""] * 19 and 79 not in numbers(user)
    user.press(*["Shift+ArrowRight"] * 4)
    examples = numbers(user)[:5]
    give(user, "Pets|Rex")
    user.click("#told a")
    assert shades(before := numbers(user))[:15] == [""] * 15 and not {*before} & {*examples}
    printed = command("search", album, "--missing", "rex", "--top", 3).splitlines()[1:]
    assert [int(line[:2]) for line in printed] == before[:3]

    user.press("r")
    assert numbers(user)[:2] == before[:2] and numbers(user) != before
    user.press("w", "w", "w")
    assert user.marks()[:5] == ["+ add", *["✗ rejected"] * 3, ""]
    chances = [int(text[3:-1].strip("<>")) for text in user.texts(".tile .remark")]
    assert chances[5:] == sorted(chances[5:], reverse=True)
    assert chances[5] < 100 * float(printed[2].split("\t")[1]) - 10
    user.press("u")
    assert user.marks()[:4] == ["+ add", *["✗ rejected"] * 2, ""]
    command("apply", album, "--yes")
    taught = [
        n
        for n in range(80)
        if ("Pets", "Rex") in read_metadata(album / f"../photos/{n:02}.jpg").branches
    ]
    assert taught == sorted([*examples, before[0]])


def test_work_by_word_and_by_photo(user, mode, page_of, album):
    user.open(page_of(album), "missing")
    assert "8 to add · on 12 photos" in user.text("#words .word:has-text('green')")
    user.click("#words >> text=green")
    assert sorted(numbers(user)[:8]) == list(range(49, 80, 4))
    user.press("w")
    rejected = numbers(user)[0]
    user.go("untagged?text=green")
    assert sorted(numbers(user)) == list(range(49, 80, 4))
    user.press("a", "r")
    give(user, "sea")
    edits = edits_in(album, *([user.save()] if mode == "offline" else []))
    added = {int(image[:2]) for image, own in edits.items() if ("add", "", "green") in own}
    assert added == set(range(49, 80, 4)) - {rejected}
    assert sum(("add", "", "sea") in own for own in edits.values()) == 1
    user.go("missing")
    assert "green" not in user.texts("#words .spelling")


def test_a_corrected_word_is_found_under_its_new_name(user, serve, album, command):
    user.open(serve(album), "merges")
    assert user.texts(".tile .spelling") == ["caterpiller → caterpillar"]
    user.press("r")
    user.go("tags")
    user.page.fill("#search", "caterpillar")
    user.settle()
    assert user.texts("#words .spelling") == ["caterpiller"]
    user.go("suspects?verdict=any&text=caterpillar")
    assert sorted(numbers(user)) == list(range(3, TAGGED, 4))
    user.go("find?lacking=caterpillar")
    assert sorted(numbers(user)[:8]) == list(range(51, 80, 4))
    assert len(command("search", album, "Caterpillar").splitlines()) == 1 + 12


def test_where_photos_have_one_class_accepting_another_is_a_move(user, serve, out, command):
    suggested = pd.read_csv(out / "suggestions.csv").set_index("image")
    assert suggested.index.is_unique and suggested["tag"]["a/00.png"] == "red"
    user.open(serve(out), "suggestions?text=00.png")
    user.press("r")
    assert user.marks() == ["→ move here"]
    assert edits_in(out) == {"a/00.png": [("move", "green", "red")]}
    give(user, "pink")
    assert user.marks() == [""] and edits_in(out) == {"a/00.png": [("move", "green", "pink")]}
    give(user, "green")
    assert not edits_in(out)
    user.go("find?describe=red")
    assert "needs a feature that knows words" in user.text("#problem")
    assert "First give it to a few" in command("search", out, "--missing", "sea", status=1)


def test_the_command_finds_by_photo_and_by_word(first_album, command):
    out = first_album / "out"
    for photo in ("02.jpg", first_album / "photos/02.jpg"):
        lines = command("search", out, "--like", photo, "--top", 19).splitlines()
        assert sorted(int(line[:2]) for line in lines[1:]) == list(range(6, 80, 4))
    assert "such as '00.jpg'" in command("search", out, "--like", "nothing.jpg", status=1)
    lines = command("search", out, "--missing", "navy", "--top", 20).splitlines()  # a new word
    assert shades(int(line[:2]) for line in lines[1:]).count("blue") >= 15
    assert len(command("search", out, "--missing", "colours").splitlines()) == 1 + 80 - 36
    assert len(command("search", out, "red", "--top", 2).splitlines()) == 1 + 2


def test_a_parent_is_never_guessed_and_a_pets_name_means_nothing(user, serve, album):
    user.open(serve(album), "untagged?text=79.jpg")
    give(user, "Pets|crimson")
    user.go("find")
    user.enter("#lacking", "Toys|crimson")
    found = numbers(user)
    assert shades(found)[:5] == [""] * 5
    user.press("r")
    user.enter("#lacking", "crimson")
    user.press("r")
    assert "both Pets|crimson and Toys|crimson" in user.text("#problem")
    folder = OutputFolder(album)
    pending = make_plan(folder, folder.results(), Request()).table("pending")
    wanted = {"79.jpg": "Pets|crimson", f"{found[0]:02}.jpg": "Toys|crimson"}
    assert dict(pending[["image", "new"]].to_numpy()) == wanted
