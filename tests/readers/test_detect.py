import pytest

from tagvote.collection.source import Source
from tagvote.errors import InputError
from tagvote.readers.detection import detect_source


@pytest.mark.parametrize(
    ("names", "reader"),
    [
        (["a.jpg", "tags.csv"], "folder"),
        (["photo_1.json", "photo_1.jpg"], "folder"),
        (["part1/photo_1.json"], "flickr"),
        (["mirflickr25k.zip"], "mirflickr"),
        (["mirflickr/im1.jpg"], "mirflickr"),
    ],
)
def test_folders(tmp_path, names, reader):
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert detect_source(tmp_path, owner="day") == Source(reader, str(tmp_path), owner="day")


def test_tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table, vectors, photos = (tmp_path / name for name in ("t.CSV", "e.npy", "photos"))
    table.touch()
    vectors.touch()
    photos.mkdir()
    assert detect_source("t.CSV") == Source("table", str(table), images=str(tmp_path))
    assert detect_source("t.CSV", None, "e.npy") == Source("table", str(table), None, str(vectors))
    assert detect_source("photos", "t.CSV") == Source("table", str(table), images=str(photos))
    for arguments, message in [
        (["gone"], "no file or folder gone"),
        (["e.npy"], "neither a folder nor a table"),
        (["t.CSV", "t.CSV"], "With --tags"),
    ]:
        with pytest.raises(InputError, match=message):
            detect_source(*arguments)
