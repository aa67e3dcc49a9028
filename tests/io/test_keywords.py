import shutil
import subprocess

import pytest
from PIL import Image

from tagvote.io.keywords import embedded_xmp, read_metadata

pytestmark = pytest.mark.skipif(not shutil.which("exiftool"), reason="needs exiftool")


def written(path, *arguments):
    Image.new("RGB", (64, 64)).save(path)
    subprocess.run(["exiftool", "-q", "-q", *arguments, path], check=True)
    return read_metadata(path)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "heic", "gif", "avif", "jp2"])
def test_xmp_in_every_format(tmp_path, suffix):
    keywords = ("007", "東京", "<script>", "Paris, France")
    path = tmp_path / f"a.{suffix}"
    data = written(path, "-xmp:creator=Zoë", *(f"-xmp:subject={word}" for word in keywords))
    assert (data.keywords, data.creator, data.damaged) == (keywords, "Zoë", False)
    assert "東京".encode() in embedded_xmp(path)


@pytest.mark.parametrize("suffix", ["jpg", "tif", "png"])
@pytest.mark.parametrize("declared", [[], ["-iptc:CodedCharacterSet=UTF8"]])
def test_iptc_and_exif(tmp_path, suffix, declared):
    data = written(
        tmp_path / f"a.{suffix}",
        *declared,
        *("-iptc:keywords=café", "-iptc:keywords=sea", "-exif:artist=Zoë"),
        "-exif:DateTimeOriginal=2020:01:02 03:04:05",
    )
    assert (data.keywords, data.creator) == (("café", "sea"), "Zoë")
    assert data.taken == "2020:01:02 03:04:05"


def test_iptc_adds_to_xmp_but_not_its_lossy_copies(tmp_path):
    both = [
        f"-{field}={w}" for field in ("xmp:subject", "iptc:keywords") for w in ("東京", "x" * 70)
    ]
    data = written(tmp_path / "a.jpg", *both, "-iptc:keywords=sea")
    assert data.keywords == ("東京", "x" * 70, "sea")


def test_hierarchies_give_their_last_level(tmp_path):
    data = written(
        tmp_path / "a.jpg",
        *("-xmp:subject=AC/DC", "-xmp:subject=darktable", "-xmp:subject=exported"),
        *("-HierarchicalSubject=Places|Italy|Rome", "-HierarchicalSubject=darktable|exported"),
        *("-TagsList=Animals/cat", "-TagsList=Music/AC/DC"),
    )
    assert data.keywords == ("AC/DC", "Rome", "cat")
