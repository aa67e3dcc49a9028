from types import SimpleNamespace

import pandas as pd
import pytest

from tagvote.collection.tags import TagIndex, tag_digest, tag_table
from tagvote.errors import InputError
from tagvote.evaluation.estimates import Bootstrap
from tagvote.papers import study
from tagvote.progress import Listener, listening

SAMPLE = pd.DataFrame(
    {"row": [10, 20, 30], "image": list("abc"), "tag": ["uluru", "dahlia", "zune"]}
)


def played(folder, player, answers, sample=SAMPLE):
    columns = {"format": 1, "study": study.study_id(sample), "player": player, "photo": [1, 2, 3]}
    path = folder / f"{len(list(folder.iterdir()))}.csv"
    pd.DataFrame(columns | {"tags": answers}).to_csv(path, index=False)
    return str(path)


def test_agreement_worked_by_hand(tmp_path):
    first = played(tmp_path, "one", ["rock, Uluru", "flower, flower", "phone, phone"])
    second = played(tmp_path, "two", ["ULURU", "red; Flower", "mp3"])
    tags = study.read_answers([first, second], SAMPLE).assign(source="players", photos=1)
    categories = {"uluru": "locations", "dahlia": "plants"}
    found = study.evaluate_study(SAMPLE, 3, tags, categories, Bootstrap(20, 0))
    units = {(key.truth, key.metric): value.units.tolist() for key, value in found.items()}
    assert units["total", "agreement"] == [1, 1, 0]
    assert units["total", "specific_agreement"] == [1, 0, 0]
    assert units[study.PAPERS_KINDS, "specific_agreement"] == [1, 0]
    assert (units["plants", "agreement"], units["uncategorized", "agreement"]) == ([1], [0])


def test_a_photo_that_one_player_left_unanswered_is_no_disagreement(tmp_path):
    whole, begun = played(tmp_path, "one", list("xyz")), played(tmp_path, "two", ["x", " , ", ""])
    answers = study.read_answers([whole, begun], SAMPLE)
    heard = []
    with listening(type("Hearing", (Listener,), {"notice": staticmethod(heard.append)})()):
        assert study.answered_by_both(SAMPLE, answers)["row"].tolist() == [10]
    assert "first player answered 3 and the second 1. Only the 1" in heard[0]


def test_answers_must_be_of_two_players_and_this_sample(tmp_path):
    mine = played(tmp_path, "one", list("xyz"))
    with pytest.raises(InputError, match="by one player"):
        study.read_answers([mine, played(tmp_path, "One", list("xyz"))], SAMPLE)
    with pytest.raises(InputError, match="another sample"):
        study.read_answers([mine, played(tmp_path, "two", list("xyz"), SAMPLE[::-1])], SAMPLE)
    with pytest.raises(InputError, match="several players"):
        study.read_answers([mine, played(tmp_path, ["two", "two", "six"], list("xyz"))], SAMPLE)


def test_categories_as_people_type_them(tmp_path):
    path = tmp_path / "kinds.csv"
    path.write_text("Tag;Category\nCoit Tower;Location\naudi a3;Makes and Models\nlater;\n")
    assert study.read_categories([str(path)]) == {"coittower": "locations", "audia3": "models"}
    path.write_text(f"tag,category\n{tag_digest('Ibis')},animals\n")
    assert study.read_categories([str(path)], ["heron", "ibis"]) == {"ibis": "animals"}
    path.write_text("tag,category\nbee,insects\n")
    with pytest.raises(InputError, match="line 2: the category 'insects'"):
        study.read_categories([str(path)])


def test_two_photos_count_once_and_under_their_rarest_tag():
    pairs = pd.DataFrame(
        [
            (0, 1, "sky", 90, 0.2),
            (1, 0, "sky", 90, 0.2),
            (1, 0, "ibis", 3, 0.2),
            (0, 1, "ibis", 3, 0.2),
            (1, 0, "heron", 5, 0.2),
            (0, 2, "sky", 90, 0.1),
            (2, 1, "heron", 5, 0.4),
        ],
        columns=["row", "neighbor", "tag", "tag_photos", "distance"],
    )
    pairs = pairs.assign(rare=pairs["tag_photos"] < 10, reliable=True)
    rare = study.rare_pairs(SimpleNamespace(owners=[0, 1, 2]), pairs, {})
    assert rare[["row", "neighbor", "tag"]].to_numpy().tolist() == [[0, 1, "ibis"], [2, 1, "heron"]]


def test_without_owners_photos_that_share_a_third_of_their_tags_are_one_owners():
    tags = TagIndex.from_table(tag_table([0, 0, 1, 1, 2, 2, 2], list("abacade")), 3)
    pairs = pd.DataFrame({"row": 0, "neighbor": [1, 2], "tag": "a", "tag_photos": 3, "distance": 0})
    pairs = pairs.assign(rare=True, reliable=True)
    rare = study.rare_pairs(SimpleNamespace(owners=None, index=tags), pairs, {})
    assert rare["neighbor"].tolist() == [2]  # one tag of four, and not of three
