import shutil
import subprocess

import pytest
from photo_making import dng, jpeg, xmp
from PIL import ExifTags, Image

from tagvote.formats.metadata.keywords import Doubt, read_metadata
from tagvote.formats.metadata.xmp import Packet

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
    assert (data.keywords, data.creator, data.doubts) == (keywords, "Zoë", set())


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


@pytest.mark.parametrize(
    ("stated", "iptc", "in_step", "expected"),
    [
        (["boat", "reed"], ["boat", "stale"], None, ["boat", "reed"]),
        (["boat", "reed"], ["boat,reed"], True, ["boat", "reed"]),
        (["boat", "reed"], ["boat", "newer"], False, ["boat", "newer"]),
        (["東京", "x" * 70], ["??", "x" * 64, "sea"], False, ["東京", "x" * 70, "sea"]),
        (["boat"], [], False, ["boat"]),
        ([], ["boat; reed; pier"], None, ["boat", "reed", "pier"]),
        ([], ["boat,reed"], True, ["boat", "reed"]),
        ([], ["Paris, France"], None, ["Paris, France"]),
        ([], ["10,000 maniacs"], None, ["10,000 maniacs"]),
        ([], [], None, ["Windows", "東京"]),
    ],
)
def test_which_list_wins(tmp_path, stated, iptc, in_step, expected):
    exif = Image.Exif()
    exif[ExifTags.Base.XPKeywords] = "Windows; 東京\0".encode("utf-16-le")
    path = jpeg(tmp_path / "a.jpg", xmp(*stated), iptc, in_step, b"A caption", exif=exif)
    assert list(read_metadata(path).keywords) == expected


@pytest.mark.parametrize(
    ("iptc", "in_step", "noted"),
    [
        (["boat", "pier"], None, True),
        (["boat; pier"], True, True),
        (["boat", "pier"], False, False),  # the newer list, so it is read
        (["Boat", "??", "x" * 64], None, False),
        (["boat,reed"], None, False),
        (["Things|boat"], None, False),
    ],
)
def test_iptc_keywords_that_are_passed_over_are_noted(tmp_path, iptc, in_step, noted):
    path = jpeg(tmp_path / "a.jpg", xmp("boat", "reed", "東京", "x" * 70), iptc, in_step)
    assert read_metadata(path).doubts == ({Doubt.STALE} if noted else set())
    (sidecar := tmp_path / "a.xmp").write_bytes(xmp("boat"))
    assert not read_metadata(path, {sidecar: Packet(xmp("boat"))}).doubts


@pytest.mark.parametrize(("windows", "noted"), [("boat;pier", True), ("Boat;", False)])
def test_windows_keywords_that_are_passed_over_are_noted(tmp_path, windows, noted):
    exif = Image.Exif()
    exif[ExifTags.Base.XPKeywords] = windows.encode("utf-16-le")
    path = jpeg(tmp_path / "a.jpg", xmp("boat"), exif=exif)
    assert (Doubt.STALE in read_metadata(path).doubts) == noted


def test_a_raw_files_own_keywords(tmp_path):
    assert read_metadata(dng(tmp_path / "a.dng", xmp("sea"))).keywords == ("sea",)
    (tmp_path / "a.cr3").write_bytes(b"\0\0\0\x18ftypcrx 2021:02:03 04:05:06\0" + xmp("sky"))
    found = read_metadata(tmp_path / "a.cr3")
    assert (found.keywords, found.taken) == (("sky",), "2021:02:03 04:05:06")


def test_hierarchies_give_their_last_level(tmp_path):
    data = written(
        tmp_path / "a.jpg",
        *("-xmp:subject=AC/DC", "-xmp:subject=darktable", "-xmp:subject=exported"),
        *("-HierarchicalSubject=Places|Italy|Rome", "-HierarchicalSubject=darktable|exported"),
        *("-TagsList=Animals/cat", "-TagsList=Music/AC/DC"),
    )
    assert data.keywords == ("AC/DC", "Rome", "cat")


@pytest.mark.parametrize(
    ("packet", "copies", "expected"),
    [
        (xmp(lr_hierarchicalSubject=["things|boat,plants|reed,plants"]), [], "boat/reed/plants"),
        (xmp("boat;reed"), ["boat", "reed"], "boat/reed"),
        (xmp("boat; reed", "pier"), [], "boat/reed/pier"),
        (xmp("boat, reed, pier, lake"), [], "boat/reed/pier/lake"),
        (xmp("boat, reed"), ["boat", "reed"], "boat/reed"),
        (xmp("boat\nreed\tpier"), [], "boat/reed/pier"),
        (xmp("船、葦"), [], "船/葦"),
        (xmp("Paris, France"), [], "Paris, France"),
        (xmp("10,000 feet"), [], "10,000 feet"),
        (xmp("Crosby, Stills, Nash", "band"), [], "Crosby, Stills, Nash/band"),
        (xmp("A, B, C", lr_hierarchicalSubject=["Bands|A, B, C"]), [], "A, B, C"),
    ],
)
def test_several_keywords_in_one_xmp_entry(tmp_path, packet, copies, expected):
    found = read_metadata(jpeg(tmp_path / "a.jpg", packet, copies))
    assert "/".join(found.keywords) == expected
    assert (Doubt.JOINED in found.doubts) == (expected.count("/") > 0 and "band" not in expected)
