import os
from functools import partial

import numpy as np
import photo_making
import pytest
from PIL import Image

from tagvote.collection.source import Source
from tagvote.errors import InputError
from tagvote.readers import folder

made = partial(photo_making.xmp, "sidecar's")


def xmp(*keywords, stated=True):
    items = "".join(f"<rdf:li>{keyword}</rdf:li>" for keyword in keywords)
    subject = f"<dc:subject><rdf:Bag>{items}</rdf:Bag></dc:subject>" if stated else ""
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f'<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/">{subject}</rdf:Description>'
        "</rdf:RDF></x:xmpmeta>"
    ).encode()


def photo(path, packet, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (4, 4)).save(path, "JPEG", xmp=packet, **options)


def read(root, **settings):
    return folder.read(Source("folder", str(root), **settings))


@pytest.mark.parametrize(
    ("sidecars", "expected"),
    [
        ({}, ["sea", "sky"]),
        ({"a.xmp": xmp("sea")}, ["sea"]),
        ({"a.XMP": xmp()}, []),
        ({"a.xmp": xmp(stated=False)}, ["sea", "sky"]),
        ({"a.jpg.xmp": xmp("new"), "a.xmp": xmp("old")}, ["new"]),
        ({"a.CR2.xmp": xmp("raw"), "a.jpg.xmp": xmp(stated=False)}, ["sea", "sky", "raw"]),
        ({"a.CR2.xmp": xmp("raw"), "a.jpg.xmp": xmp("new")}, ["new"]),
    ],
)
def test_a_sidecars_keywords_replace_the_embedded_ones(tmp_path, sidecars, expected):
    photo(tmp_path / "a.jpg", xmp("sea", "sky"))
    photo(tmp_path / "b.jpg", xmp("other"))
    for name, packet in sidecars.items():
        (tmp_path / name).write_bytes(packet)
    assert read(tmp_path).tags["spelling"].tolist() == [*expected, "other"]


def test_every_picture_is_used_or_skipped(tmp_path):
    odd = "sub {x}/it's \\ é😀.JPG"
    for name in ["a.jpg", "bad.jpg", odd, "out/thumb.jpg", ".cache/c.jpg", "@eaDir/d.jpg"]:
        photo(tmp_path / name, xmp("x"))
    for name in ["a.CR2", "lone.nef", "clip.MOV", "._a.jpg", "notes.txt", "empty.jpg"]:
        (tmp_path / name).touch()
    (tmp_path / os.fsdecode(b"caf\xe9.jpg")).touch()
    (tmp_path / "bad.xmp").write_text("<x:xmpmeta")
    (tmp_path / "loop").symlink_to(tmp_path)
    (tmp_path / "alias").symlink_to(tmp_path / "sub {x}")
    listing = read(tmp_path, ignore=str(tmp_path / "out"))
    assert listing.photos["image"].tolist() == ["a.jpg", "empty.jpg", "lone.nef", odd]
    assert dict(listing.skipped.to_numpy()) == {
        "._a.jpg": "a macOS resource file, not a photo",
        "bad.jpg": "its sidecar bad.xmp cannot be read as XMP",
        "caf\\xe9.jpg": "its name is not UTF-8 text",
        "clip.MOV": "a video",
    }
    assert folder.survey(Source("folder", str(tmp_path))).photos == 6


@pytest.mark.parametrize(
    ("name", "sidecar", "other", "expected"),
    [
        ("a.jpg", made(photoshop_SidecarForExtension="MOV"), None, "own"),
        ("a.jpg", made(dc_format="video/mp4"), None, "own"),
        ("a.jpg", made(photoshop_SidecarForExtension="PSD"), "a.psd", "own"),
        ("a.jpg", made(photoshop_SidecarForExtension="PSD"), None, "sidecar's"),
        ("a.jpg", made(photoshop_SidecarForExtension="CR2"), "a.CR2", "own sidecar's"),
        ("a.mov.jpg", made(), "a.mov", "own"),
    ],
)
def test_the_sidecar_of_another_file(tmp_path, name, sidecar, other, expected):
    photo(tmp_path / name, xmp("own"))
    (tmp_path / name).with_suffix(".xmp").write_bytes(sidecar)
    (tmp_path / (other or "notes.txt")).touch()
    assert read(tmp_path).tags["spelling"].tolist() == expected.split()


def test_a_linked_folder_out_of_reach_is_named(tmp_path):
    photo(tmp_path / "a.jpg", xmp("x"))
    (tmp_path / "2019").symlink_to(tmp_path / "unplugged")
    listing = read(tmp_path)
    assert listing.skipped["image"].tolist() == ["2019"]
    assert listing.notes[-1].startswith("2019 is left out: it is a link to")


def test_an_old_sidecar_that_hides_keywords_is_reported(tmp_path):
    photo(tmp_path / "a.jpg", xmp("x", "y"))
    (tmp_path / "a.xmp").write_bytes(xmp("x"))
    assert len(read(tmp_path).notes) == 1
    os.utime(tmp_path / "a.xmp", (0, 0))
    assert "hides keywords" in read(tmp_path).notes[1]


def test_vectors_may_leave_out_the_raw_files(tmp_path):
    photo(tmp_path / "a.jpg", xmp("x"))
    (tmp_path / "b.nef").touch()
    for rows in (1, 2):
        np.save(tmp_path / "vectors.npy", np.eye(2)[:rows])
        assert len(read(tmp_path, embeddings=str(tmp_path / "vectors.npy")).photos) == rows


def test_damaged_xmp_is_reported(tmp_path):
    photo(tmp_path / "a.jpg", xmp("x"))
    photo(tmp_path / "b.jpg", xmp("x")[:-9])
    assert "first b.jpg" in read(tmp_path).notes[1]


def test_the_day_stands_in_for_one_photographer(tmp_path):
    for day in range(1, 21):
        exif = Image.Exif()
        exif[0x013B] = "Ann"
        exif[0x8769] = {0x9003: f"2020:03:{day:02} 10:00:00"}
        photo(tmp_path / f"{day:02}.jpg", xmp("x"), exif=exif)
    listing = read(tmp_path)
    assert listing.owner_basis == "the day taken"
    assert listing.photos.loc[0, ["owner", "credit"]].tolist() == ["2020-03-01", "Ann"]


def test_nothing_to_work_on(tmp_path, command):
    with pytest.raises(InputError, match="no photos"):
        read(tmp_path)
    photo(tmp_path / "a.jpg", b"")
    said = command("run", tmp_path, "--feature", "scd", "--out", tmp_path / "out", status=1)
    assert "under Find" in said and "--tags folders" in said


def test_hierarchies_reach_the_listing(tmp_path):
    Image.new("RGB", (8, 8)).save(tmp_path / "a.jpg")
    (tmp_path / "a.xmp").write_text(
        '<RDF xmlns="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><Description>'
        '<l:hierarchicalSubject xmlns:l="http://ns.adobe.com/lightroom/1.0/"><Bag>'
        "<li>Animals|Birds|Robin</li><li>Sky</li></Bag></l:hierarchicalSubject></Description></RDF>"
    )
    assert folder.read(Source("folder", str(tmp_path))).branches == [("Animals", "Birds", "Robin")]
