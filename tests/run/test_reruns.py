"""What one run owes to the one before."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import colours
import pandas as pd
import pytest

RUN = ("run", "photos", "--tags", "tags.csv", "--feature", "scd", "--out", "out")
UNCHANGED = "Nothing has changed"


@pytest.fixture(autouse=True)
def collection(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    colours.write_collection(tmp_path, suffix="bmp")


@pytest.fixture
def stopped_at(monkeypatch):
    @contextmanager
    def stopping(function):
        with monkeypatch.context() as patch:
            patch.setattr(f"tagvote.{function}", lambda *_: signal.raise_signal(signal.SIGTERM))
            yield

    return stopping


def judge(name, *rows):
    Path(name).write_text("\n".join(["image,tag,relevant", *rows]))
    return name


def judged():
    tags = pd.read_csv("out/tags.csv")
    tags = tags[tags["reason"].str.startswith("judge")]
    return dict(zip(tags["image"], tags["reason"].str.split().str[1], strict=True))


def rewrite_unnoticeably(path, content):
    before = os.stat(path)  # noqa: PTH116
    assert len(content) == before.st_size
    Path(path).write_bytes(content)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_a_rerun_with_no_change_loads_no_compiler_and_says_the_same(command):
    first = command(*RUN)
    code = (
        "import sys; from tagvote.cli.main import main; main(['update', 'out']); "
        "assert not {'numba', 'snakemake', 'scipy.linalg'} & set(sys.modules)"
    )
    again = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert UNCHANGED in again.stdout and again.stdout.partition("run.\n")[2] in first


@pytest.mark.parametrize("lost", ["tags.csv", "review/thumbnails", "review/data"])
def test_what_was_deleted_from_the_results_is_made_again(command, lost):
    command(*RUN)
    files = {path: path.read_bytes() for path in Path("out").glob("[!.]*/**/*.*")}
    files |= {path: path.read_bytes() for path in Path("out").glob("*.csv")}
    Path("out", lost).rename("elsewhere")
    assert "0 verdicts changed." in command("update", "out")
    assert {path: path.read_bytes() for path in files} == files


def test_update_repeats_every_option(command):
    Path("tags.csv").write_text(
        Path("tags.csv").read_text().replace("tags", "Worte").replace("|", "+")
    )
    options = "--column tags=Worte --tag-separator + --owner none --method rank -k 7 --loss 0.3"
    command(*RUN, *options.split())
    before = Path("out/tags.csv").read_bytes()
    Path("out/tags.csv").unlink()
    os.chdir("photos")
    assert "differ" not in command("update", "../out")
    assert Path("../out/tags.csv").read_bytes() == before


def test_a_forgotten_option_is_named_with_what_it_did(command):
    command(*RUN, "--loss", "0.1", "--method", "knn")
    before = pd.read_csv("out/tags.csv")["verdict"]
    said = command(*RUN)
    after = pd.read_csv("out/tags.csv")["verdict"]
    assert "--method: was knn, is now auto\n  --loss: was 0.1, is now not given\n" in said
    assert "--tags" not in said
    assert (before != after).any() and f"{(before != after).sum()} verdicts changed" in said
    assert f"remove from {(before == 'remove').sum()} to {(after == 'remove').sum()}" in said


def test_update_after_a_stopped_run(command, stopped_at):
    with stopped_at("run.outputs.Outputs.write"):
        command(*RUN, "-k", "7", status=130)
    assert "up to 7 neighbours" in command("update", "out")  # there is no other run to repeat
    with stopped_at("run.outputs.Outputs.write"):
        command(*RUN, status=130)
    said = command("update", "out")
    assert "A run with other options did not end" in said and "up to 7 neighbours" in said


def test_update_names_what_is_missing(command):
    assert "holds no run to repeat" in command("update", "photos", status=1)
    assert not Path("photos/.tagvote").exists()
    command(*RUN)
    Path("photos").rename("moved")
    assert "photos, which is no longer there" in command("update", "out", status=1)


def test_a_stopped_run_keeps_its_photos_and_neighbours(command, stopped_at, decoded, monkeypatch):
    with stopped_at("run.outputs.Outputs.write"):
        command(*RUN, status=130)
    assert len(decoded) == 2 * 60  # the check and the feature
    monkeypatch.delattr("tagvote.run.stages.search")
    command(*RUN)
    assert len(decoded) == 3 * 60  # and the thumbnail


def test_small_shards_and_packs_change_nothing(command, monkeypatch):
    command(*RUN)
    monkeypatch.setattr("tagvote.run.stages._QUERIES_PER_SHARD", 25)
    monkeypatch.setattr("tagvote.features.inspection._PACK", 7)
    monkeypatch.setattr("tagvote.features.extraction._PACK", 20)
    command(*RUN[:-1], "other")
    for name in ("tags.csv", "reliable.csv", "suggestions.csv"):
        assert Path("out", name).read_bytes() == Path("other", name).read_bytes()


def test_moved_photos_are_not_decoded_again(command, decoded):
    command(*RUN)
    decoded.clear()
    shutil.copytree("photos", "copied")
    assert "0 verdicts changed" in command("run", "copied", *RUN[2:])
    assert not decoded


@pytest.mark.parametrize("place", ["photos/1.bmp", "photos/.1.bmp", "photos/../1.bmp"])
def test_a_photo_edited_behind_its_size_and_date_is_noticed(command, decoded, place):
    Path("photos/1.bmp").rename(place)
    name = place.removeprefix("photos/")
    Path("tags.csv").write_text(Path("tags.csv").read_text().replace("\n1.bmp", f"\n{name}"))
    command(*RUN)
    assert UNCHANGED in command("update", "out")
    decoded.clear()
    colours.paint("red.bmp", 99)
    rewrite_unnoticeably(place, Path("red.bmp").read_bytes())
    command("update", "out")
    assert len(decoded) == 3
    assert pd.read_csv("out/tags.csv").set_index("image")["score"][name] < 0.2


def test_tags_edited_behind_their_size_and_date_are_noticed(command):
    command(*RUN)
    edited = Path("tags.csv").read_bytes().replace(b"\n1.bmp,green", b"\n1.bmp,brown")
    rewrite_unnoticeably("tags.csv", edited)
    assert "1 tags are new and 1 are gone" in command("update", "out")


@pytest.mark.parametrize("stage", ["run.stages.Stages.finish", "run.outputs.Outputs.write"])
def test_judgements_outlive_a_stopped_run_and_their_file(command, stopped_at, stage):
    command(*RUN)
    with stopped_at(stage):
        command(*RUN, "--judgements", judge("a.csv", "1.bmp,green,0"), status=130)
    Path("a.csv").unlink()
    command(*RUN)
    assert judged() == {"1.bmp": "wrong"}


@pytest.mark.parametrize("named", [(), ("--judgements", "a.csv")])
def test_a_new_file_with_an_old_name_adds_to_it(command, named):
    command(*RUN, "--judgements", judge("a.csv", "1.bmp,green,0", "2.bmp,blue,0"))
    judge("a.csv", "2.bmp,Blue,1", "3.bmp,red,0")
    assert "lacks 1 of the judgements" in command(*RUN, *named)
    judge("a.csv", "4.bmp,green,1")
    assert "lacks 3 of the judgements" in command(*RUN, *named)
    assert judged() == {"1.bmp": "wrong", "2.bmp": "right", "3.bmp": "wrong", "4.bmp": "right"}
    assert UNCHANGED in command(*RUN, *named)

    assert "are no longer used" in command(*RUN, "--judgements")
    command(*RUN, "--judgements", "a.csv")
    assert judged() == {"4.bmp": "right"}


def test_update_adds_judgements_and_run_replaces_them_aloud(command):
    command(*RUN, "--judgements", judge("a.csv", "1.bmp,green,0"))
    command("update", "out", "--judgements", judge("b.csv", "2.bmp,blue,0"))
    assert judged() == {"1.bmp": "wrong", "2.bmp": "wrong"}
    said = command(*RUN, "--judgements", "b.csv")
    assert "a.csv are no longer used" in said and judged() == {"2.bmp": "wrong"}
    command("update", "out", "--judgements", said.partition("stays at ")[2].splitlines()[0])
    assert judged() == {"1.bmp": "wrong", "2.bmp": "wrong"}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1.bmp,green,maybe", "b.csv, line 2"),
        ("z.jpg,x,1", "no judgement matches"),
        ("", "nothing"),
    ],
)
def test_faulty_judgements_do_not_replace_good_ones(command, row, message):
    command(*RUN, "--judgements", judge("a.csv", "1.bmp,green,0"))
    assert message in command(*RUN, "--judgements", judge("b.csv", row), status=1)
    Path("out/tags.csv").unlink()
    command(*RUN)
    assert judged() == {"1.bmp": "wrong"}


def test_two_judges_under_one_file_name_both_count(command):
    header = "image,tag,relevant,judge\n"
    Path("a.csv").write_text(f"{header}1.bmp,green,0,ann\n2.bmp,blue,0,\n")
    command(*RUN, "--judgements", "a.csv")
    Path("a.csv").write_text(f"{header}1.bmp,green,1,bob\n2.bmp,blue,1,bob\n")
    command("update", "out")
    assert judged() == {"1.bmp": "disagree", "2.bmp": "right"}


def test_a_refused_run_leaves_no_options_or_judgements_behind(command):
    command(*RUN, "--judgements", judge("a.csv", "1.bmp,green,0"))
    other = ("--judgements", judge("b.csv", "2.bmp,blue,0"), "--feature", "bovw")
    assert "keywords" in command(
        "run", "photos", "--tags", "keywords", "--out", "out", *other, status=1
    )
    assert UNCHANGED in command("update", "out")
    assert UNCHANGED in command("run", "photos", "--tags", "tags.csv", "--out", "out")
    assert judged() == {"1.bmp": "wrong"}
