import io
from pathlib import Path

import colours
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import tagvote


@pytest.fixture
def paths(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return "photos/" + colours.write_collection(tmp_path)["image"]


def test_paths_bytes_and_images_give_the_same_vectors(paths):
    expected = tagvote.embed(list(paths), feature="scd")
    assert expected.shape == (60, 256) and expected.dtype == np.float32
    for form in (Path, Image.open, lambda path: Path(path).read_bytes()):
        assert np.array_equal(tagvote.embed(map(form, paths), feature="SCD"), expected)


@pytest.mark.filterwarnings("ignore:The feature bovw adapts")
def test_an_image_is_turned_upright_as_its_file_is():
    image, exif = Image.linear_gradient("L").resize((32, 48)), Image.Exif()
    exif[0x0112] = 6
    image.save(file := io.BytesIO(), "PNG", exif=exif)
    as_bytes, opened, unturned = tagvote.embed(
        [file.getvalue(), Image.open(file), image], feature="bovw"
    )
    assert np.array_equal(as_bytes, opened) and not np.array_equal(opened, unturned)


@pytest.mark.parametrize(
    ("photos", "feature", "message"),
    [
        ("photos/0.png", "scd", "must be a list of photos"),
        ([], "scd", "is empty"),
        (["photos/0.png", 7], "scd", r"photos\[1\] must be a path"),
        (["photos/0.png", "gone.jpg"], "bovw", r"gone.jpg cannot be read \(the file is missing"),
        (["photos/0.png", b"text"], "scd", r"photos\[1\] cannot be read \(not an image"),
        (["photos/0.png"], "embeddings", "no feature 'embeddings'"),
    ],
)
def test_embed_names_a_mistake(paths, photos, feature, message):
    with pytest.raises(ValueError, match=message):
        tagvote.embed(photos, feature=feature)


def test_check_without_a_folder_leaves_nothing(paths):
    rows = tagvote.check("photos", tags="tags.csv", feature="scd")
    assert sorted(path.name for path in Path().iterdir()) == ["photos", "tags.csv"]
    assert rows.query("verdict != 'keep'")["image"].tolist() == [
        f"{n}.png" for n in range(0, 60, 10)
    ]


def test_check_with_a_folder_is_a_run(paths, command, capsys):
    rows = tagvote.check("photos", tags="tags.csv", feature="scd", out="out", k=7)
    assert capsys.readouterr() == ("", "")
    written = pd.read_csv("out/tags.csv", keep_default_na=False)
    pd.testing.assert_frame_equal(rows, written, check_dtype=False, rtol=1e-5)
    assert "Nothing has changed" in command("update", "out")
    with pytest.warns(UserWarning, match="-k: was 7, is now not given") as caught:
        tagvote.check("photos", tags="tags.csv", out="out")
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tags": [["red"]]}, "tags must be a path"),
        ({"tags": "gone.csv"}, "no file or folder gone.csv"),
        ({"k": 0}, "k must be"),
        ({"owner": ["ann"]}, "owner must be a string"),
        ({"column": "tags=Worte"}, "column must map roles"),
    ],
)
def test_check_names_a_mistake(paths, options, message):
    with pytest.raises(ValueError, match=message):
        tagvote.check("photos", **options)


def test_a_series_of_photos_keeps_its_index(paths):
    photos = paths.set_axis(paths)
    tags = pd.Series(list(colours.COLOURS) * 20, photos.index)
    vectors = tagvote.embed(photos, feature="scd")
    in_order, shuffled = (
        tagvote.TagModel().fit(vectors, given).check() for given in (tags, tags.sort_index())
    )
    assert shuffled.equals(in_order) and set(in_order["verdict"]) == {"keep"}
