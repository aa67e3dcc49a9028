"""Runs with an encoder that knows words."""

import shutil
from pathlib import Path

import colours
import pandas as pd
import pytest
import toy_encoder

import tagvote
from tagvote.features.registry import ENCODERS

RUN = ("run", "photos", "--tags", "tags.csv", "--feature", "toy", "--model", "net", "--out", "out")


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    """Photo i is red, green or blue by i % 3."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(ENCODERS, "toy", toy_encoder.TOY)
    monkeypatch.setattr(toy_encoder, "described", [])
    monkeypatch.setattr("tagvote.features.meanings.cache_folder", lambda: tmp_path / "user")
    monkeypatch.setattr("tagvote.api.embedding.cache_folder", lambda: tmp_path)
    for folder in ("net", "toy"):
        Path(folder).mkdir()
        for name in toy_encoder.TOY.pretrained.files:
            Path(folder, name).touch()
    return colours.write_collection(tmp_path, 90).drop(columns="owner").set_index("image")


def add(table, more):
    for number, tags in more.items():
        table.loc[f"{number}.png", "tags"] += f"|{tags}"
    table.to_csv("tags.csv")


def outcomes():
    tags = pd.read_csv("out/tags.csv", dtype="str")
    return {(int(r.image[:-4]), r.tag): r.verdict + ": " + r.reason for r in tags.itertuples()}


@pytest.mark.parametrize(
    ("feature", "photos"), [("toy", 1), ("toy", 2), ("toy", 7), ("scd+toy", 7)]
)
def test_a_few_photos_are_enough(table, command, feature, photos):
    add(table[:photos].copy(), {0: "rojo|navy|2019|Nikon"})
    command(*RUN, "--feature", feature)
    found = outcomes()
    assert (
        found[0, "2019"] == "unknown: date" and found[0, "Nikon"] == "unknown: camera or technique"
    )
    tags = pd.read_csv("out/tags.csv").set_index("tag")["score"]
    assert tags["rojo"] > tags["navy"] and not found[0, "navy"].startswith(("keep", "remove"))
    assert found[0, "rojo"] == "keep: fits the word" or photos > 1


def test_words_are_described_once(table, command):
    command(*RUN)
    toy_encoder.described.clear()
    add(table, {3: "Sea_Green"})
    command("update", "out")
    assert toy_encoder.described == ["a photo of sea green."]


def test_words_are_described_once_for_all_folders(command, tmp_path):
    command(*RUN)
    assert toy_encoder.described
    toy_encoder.described.clear()
    command(*RUN, "--out", "other")
    assert Path("other/tags.csv").read_bytes() == Path("out/tags.csv").read_bytes()
    shutil.rmtree(tmp_path / "user")  # as on another machine
    command(*RUN, "--out", "other", "--loss", "0.2")
    assert not toy_encoder.described


def test_words_that_are_left_out_change_only_their_own_scores(table, command, monkeypatch):
    frequent = dict.fromkeys(range(12), "Canon")
    add(table, frequent | {20: "2019|Nikon|beautiful|beautifull|awesome|Paris", 21: "2020|july"})
    command(*RUN)
    described = {text.removeprefix("a photo of ")[:-1] for text in toy_encoder.described}
    assert described >= {"canon", "beautiful", "beautifull", "paris", "july"}
    assert not described & {"2019", "2020", "nikon", "awesome"}
    spared = {path: pd.read_csv(path) for path in Path("out").glob("*.csv")}
    monkeypatch.setattr("tagvote.run.stages.idle_words", lambda *_: None)
    Path("out/tags.csv").unlink()
    command(*RUN)
    for path, before in spared.items():
        after = pd.read_csv(path)
        if path.name == "tags.csv":
            differs = before.pop("score") != after.pop("score")
            assert set(after["tag"][differs]) == {"2019", "2020", "Nikon", "awesome"}
        pd.testing.assert_frame_equal(before, after)


def test_merges_have_their_counts(table, command):
    add(
        table,
        {0: "crimson|reds", 3: "crimson", 1: "GREEN|Wet Sand", 5: "wet sand|x", 6: "wet-sand"},
    )
    said = command(*RUN)
    merges = pd.read_csv("out/merges.csv").set_index("tag")
    assert merges["kind"].to_dict() == {
        "crimson": "synonym",
        "reds": "plural",
        "wet sand": "case",
        "wet-sand": "spacing",
    }
    assert "merges.csv: 4" in said
    assert merges.loc["crimson", ["into", "photos", "into_photos", "both"]].tolist() == [
        "red",
        2,
        33,
        2,
    ]
    assert merges.loc["crimson", ["photo_similarity", "meaning_similarity"]].min() > 0.8


def test_a_wrong_class_gets_the_right_one_proposed(command):
    names = list(colours.COLOURS)
    labels = [names[(n + (n % 4 == 0)) % 3].title() for n in range(90)]
    pd.DataFrame({"image": [f"{n}.png" for n in range(90)], "tags": labels}).to_csv("tags.csv")
    assert "proposes another class for 23" in command(*RUN)
    assert "--precision 0.8, `remove` would hold 23 more" in command(*RUN, "--precision", "0.999")
    proposed = pd.read_csv("out/tags.csv")["proposed"].dropna().to_dict()
    assert proposed == {n: names[n % 3].title() for n in range(0, 90, 4)}


def test_a_text_finds_untagged_photos(table, command):
    table.loc["5.png", "tags"] = ""
    add(table, {})
    command(*RUN)
    lines = command("search", "out", "--text", "Something navy").splitlines()
    assert lines[0] == "image\tscore\ttags" and len(lines) == 91
    assert {line.split("\t")[0] for line in lines[1:31]} == {f"{n}.png" for n in range(2, 90, 3)}
    assert "is empty" in command("search", "out", "--text", " ", status=1)
    command(*RUN[:4], "--feature", "scd", "--out", "out")
    assert "--feature siglip2" in command("search", "out", "--text", "navy", status=1)


def test_the_owners_list_protects_in_later_runs_and_in_export(command):
    command(*RUN, "--loss", "0.2")
    assert outcomes()[0, "green"] == "remove: low score"
    with Path("out/protected.txt").open("a") as file:
        file.write("GRE*\npurpel\n")
    said = command("export", "out", "--apply-verdicts")
    assert "3  blue" in said and "green" not in said
    assert "first 'purpel'" in command("update", "out")
    command(*RUN, "--loss", "0.2")
    found = outcomes()
    assert (found[0, "green"], found[10, "blue"]) == ("unknown: protected", "remove: low score")


def test_a_model_folder_that_does_not_fit_is_refused_at_once(table, command):
    assert "not" in command(*RUN, "--feature", "scd", status=1)
    Path("net/config.json").unlink()
    assert "net has no config.json" in command(*RUN, status=1)
    assert not Path("out").exists()


def test_python_gives_the_commands_verdicts_and_judges_new_words(table, command):
    add(table, {0: "rojo", 1: "navy"})
    command(*RUN)
    vectors = tagvote.embed("photos/" + table.index.to_series(), feature="toy")
    tagvote.TagModel(feature="toy").fit(vectors, table["tags"].str.split("|")).save("model")
    model, written = tagvote.TagModel.load("model"), tagvote.results("out").tags
    checked = model.check()
    pd.testing.assert_frame_equal(checked, written[checked.columns], check_dtype=False, atol=1e-5)
    unseen = model.check(vectors[:2].to_numpy() + 1, [["crimson", "blue"], ["crimson", "Paris"]])
    assert unseen["score"][0] > 0.3 > max(unseen["score"][1:3]) and unseen["reason"][3] == "place"


def test_a_word_on_every_photo_is_judged_by_its_meaning(table, command):
    table.assign(tags="red|2019").to_csv("tags.csv")
    command(*RUN)
    kept = [row for (row, _), outcome in outcomes().items() if outcome.startswith("keep")]
    assert kept == list(range(0, 90, 3))


def test_a_rerun_keeps_the_folder_of_its_network(command):
    command(*RUN)
    assert "Nothing has changed" in command("run", "photos", "--out", "out")
