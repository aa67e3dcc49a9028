"""The real command, on a folder with an awkward name."""

import csv
import json
import shutil
import signal
import subprocess
import sys
from types import SimpleNamespace
from xml.sax.saxutils import escape

import numpy as np
import pytest
from PIL import Image

from tagvote.store.folder import OutputFolder

COMMAND = [sys.executable, "-c", "from tagvote.cli.main import main; raise SystemExit(main())"]
COLOURS = {"Deep Red": (200, 30, 30), "東京": (30, 200, 30), "=1+1": (30, 30, 200)}
PHOTOS = 150
WRONGLY_TAGGED, UNTAGGED = 1, 3  # a green photo called red, and a red one called nothing


def name(number):
    return f"roll \\{number % 25}/{{{number}}} é😀.png"


def add_photo(root, number):
    tag, colour = list(COLOURS.items())[number % 3]
    pixels = np.random.default_rng(number).normal(colour, 25, (24, 24, 3)).clip(0, 255)
    path = root / name(number)
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels.astype(np.uint8)).save(path)
    tags = {WRONGLY_TAGGED: [tag, "deepred"], UNTAGGED: ["007"]}.get(number, [tag])
    path.with_suffix(".xmp").write_text(
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description>'
        '<subject xmlns="http://purl.org/dc/elements/1.1/"><rdf:Bag>'
        f"{''.join(f'<rdf:li>{escape(tag)}</rdf:li>' for tag in tags)}"
        "</rdf:Bag></subject></rdf:Description></rdf:RDF>"
    )


def run(*words):
    done = subprocess.run([*COMMAND, "run", *words], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def read_tables(out):
    return {
        path.stem: list(csv.DictReader(path.read_text().splitlines())) for path in out.glob("*.csv")
    }


def row(table, number, tag):
    (found,) = [r for r in table if (r["image"], r["tag"]) == (name(number), tag)]
    return found


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """A first run; then, with photos added, one that is killed and one that takes up its work."""
    base = tmp_path_factory.mktemp("cli")
    root = base / "my {photos} 'a\" é 😀\\x"
    out = root / "out {0} 'b\" \\é"
    for number in range(PHOTOS):
        add_photo(root, number)
    shutil.copy(root / name(0), root / "copy.png")
    shutil.copy((root / name(0)).with_suffix(".xmp"), root / "copy.xmp")
    (root / "empty.jpg").touch()
    judgements = base / "marks {1}.csv"
    judgements.write_text(f"image,tag,relevant\n{name(2)},'=1+1,0\n{name(6)},deep red,1\n")

    first = run(root, "--out", out, "--feature", "scd", "--judgements", judgements)
    tables = read_tables(out)

    judgements.unlink()
    for number in (PHOTOS, PHOTOS + 1):
        add_photo(root, number)
    with subprocess.Popen([*COMMAND, "run", root, "--out", out], stderr=subprocess.PIPE) as killed:
        assert any(line.startswith(b"Checking photos") for line in killed.stderr)
        killed.kill()
    second = run(root, "--out", out)
    return SimpleNamespace(root=root, out=out, first=first, tables=tables, second=second)


def test_the_wrong_tag_scores_lowest_and_is_doubted(runs):
    tags = runs.tables["tags"]
    wrong = row(tags, WRONGLY_TAGGED, "deepred")
    assert (wrong["verdict"], wrong["votes"], wrong["supporting_photos"]) == ("review", "0", "")
    assert min((r for r in tags if r["tag"] != "007"), key=lambda r: float(r["score"])) == wrong


def test_tags_keep_their_spelling_and_show_their_evidence(runs):
    tags = runs.tables["tags"]
    assert len(tags) == PHOTOS + 2
    assert {r["tag"] for r in tags} == {"Deep Red", "deepred", "東京", "'=1+1", "007"}
    good = row(tags, 4, "東京")
    assert good["votes"] == good["owners"] == "10"
    assert float(good["expected_votes"]) == pytest.approx(10 / 3, abs=0.3)
    supporters = good["supporting_photos"].split("|")
    assert len(supporters) == 5
    assert set(supporters) < {name(number) for number in range(1, PHOTOS, 3)} - {name(4)}
    assert row(tags, UNTAGGED, "007")["reason"] == "too rare"


def test_only_the_missing_tag_is_suggested(runs):
    suggested = [(r["image"], r["tag"]) for r in runs.tables["suggestions"]]
    assert suggested == [(name(UNTAGGED), "Deep Red")]


def test_a_copy_is_marked_among_the_reliable_tags(runs):
    copies = [r for r in runs.tables["reliable"] if r["copy"] == "True"]
    assert {(r["image"], r["neighbor"]) for r in copies} == {
        ("copy.png", name(0)),
        (name(0), "copy.png"),
    }


def test_the_summary_accounts_for_every_file(runs):
    assert runs.tables["skipped"] == [{"image": "empty.jpg", "reason": "the file is empty"}]
    assert "152 found = 151 used + 1 skipped" in runs.first
    assert "The folder stands in for the owner (26 distinct)" in runs.first
    assert "The chances are corrected by 2 judgements" in runs.first
    assert "Describing photos" in runs.first


def test_a_rerun_after_a_kill_extracts_only_new_photos_with_the_same_feature(runs):
    assert "Feature: SCD." in runs.second
    assert "154 found = 153 used + 1 skipped" in runs.second  # and no thumbnail
    packs = runs.out.glob(".tagvote/cache/vectors-v1/*/*.npz")
    assert sorted(len(np.load(pack)["digests"]) for pack in packs) == [2, PHOTOS]
    assert len(list(runs.out.glob("review/thumbnails/**/*.jpg"))) == 152
    assert (runs.out / "index.html").is_file()


def test_judgements_outlive_their_file(runs):
    assert "Using the last run's judgements" in runs.second
    assert row(read_tables(runs.out)["tags"], 2, "'=1+1")["reason"] == "judged wrong"


def test_search_and_export_read_the_run(runs, tagvote):
    assert tagvote("search", runs.out, "DEEP red").splitlines()[-1].endswith("\tdeepred")
    assert f"1  =1+1: {name(2)}" in tagvote("export", runs.out)


def test_another_output_folder_is_not_taken_for_photos(runs, tagvote, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "tagvote.run.stages.Stages.finish", lambda *_: signal.raise_signal(signal.SIGTERM)
    )
    said = tagvote("run", runs.root, "--out", tmp_path / "other", "--feature", "scd", status=130)
    assert "Found 154 photos" in said
    assert "Stopped. Run the same command" in said


def test_a_second_run_at_once_is_refused(runs, tagvote):
    with OutputFolder(runs.out).claimed():
        assert "Another tagvote run" in tagvote("run", runs.root, "--out", runs.out, status=1)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--feature", "sift"], "There is no feature 'sift'"),
        (["--feature", "embeddings"], "needs --embeddings"),
        (["--feature", "scd", "--method", "best"], "There is no method 'best'"),
        (["--judgements", "absent.csv"], "There is no judgements file absent.csv"),
        (["--column", "tags=Stichworte"], "are for a table"),
    ],
)
def test_a_mistake_is_named_and_leaves_nothing(runs, tagvote, tmp_path, words, message):
    assert message in tagvote("run", runs.root, "--out", tmp_path / "new", *words, status=1)
    assert not (tmp_path / "new").exists()


def test_the_users_files_are_never_overwritten(runs, tagvote, tmp_path):
    (tmp_path / "tags.csv").write_text("mine")
    assert "new or empty folder" in tagvote("run", runs.root, "--out", tmp_path, status=1)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
    ours = runs.out / "tags.csv"
    said = tagvote("run", runs.root, "--tags", ours, "--out", runs.out, status=1)
    assert "would overwrite" in said


def test_a_newer_folder_is_refused(runs, tagvote, tmp_path):
    (tmp_path / ".tagvote").mkdir()
    (tmp_path / ".tagvote/run.json").write_text(json.dumps({"format": 99, "unheard of": 1}))
    assert "newer tagvote" in tagvote("run", runs.root, "--out", tmp_path, status=1)
    assert "newer tagvote" in tagvote("search", tmp_path, "sea", status=1)
