"""What the page shows, for verdicts that are made up."""

import csv
import hashlib
import io
import shutil
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from reviewer import SLOW_STORAGE

from tagvote.collection.marks import PhotoFinder
from tagvote.collection.photos import Collection
from tagvote.collection.tags import normalize, tag_table
from tagvote.errors import InputError
from tagvote.features.inspection import make_thumbnails
from tagvote.methods.auto.votes import SUPPORTERS
from tagvote.review.page import write_page
from tagvote.review.page_data import PageContent
from tagvote.store.folder import OutputFolder
from tagvote.store.tables import Findings
from tagvote.verdicts.deciding import Decision
from tagvote.verdicts.thresholds import Thresholds

PHOTOS = 60  # more than a data file holds
AWKWARD = [
    "<script>window.ran=1</script>",
    "</script><img src=x onerror='window.ran=1'>",
    "=1+1",
    'say "cheese", it\'s; a|b',
    "🌊 50%/#1",
    "007",
    "__proto__",
    "東京",
]
THRESHOLDS = {"remove": 0.0, "review": 0.5, "basis": "estimated", "judgements": 0, "loss": 0.1}
RUN = {"name": "archive", "feature": "scd", "method": "auto", "seed": 0}


def make_photos(folder):
    paths = [folder / f"p{row:02}.png" for row in range(PHOTOS)]
    for row, path in enumerate(paths):
        Image.new("RGB", (800, 400) if row == 0 else (8, 8), (4 * row, 90, 30)).save(path)
    return pd.DataFrame(
        {
            "image": [path.name for path in paths],
            "archive": "",
            "path": list(map(str, paths)),
            "owner": [f"owner {row}" for row in range(PHOTOS)],
            "credit": [f"Ann <b>{row}</b>, CC BY" for row in range(PHOTOS)],
            "digest": [hashlib.sha256(path.read_bytes()).hexdigest() for path in paths],
        }
    )


@dataclass
class Inputs:
    """Photo i has "Red Fox", scoring (i − 50) / 10, and "2019". Photo 59 has the AWKWARD too."""

    photos: pd.DataFrame
    about: dict
    thresholds: dict
    run: dict
    judged_right: tuple = ()

    def write(self, out):
        rows = [*range(PHOTOS), *range(PHOTOS), *[PHOTOS - 1] * len(AWKWARD)]
        tags = tag_table(rows, ["Red Fox"] * PHOTOS + ["2019"] * PHOTOS + AWKWARD)
        score = np.where(tags["tag"] == "redfox", (tags["row"] - 50) / 10, 7.25)
        cases = [tags["tag"] == "2019", score < 0, score < 0.5]
        verdicts = pd.DataFrame(
            {
                "score": score,
                "p_wrong": np.where(cases[0], np.nan, 1 / (1 + np.exp(score))),
                "proposed": np.where(score == -5, sorted(set(tags["tag"])).index("東京"), -1),
                "judgeable": ~cases[0],
                "votes": 2,
                "expected_votes": 6.54,
                "voters": 20,
                "fit": np.where(cases[0], np.nan, 0.25),
                "votes_count": ~cases[0],
                "answer": np.where(score == -5, -3, np.nan),
                "rival_chance": np.where(score == -5, 0.8, np.nan),
                **dict(zip(SUPPORTERS, [57, 3, -1, -1, -1], strict=True)),
                "verdict": np.select(cases, ["unknown", "remove", "review"], "keep"),
                "reason": np.select(
                    cases, ["not visual", "low score", "borderline score"], "good score"
                ),
            }
        )
        verdicts.loc[list(self.judged_right), ["verdict", "reason"]] = ["keep", "judged right"]
        suggestions = pd.DataFrame(
            {"row": [4, 2], "tag": ["007", "東京"], "score": [0.5, 0.2], "p_right": [0.8, 0.9]}
        )
        pairs = pd.DataFrame(
            [
                (1, 2, 2, "redfox", 60, True, False),
                (2, 1, 4, "redfox", 60, True, False),
                (5, 6, 11, "2019", 9, True, True),
                (7, 8, 14, "redfox", 60, False, False),
            ],
            columns=["row", "neighbor", "pair", "tag", "tag_photos", "different_owners", "copy"],
        ).assign(distance=0.1, near=True)
        if not self.about["owners"]:
            suggestions, pairs = suggestions[:0], pairs[:0]
        facts = {"photos": PHOTOS, "tags": len(tags), "words": 10, "skipped": 0}
        collection = Collection(self.photos, tags, pd.DataFrame(), facts | self.about)
        copies = pd.DataFrame({"group": 1, "row": [58, 59], "kind": "copy"})
        findings = Findings(
            suggestions, pd.DataFrame(columns=["tag", "into", "into_photos"]), pairs, copies
        )
        decision, finder = (
            Decision(verdicts, Thresholds(**self.thresholds)),
            PhotoFinder(self.photos),
        )
        write_page(
            OutputFolder(out),
            PageContent.of(collection, decision, findings, None, finder),
            self.run
            | dict.fromkeys(["moves", "needs_label", "fixed_classes"])
            | {"in_photos": True},
            1,
        )
        return out


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    about = {"side": 8, "owners": PHOTOS, "owner_basis": "creators", "caveat": "", "notes": AWKWARD}
    return Inputs(make_photos(tmp_path_factory.mktemp("photos")), about, THRESHOLDS, RUN)


@pytest.fixture(scope="module")
def site(inputs, tmp_path_factory):
    return inputs.write(tmp_path_factory.mktemp("site") / "a #1 é")


def sample_of(user, out):
    user.open(out, "blind")
    return user.page.evaluate(
        "view.entries.map(subjectOf).map(({ row, word }) => "
        "[index.photos[row].digest, index.words[word].tag])"
    )


def answer_next(user, count, key):
    script = "async ([count, key]) => { while (count--) await (press(key), queue); }"
    user.page.evaluate(script, [count, key])


def renamed(inputs):
    """Each photo takes another's name, so that only content can find it."""
    return replace(inputs, photos=inputs.photos.assign(image=inputs.photos["image"].array[::-1]))


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("?*.*")}


def test_only_missing_thumbnails_are_made(inputs, tmp_path):
    make_thumbnails(inputs.photos[:1], tmp_path, 1)
    (first,) = tmp_path.rglob("*.jpg")
    assert first.stem == inputs.photos["digest"][0]
    assert Image.open(first).size == (400, 200)
    photos = inputs.photos[:3].copy()
    photos.loc[0, "path"] = str(tmp_path / "gone.png")
    make_thumbnails(photos, tmp_path, 2)
    assert len(contents(tmp_path)) == 3
    with pytest.raises(InputError, match=r"p00\.png .*the file is missing"):
        make_thumbnails(photos, tmp_path / "elsewhere", 1)


def test_a_rerun_gives_the_same_bytes_and_leaves_nothing_stale(inputs, site, tmp_path):
    renamed(inputs).write(tmp_path)
    assert contents(tmp_path).keys() != contents(site).keys()
    (tmp_path / ".tagvote/collection-id").unlink()
    assert contents(inputs.write(tmp_path)) == contents(site)


def test_summary(user, inputs, site, tmp_path):
    user.open(site, "")
    assert user.texts(".cards b") == ["13", "5", "50", "60"]
    assert user.text("#unknown").split()[:3] == ["60", "Not", "visual."]
    assert user.text("#basis") == "The threshold is an estimate"
    assert "needs 44 right tags" in user.text("main")
    assert set(AWKWARD) <= set(user.texts("li"))
    calibrated = THRESHOLDS | {"basis": "calibrated", "judgements": 51, "remove": -np.inf}
    user.open(replace(inputs, thresholds=calibrated).write(tmp_path), "")
    assert user.text("#basis") == "The threshold is calibrated"
    assert "rests on 51 right tags" in user.text("main")


def test_suspects_come_worst_first_with_their_evidence(user, site):
    user.open(site, "suspects")
    assert user.pictures("#tiles") == [f"p{row:02}.png" for row in range(55)]
    assert user.page.evaluate("document.images[0].decode().then(() => true)")
    assert user.texts(".votes b") == ["0.25", "1.00", "0.00", "2", "2", "6.5"]
    assert user.pictures(".supporters") == ["p57.png", "p03.png"]
    for told in ("Score -5.00", "says no (95% sure)", "“東京” had a chance of 80%"):
        assert told in user.text("#evidence")
    assert "Ann <b>0</b>, CC BY" in user.text("#evidence")
    user.press("ArrowDown", "ArrowLeft")
    assert user.text("#place") == "5 of 55"
    user.page.select_option("#verdict", "any")
    user.press("n")
    assert user.text("#place") == "61 of 128"
    assert user.texts(".tile .spelling")[:2] == ["2019", "2019"]


def test_keys_and_buttons_mark_clear_and_undo(user, inputs, site):
    user.open(site, "suspects")
    user.press("w", "R", "w", "u", "ArrowRight", "r", "ArrowLeft", "c", "Control+w")
    assert user.marks()[:4] == ["✗ wrong", "✓ right", "", ""]
    user.click("#undo")
    user.click(".chips >> text=2019")
    user.click("footer >> text=Wrong")
    assert user.judgements(inputs.photos) == [
        (0, "redfox", False, False),
        (1, "redfox", True, False),
        (3, "2019", False, False),
        (3, "redfox", True, False),
    ]


def test_marks_follow_their_photos_through_a_rerun_that_renames_them(user, inputs, tmp_path):
    user.open(inputs.write(tmp_path), "suspects")
    user.press("w", "r")
    user.open(renamed(inputs).write(tmp_path), "tag/redfox")
    assert user.pictures("#tiles")[0] == "p59.png"
    assert user.marks()[:3] == ["✗ wrong", "✓ right", ""]
    assert user.text("#place") == "3 of 60"
    expected = [(0, "redfox", False, False), (1, "redfox", True, False)]
    assert user.judgements(renamed(inputs).photos) == expected


def test_the_blind_sample_gives_nothing_away(user, inputs, site):
    digest, tag = sample_of(user, site)[0]
    row = list(inputs.photos["digest"]).index(digest)
    assert tag == "redfox"
    user.open(site, f"tag/redfox?text=p{row:02}")
    user.press("w")
    user.click("nav >> text=Blind sample")
    assert user.pictures("body") == [f"p{row:02}.png"]
    assert user.text("#question h2") == "Does Red Fox fit this photo?"
    for hint in ("score", "keep", "remove", "review", "vote", "✗", f"{(row - 50) / 10:.2f}"):
        assert hint not in user.text("main").lower().replace("tagvote", "")
    user.press("r")
    assert user.judgements(inputs.photos) == [(row, "redfox", True, True)]
    user.press("w")
    answer_next(user, 42, "r")
    user.open(site, "blind")
    assert user.text("#place") == "45 of 68"
    assert user.text("#advice").startswith("44 judged, 43 right. Calibrating needs 44")
    user.press("r")
    assert "enough to calibrate" in user.text("#advice")


def test_the_blind_order_follows_only_seed_content_and_tag(user, inputs, site, tmp_path):
    sample = sample_of(user, site)
    assert len(sample) == PHOTOS + len(AWKWARD)
    assert "2019" not in {tag for _, tag in sample}
    judged = replace(renamed(inputs), judged_right=(0, 1))  # a "Red Fox" and a "2019"
    assert sample_of(user, judged.write(tmp_path)) == sample
    other = sample_of(user, replace(inputs, run=RUN | {"seed": 1}).write(tmp_path))
    assert other != sample
    assert sorted(other) == sorted(sample)


def test_awkward_text_stays_text(user, inputs, tmp_path):
    photos = inputs.photos.copy()
    photos.loc[59, "image"] = '=a "b",\\ <i>é.png'
    out = replace(inputs, photos=photos, run=RUN | {"name": AWKWARD[1]}).write(tmp_path / "out")
    user.open(out, "marks")
    user.enter("#judge", "@Ann")
    for spelling in AWKWARD:
        user.go("tags")
        user.enter("#search", spelling.upper())
        user.page.wait_for_selector("#word")
        user.press("r")
        assert user.text("#word") == user.text(".tile .spelling") == spelling
    assert user.page.evaluate("window.ran") is None
    rows = list(csv.DictReader(io.StringIO(user.save().read_text("utf-8-sig"))))
    assert {row["tag"] for row in rows} == {*AWKWARD, "'=1+1"} - {"=1+1"}
    assert {(row["image"], row["judge"]) for row in rows} == {(f"'{photos['image'][59]}", "'@Ann")}
    assert user.judgements(photos) == sorted((59, normalize(tag), True, False) for tag in AWKWARD)


def test_suggestions_pairs_and_duplicates(user, site):
    user.open(site, "suggestions")
    assert user.texts(".tile .spelling") == ["東京", "007"]
    assert user.pictures("#tiles") == ["p02.png", "p04.png"]
    assert user.texts(".tile .remark") == ["suggested90%", "suggested80%"]
    user.click("nav >> text=Pairs")
    assert user.pictures("#tiles") == ["p05.png", "p06.png", "p01.png", "p02.png"]
    assert user.texts(".tile .spelling") == ["2019", "Red Fox"]
    assert user.texts(".tile .remark") == ["copieson 9 photos", "on 60 photos"]
    user.go("duplicates")
    assert user.pictures("#tiles") == ["p58.png", "p59.png"]
    assert user.texts(".tile .spelling") == ["–", ", ".join(AWKWARD)]
    user.click(".members > div:first-child >> text=007")
    user.press("r")
    assert user.texts(".members > div:first-child .mark").count("+ add") == 1


def test_without_pixels_or_owners(user, inputs, tmp_path):
    photos = inputs.photos.assign(digest="", path="", owner="", credit="")
    about = inputs.about | {"side": 0, "owners": 0, "caveat": "reduced copy: no owners"}
    user.open(replace(inputs, photos=photos, about=about).write(tmp_path / "out"), "summary")
    assert "the owner rule could not be applied" in user.text("main")
    assert "reduced copy: no owners" in user.text("main")
    user.click("nav >> text=Suspect tags")
    assert user.texts(".tile .name")[:2] == ["p00.png", "p01.png"]
    user.press("ArrowRight", "w")
    assert user.judgements(photos) == [(1, "redfox", False, False)]
    user.click("nav >> text=Pairs")
    assert user.page.is_visible("#empty")


@pytest.mark.parametrize(
    "fault",
    [
        "Storage.prototype.setItem = () => { throw new Error('full'); }",
        "Object.defineProperty(window, 'localStorage', { get() { throw new Error('off'); } })",
    ],
    ids=["full", "off"],
)
def test_failing_storage_is_announced_and_saving_still_works(user, inputs, site, fault):
    user = user.other_tab()
    user.page.add_init_script(fault)
    user.open(site, "suspects")
    user.press("w")
    assert user.page.is_visible("#unstored")
    assert user.judgements(inputs.photos) == [(0, "redfox", False, False)]


def test_storage_is_not_used_before_the_browser_can_keep_it(user, site):
    user = user.other_tab()
    user.page.add_init_script(SLOW_STORAGE)
    user.open(site, "suspects")
    user.press("w")
    assert user.page.evaluate("[marks.own.size, 'usedEarly' in window]") == [1, False]


def test_missing_data_is_explained(user, site, tmp_path):
    shutil.copy(site / "index.html", tmp_path)
    user.open(tmp_path, "suspects")
    user.press("w")
    assert "data is missing" in user.text("#problem")
    assert user.page.evaluate("marks.own.size") == 0


def test_with_a_precision_the_likeliest_wrong_comes_first_with_its_class(inputs, user, tmp_path):
    goal = THRESHOLDS | {"loss": None, "precision": 0.8}
    out = replace(inputs, thresholds=goal).write(tmp_path)
    user.open(out, "summary")
    assert user.text("#basis") == "The chances are estimates"
    assert "80% are expected to be wrong" in user.text("#summary-view")
    user.open(out, "suspects")
    shown = user.text("#evidence")
    assert "Chance that it is wrong: >99%." in shown and "Proposed class: 東京" in shown


def test_a_small_collection_is_asked_for_no_more_than_it_has(user, inputs, tmp_path):
    strict = replace(inputs, thresholds=THRESHOLDS | {"loss": 0.05})  # which needs 90 of the 68
    user.open(strict.write(tmp_path), "summary")
    assert "too small to calibrate" in user.text("main") and "90" not in user.text("main")
    user.go("blind")
    assert "too few tags to calibrate" in user.text("#advice")
    assert user.page.evaluate("byId('progress').max") == 68
    user.open(inputs.write(tmp_path), "blind")
    answer_next(user, 24, "w")
    assert "44 to go" in user.text("#advice")
    user.press("w")
    assert "too few tags to calibrate" in user.text("#advice")


def test_the_theme_follows_the_system_and_all_fits_on_a_phone(user, site):
    user.page.set_viewport_size({"width": 360, "height": 640})
    for view in ("summary", "tags", "tag/redfox", "duplicates", "pairs", "blind", "marks"):
        user.open(site, view) if view == "summary" else user.go(view)
        assert user.page.evaluate("document.documentElement.scrollWidth") <= 360, view
    user.go("suspects")
    lines = (
        "(labels) => labels.map((l) => l.offsetHeight / parseFloat(getComputedStyle(l).lineHeight))"
    )
    assert max(user.page.eval_on_selector_all(".remark > span", lines)) < 1.5
    paper = "getComputedStyle(document.body).backgroundColor"
    assert user.page.evaluate(paper) == "rgb(255, 255, 255)"
    user.page.emulate_media(color_scheme="dark")
    assert user.page.evaluate(paper) == "rgb(21, 25, 29)"
    user.page.emulate_media(color_scheme="light")
