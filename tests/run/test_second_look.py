"""With a toy in the network's place, which sees a colour where it is the strongest."""

from contextlib import nullcontext
from pathlib import Path

import colours
import numpy as np
import pandas as pd
import pytest
import toy_encoder

import tagvote
from tagvote.features.registry import ENCODERS, LOOKER_NETWORK, usual_looks
from tagvote.formats.images import decode

pytest.importorskip("transformers")

RUN = ("run", "photos", "--tags", "tags.csv", "--feature", "scd", "--model", "net", "--out", "out")
MISSED = 31, "red"  # a green photo with a little red, which only a second look sees


@pytest.fixture(autouse=True)
def asked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("net/smolvlm").mkdir(parents=True)
    for name in LOOKER_NETWORK.files:
        Path("net/smolvlm", name).touch()
    table = colours.write_collection(tmp_path, 90).drop(columns="owner")
    table.loc[MISSED[0], "tags"] += "|red"
    table.assign(tags=table["tags"] + "|2020").to_csv("tags.csv", index=False)
    numbers, asked = {Path(f"photos/{n}.png").read_bytes(): n for n in range(90)}, []

    def answer(photo, words):
        if len(asked) == 4 and Path("stop").exists():
            raise KeyboardInterrupt
        asked.extend(questions := [(numbers[photo], word) for word in words])
        plain = list(colours.COLOURS)[decode(photo).mean(axis=(0, 1)).argmax()]
        return np.array([11.0 if q == MISSED or q[1] == plain else -9.0 for q in questions])

    monkeypatch.setattr("tagvote.features.smolvlm.asker", lambda _: nullcontext(answer))
    return asked


def outcomes():
    tags = pd.read_csv("out/tags.csv")
    return tags.set_index([tags["image"].str[:-4].astype(int), "tag"])


def test_answers_settle_doubts_either_way(command, asked):
    command(*RUN, "--second-look", 1)
    assert len(asked) == 1
    before = outcomes().drop(asked)
    assert "second look: 10, on 10 of the photos" in command(*RUN, "--second-look", 50)
    assert len(asked) == len(set(asked)) == 10
    after = outcomes()
    assert after.loc[MISSED, ["verdict", "reason"]].tolist() == ["keep", "seen at a second look"]
    doubted = after.query("verdict in ['review', 'remove']")["verdict"].droplevel("tag")
    assert doubted.index.tolist() == list(range(0, 90, 10))
    assert doubted.index[doubted == "review"].tolist() == [10]  # the first look speaks for it
    changed = before.index[before["p_wrong"].fillna(0) != after["p_wrong"][before.index].fillna(0)]
    assert set(changed) == set(asked[1:])
    given = {"tags": "tags.csv", "feature": "scd", "model": "net", "second_look": 50}
    assert tagvote.check("photos", **given)["reason"].tolist() == after["reason"].tolist()


def test_a_stopped_run_goes_on_where_it_was(command, asked):
    Path("stop").touch()
    command(*RUN, "--second-look", 50, "--cores", 1, status=130)
    Path("stop").unlink()
    command("update", "out")
    assert len(asked) == len(set(asked)) == 10


def test_without_the_network_a_run_says_so_and_looks_for_it_again(command, asked, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("tagvote.errors.has_extra", lambda extra: extra is None)
        assert "No tag got a second look. It needs the extra `deep`" in command(
            *RUN, "--second-look", 5
        )
    assert not asked and "Nothing has changed" not in command("update", "out") and asked
    Path("net/smolvlm/tokenizer.json").unlink()
    assert "No tag got a second look" in command("update", "out")


def test_the_usual_number_takes_as_long_as_describing_does():
    assert usual_looks("siglip2", 1200, 0) == 100 < usual_looks("siglip2", 1200, 500)
    assert usual_looks("scd+bovw", 1200, 500) == 0


def test_the_features_own_network_is_not_taken_for_the_second(command, monkeypatch, tmp_path):
    monkeypatch.setitem(ENCODERS, "toy", toy_encoder.TOY)
    monkeypatch.setattr("tagvote.features.meanings.cache_folder", lambda: tmp_path / "user")
    said = command(*RUN, "--feature", "toy", "--model", "net/smolvlm", "--second-look", 5)
    assert "No tag got a second look" in said
