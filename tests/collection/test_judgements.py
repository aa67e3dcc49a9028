import pandas as pd
import pytest

from tagvote.collection.marks import PhotoFinder, majority, marks_on
from tagvote.errors import InputError
from tagvote.formats.judgements import read_answers

PHOTOS = pd.DataFrame({"image": ["a.jpg", "copy.jpg", "s/-b.jpg"], "digest": ["aa", "aa", "bb"]})


def judge(tmp_path, *texts):
    for number, text in enumerate(texts):
        (tmp_path / f"{number}.csv").write_text(text)
    decisions = majority(
        read_answers([tmp_path / f"{n}.csv" for n in range(len(texts))]), PhotoFinder(PHOTOS)
    )
    pairs = decisions.table[["row", "tag", "relevant", "blind", "contested"]]
    return sorted(pairs.to_numpy().tolist()), decisions.notices


def test_a_strict_majority_decides(tmp_path):
    pairs, _ = judge(
        tmp_path,
        "image,tag,relevant\na.jpg,Sky,YES\na.jpg,sea,right\na.jpg,'=1+1,0\na.jpg,dog,\n",
        "image,tag,relevant\na.jpg,sky,0\na.jpg,sky,True\na.jpg,sea,wrong\n",
        "image,tag,relevant\na.jpg,sky,no\n",
    )
    assert pairs == [
        [0, "=1+1", False, True, False],
        [0, "sea", False, True, True],
        [0, "sky", True, True, False],
    ]


def test_a_named_judge_counts_once_across_files(tmp_path):
    header = "image,tag,relevant,judge,sample\n"
    pairs, _ = judge(
        tmp_path,
        header + "a.jpg,x,1,ann,blind\na.jpg,y,1,ann,browsed\n",
        header + "a.jpg,x,0,ann,browsed\n",
    )
    assert pairs == [[0, "x", False, True, False], [0, "y", True, False, False]]


def test_photos_are_found_by_content_before_name(tmp_path):
    pairs, notices = judge(
        tmp_path,
        "image,digest,tag,relevant\ncopy.jpg,aa,exact,1\na.jpg,BB,renamed,1\n"
        "copy.jpg,ff,edited,1\ns\\-b.jpg,,windows,1\ngone.jpg,,lost,1\n",
    )
    assert [p[:2] for p in pairs] == [[1, "edited"], [1, "exact"], [2, "renamed"], [2, "windows"]]
    assert notices[0].startswith("1 of 5 judgements matched no photo")


@pytest.mark.parametrize("picture", ["p", ""])
def test_an_edited_file_keeps_its_mark_from_a_copy_with_its_old_bytes(tmp_path, picture):
    photos = pd.DataFrame(
        {"image": ["copy.jpg", "a.jpg"], "digest": ["old", "new"], "picture": "p"}
    )
    (path := tmp_path / "j.csv").write_text(
        f"format,image,digest,picture,tag,relevant\n2,a.jpg,old,{picture},x,0\n"
    )
    assert majority(read_answers([path]), PhotoFinder(photos)).table["row"].tolist() == [1]


def test_unnamed_files_of_the_first_page_are_one_judges(tmp_path):
    saved = "format,image,tag,judge,relevant,digest,sample\n1,a.jpg,x,,{},aa,browsed\n".format
    assert judge(tmp_path, saved(0), saved(1))[0] == [[0, "x", True, False, False]]


def test_pages_tell_judges_apart_without_names_and_order_answers_by_time(tmp_path):
    def saved(answer, judge_id, day):
        header = "format,image,tag,relevant,judge_id,time\n"
        return f"{header}2,a.jpg,x,{answer},{judge_id},2026-01-0{day}T00:00:00.000Z\n"

    assert judge(tmp_path, saved(1, "j1", 2), saved(0, "j1", 1))[0] == [[0, "x", True, True, False]]
    assert judge(tmp_path, saved(1, "j1", 2), saved(0, "j2", 1))[0] == [[0, "x", False, True, True]]
    assert judge(tmp_path, saved("", "j1", 2), saved(0, "j1", 1))[0] == []


def test_two_browsers_are_two_judges_whatever_their_names(tmp_path):
    saved = "format,image,tag,relevant,judge,judge_id\n2,a.jpg,x,{},Ann,{}\n".format
    assert judge(tmp_path, saved(1, "j1"), saved(0, "j2"))[0] == [[0, "x", False, True, True]]
    assert judge(tmp_path, saved(0, ""), saved(1, "j2"))[0] == [[0, "x", True, True, False]]


def test_columns_of_ones_own_in_version_1_stay_notes(tmp_path):
    pairs, _ = judge(tmp_path, "image,tag,relevant,topic,time\na.jpg,x,1,holiday,noon\n")
    assert pairs == [[0, "x", True, True, False]]


def test_no_files_give_no_judgements():
    assert marks_on(pd.DataFrame(), PHOTOS, read_answers([])).empty


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("image,tag,relevant\nz.jpg,x,1\n", "no judgement matches a photo"),
        ("image,tag,relevant\n", "nothing is judged"),
        ("image,tag,relevant\na.jpg,x,maybe\n", "line 2: relevant is 'maybe'"),
        ("image,tag,relevant,format\na.jpg,x,1,3\n", "upgrade tagvote"),
        ("image,tag,relevant,sample\na.jpg,x,1,some\n", "line 2: sample should be"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        judge(tmp_path, text)


@pytest.mark.parametrize("sums", ["Total,,2,2", "SUM:,,1,", ",,2,2", ",Total,2,2", "Count,2,50%,2"])
def test_a_row_of_sums_is_no_judgement(tmp_path, sums):
    (path := tmp_path / "j.csv").write_text(
        f"image,tag,relevant,format\na,x,1,1\ntotal,y,0,1\n{sums}"
    )
    assert read_answers([path]).rows["image"].tolist() == ["a", "total"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [("a,x,1,1\nIn all,,3,3", "line 3: format should be 1"), ("a,x,1,3", "line 2.*upgrade")],
)
def test_only_a_whole_file_can_be_newer(tmp_path, rows, message):
    (path := tmp_path / "j.csv").write_text(f"image,tag,relevant,format\n{rows}")
    with pytest.raises(InputError, match=message):
        read_answers([path])
