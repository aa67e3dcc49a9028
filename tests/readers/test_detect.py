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


def test_a_yolo_set_of_mostly_backgrounds(tmp_path):
    (tmp_path / "classes.txt").write_text("cat\n")
    for number in range(99):
        (tmp_path / f"{number}.txt").touch()
    [*tmp_path.glob("[0-9]*.txt")][-1].write_text("0 0.5 0.5 0.1 0.1\n")
    assert detect_source(tmp_path).reader == "yolo"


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
