import os
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tagvote.collection.source import Outline, Source
from tagvote.errors import InputError
from tagvote.readers import table


def source(tmp_path, text, photos=2, name="t.csv", **settings):
    (tmp_path / name).write_text(text, encoding="utf-8")
    np.save(tmp_path / "e.npy", np.ones((photos, 3)))
    settings = (
        settings if "images" in settings else {"embeddings": str(tmp_path / "e.npy"), **settings}
    )
    return Source("table", str(tmp_path / name), **settings)


def pairs(listing):
    return sorted(listing.tags.itertuples(index=False, name=None))


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ("image,tags\nb,007|New York\na,NA\n", {}),
        ("File Name,Keywords\nb,007; New York;\na,NA\n", {}),
        ('image,tags\nb,"007, New York"\na,NA\n', {}),
        ('image,tags\nb,"007\nNew York"\na,NA\n', {}),
        ('image,tags\nb,"[\'007\' \'New York\']"\na,"[""NA""]"\n', {}),
        ("image,tag\nb,007\na,NA\nb,New York\n", {}),
        ("image,tag\nb,007|New York\na,NA\n", {}),
        ("image,tags\nb,007/New York\na,NA\n", {"tag_separator": "/"}),
        ("x,y\nb,007\na,NA\nb,New York\n", {"columns": {"image": "x", "tag": "Y"}}),
        ('{"id":"b","tags":["007","New York"]}\n{"id":"a","tags":"NA"}', {"name": "t.jsonl"}),
    ],
)
def test_layouts_agree(tmp_path, text, settings):
    listing = table.read(source(tmp_path, text, **settings))
    assert listing.photos["image"].tolist() == ["b", "a"]
    assert pairs(listing) == [("a", "NA"), ("b", "007"), ("b", "New York")]


@pytest.mark.parametrize(
    "text",
    ['image,tags\na,"x|Paris, France"\nb,\n', 'image,tag\na,x\na,"Paris, France"\nb,\n'],
)
def test_a_tag_may_hold_a_comma(tmp_path, text):
    assert pairs(table.read(source(tmp_path, text))) == [("a", "Paris, France"), ("a", "x")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('image,tags\na,x;y\nb,"x,y"\n', "line 3.*tag_separator.*--tag-separator"),
        ("image,tags\na,sea sky\nb,red car\n", "line 2.*one tag or several"),
        ("image,tags\na,x\nb,y\na,z\n", "line 4.*'a' is a duplicate of t.csv, line 2"),
        ("image,tag,owner\na,x,ann\nb,x,\na,y,bob\n", "line 4.*'bob'.*line 2.*'ann'"),
        ("image,label\na,x\nb,x;y\n", "line 3.*one tag or several"),
        ("image,tags\na,x\n,y\n", "line 3 names no image"),
        ("image,tags\na,x\n", "2 rows, but the source lists 1"),
        ("image,tags\na,\nb,\n", "no tags"),
        ("image,tags\n", "no rows"),
        ("image,tags,owner\na,x,ann\nb,y,ANN\n", "single owner, 'ann'.*--owner none"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        table.read(source(tmp_path, text))


def test_a_label_may_hold_a_space(tmp_path):
    listing = table.read(source(tmp_path, "image,label\na,red car\nb,sea lion\n"))
    assert pairs(listing) == [("a", "red car"), ("b", "sea lion")]


def test_files_are_found_under_other_spellings(tmp_path):
    names = ["sub/a.jpg", unicodedata.normalize("NFD", "é.jpg"), "c.JPG", "d.png"]
    (tmp_path / "sub").mkdir()
    for name in [*names, "d.xmp"]:
        (tmp_path / name).touch()
    text = "image,tags\nsub\\a.jpg,x\né.jpg,x\nc.jpg,x\nd,x\ngone.jpg,x\n"
    given = source(tmp_path, text, images=str(tmp_path), owner="none")
    paths = table.read(given).photos["path"].tolist()
    assert paths == [str(tmp_path / name) for name in [*names, "gone.jpg"]]
    with pytest.raises(InputError, match="are one file"):
        table.read(source(tmp_path, text + "d.png,x\n", name="u.csv", images=str(tmp_path)))
    (tmp_path / "d.jpg").touch()
    with pytest.raises(InputError, match="'d' could be"):
        table.read(given)
    (tmp_path / "sub").rename(tmp_path / "other")  # whose a.jpg may be another photo
    with pytest.raises(InputError, match="None of the 5 images"):
        table.read(source(tmp_path, text, images=str(tmp_path / "other")))


def test_the_date_column_stands_in_for_a_single_owner(tmp_path):
    rows = "".join(f"p{i},x,ann,2020-01-{i // 2 + 1:02} 10:{i:02}\n" for i in range(40))
    given = source(tmp_path, "image,tags,owner,Date taken\n" + rows, photos=40)
    listing = table.read(given)
    assert listing.owner_basis == "the day taken"
    assert listing.photos["owner"][:3].tolist() == ["2020-01-01", "2020-01-01", "2020-01-02"]
    assert table.survey(given).has_owners


def test_truth(tmp_path):
    text = "image,tags,q,ok,shows\na,x,Rome,1,Blue Sky|sea\nb,x,Rome,,\n"
    given = source(tmp_path, text, columns={"query": "q", "relevant": "ok", "concepts": "shows"})
    assert table.survey(given) == Outline(2, False, False, ("labelled",), has_queries=True)
    truth = table.read_truth(given)
    assert truth.queries.to_numpy().tolist() == [["a", "Rome", True], ["b", "Rome", False]]
    assert truth.concepts.to_numpy().tolist() == [["labelled", "a", t] for t in ("bluesky", "sea")]


def test_a_parquet_survey_reads_no_rows(tmp_path):
    frame = pd.DataFrame({"image": ["a"], "tags": [["x"]], "owner": ["ann"]})
    given = source(tmp_path, "", photos=500, name="t.parquet")
    frame.to_parquet(given.path)
    assert table.survey(given) == Outline(500, has_pixels=False, has_owners=True)


@pytest.mark.skipif("TAGVOTE_DATA" not in os.environ, reason="needs the real collections")
def test_div400():
    folder = Path(os.environ["TAGVOTE_DATA"], "div400")
    given = Source(
        "table",
        str(folder / "photos.csv"),
        embeddings=str(folder / "embeddings.npy"),
        columns={"query": "landmark", "relevant": "shows_landmark"},
    )
    plain = pd.read_csv(folder / "photos.csv", dtype=str, keep_default_na=False)
    listing, queries = table.read(given), table.read_truth(given).queries
    assert table.survey(given) == Outline(15_395, False, True, has_queries=True)
    assert listing.photos["owner"].nunique() == 3_189
    assert listing.tags["spelling"].tolist() == [
        t for c in plain["tags"] for t in c.split("|") if t
    ]
    assert queries["query"].nunique() == 157
    assert queries["relevant"].tolist() == (plain["shows_landmark"] == "1").tolist()


@pytest.mark.parametrize(
    "cells",
    [
        ('"[0, 2]"', "[2]", "[]"),
        ("[0 2]", "[ 2]", ""),
        ('"(0, 2)"', '"(2,)"', "()"),
        ('"{0, 2}"', "{2}", "set()"),
        ('"[np.int64(0), np.int64(2)]"', "[np.str_('2')]", "[None]"),
        ('"tensor([0, 2])"', '"array([2], dtype=int8)"', "[nan]"),
        ("\"[0, '2']\"", "2", "[]"),
    ],
)
def test_lists_of_numbers(tmp_path, cells):
    text = "image,labels\na,{}\nb,{}\nc,{}\n".format(*cells)
    assert pairs(table.read(source(tmp_path, text, 3))) == [("a", "0"), ("a", "2"), ("b", "2")]


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ('SourceFile,Label,Subject\na,Red,"boat, reed"\nb,,reed\n', {}),
        ('SourceFile,XMP:Label,XMP:Subject\na,Mine,"boat, reed"\nb,,reed\n', {}),
        ('SourceFile,Keywords,Label,Subject\na,,Mine,"boat, reed"\nb,reed,,reed\n', {}),
        ('File,Label,Subject\na,Red,"boat, reed"\nb,To Do,reed\n', {}),
        ("image,label,subject\na,boat,1\na,reed,1\nb,reed,2\n", {}),
        ('SourceFile,Subject\na,"things|boat, plants|reed"\nb,p|reed\n', {"tag_separator": ","}),
        ("ImageID,LabelName,Confidence\na,boat,1\na,cat,0\na,reed,0.7\nb,reed,\nb,x,0e0\n", {}),
        (
            "id,x,seen\na,boat,y\na,reed,y\nb,reed,y\nb,boat,No\n",
            {"columns": {"tag": "x", "present": "seen"}},
        ),
        ("filename, boat, reed, cat\na, 1, 1, 0\nb, 0, 1, 0\n", {}),
        ("Classes\nid,split,boat,reed,is_valid\na,train,TRUE,1.0,True\nb,val,,1.0,False\n", {}),
        ('id,boat,reed\na,1.00E+00,"1,0"\nb,n/a,\uff11\nTotal,1,2\n', {}),
        ("id,boat,reed,night,day\na,1,1,-1,-1\nb,-1,1,-1,-1\n", {}),
        ('{"id":"a","boat":true,"reed":1}\n{"id":"b","reed":1}', {"name": "t.jsonl"}),
    ],
)
def test_tables_of_other_programs(tmp_path, text, settings):
    listing = table.read(source(tmp_path, text, **settings))
    assert pairs(listing) == [("a", "boat"), ("a", "reed"), ("b", "reed")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('SourceFile,Subject\na,"p|reed, lake"\nb,t|boat\n', "line 2.*levels.*--tag-separator"),
        ('image,tags\na,"p|reed, lake"\nb,"t|boat, p|reed"\n', "line 2.*levels.*--tag-separator"),
        ("SourceFile,Keywords,Subject\na,x,\nb,,y\n", "only in 'subject'.*only in 'keywords'"),
        ('image,labels\na,"[0, 1, 0]"\nb,"[1, 1, 0]"\n', "0s and 1s, which name no class"),
        ("image,x,y\n" + "a,1,0\n" * 5 + "b,2,1\n", "line 7: the column 'x' holds '2'"),
        ("image,x,y\na,1,0\nb,#REF!,1\n", "line 3: the column 'x' holds '#REF!'"),
        ("image,x,x\na,1,0\nb,0,1\n", "two columns headed 'x'"),
        ("image,x,y\na,1,0\na,0,1\n", "duplicate"),
        ("image,size\na,3\nb,4\n", "no column 'tags'.*column of 0 and 1"),
    ],
)
def test_what_would_be_misread_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        table.read(source(tmp_path, text))


def test_a_photo_with_only_absent_tags_keeps_its_place(tmp_path):
    listing = table.read(source(tmp_path, "id,label,confidence\na,x,0\nb,x,1\n"))
    assert (listing.photos["image"].tolist(), pairs(listing)) == (["a", "b"], [("b", "x")])
    assert "confidence is 0 (1)" in listing.notes[-1]


def test_a_missing_column_is_looked_for_below_a_title(tmp_path):
    (path := tmp_path / "t.csv").write_text("Meine Fotos;\nDatei;Stichworte\na.jpg;Hund|Meer|Sand")
    with pytest.raises(InputError, match=r"holds 'Datei', 'Stichworte'.*--column image=HEADER"):
        table.read(Source("table", str(path), str(tmp_path)))
