import json

import numpy as np
import pytest
from photo_making import jpeg
from PIL import Image

from tagvote.errors import InputError
from tagvote.features.inspection import inspect_photos
from tagvote.formats.images import StoredPhotos, decode
from tagvote.readers import flickr
from tagvote.readers.detection import detect_source


def test_an_export(tmp_path):
    data, files = tmp_path / "account", tmp_path / "data-download-1"
    data.mkdir()
    files.mkdir()
    tags = {11: [{"tag": "New York"}, {"tag": "007"}], 2: ["sea"], 33: [], 44: []}
    for number, given in tags.items():
        record = {"id": str(number), "tags": given, "date_taken": f"2020-01-{number:02} 10:00:00"}
        (data / f"photo_{number}.json").write_text(json.dumps(record))
    (data / "photos_comments_part001.json").write_text("{}")
    with pytest.raises(InputError, match="Unpack all parts"):
        flickr.survey(detect_source(tmp_path))
    for name in ["day-2_11_o.jpg", "2_ab12cd_o.png", "clip_33.mp4", "take-11-again_99_o.jpg"]:
        (files / name).touch()
    source = detect_source(tmp_path, owner="day")
    assert (source.reader, flickr.survey(source).photos) == ("flickr", 2)
    listing = flickr.read(source)
    assert listing.photos["owner"].tolist() == ["2020-01-02", "2020-01-11"]
    assert listing.tags.to_numpy().tolist() == [
        ["data-download-1/2_ab12cd_o.png", "sea"],
        ["data-download-1/day-2_11_o.jpg", "New York"],
        ["data-download-1/day-2_11_o.jpg", "007"],
    ]
    assert dict(listing.skipped.to_numpy()) == {
        "account/photo_44.json": "its photo is not in the export",
        "data-download-1/clip_33.mp4": "a video",
        "data-download-1/take-11-again_99_o.jpg": "no photo_<id>.json of its own",
    }
    (data / "photo_2.json").write_text("{")
    with pytest.raises(InputError, match=r"photo_2\.json is not a whole"):
        flickr.read(source)


def test_a_photo_is_turned_as_flickr_shows_it(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    for number, (rotation, own) in enumerate([(0, b""), (90, b""), ("90", exif), (0, exif)]):
        jpeg(tmp_path / "a.jpg", exif=own).rename(tmp_path / f"a_{number}_o.jpg")
        record = {"tags": ["x"], "rotation": rotation}
        (tmp_path / f"photo_{number}.json").write_text(json.dumps(record))
    photos = flickr.read(detect_source(tmp_path)).photos
    stored, *turned = (decode(StoredPhotos(photos)[row]) for row in range(4))
    assert all(np.array_equal(each, np.rot90(stored, -1)) for each in turned)
    assert inspect_photos(photos)["digest"].nunique() == 4
