"""New keywords inside each kind of file, with exiftool as the independent witness."""

import io
import json
import random
import shutil
import subprocess
from dataclasses import replace

import pytest
import tifffile
from photo_making import dng, jpeg, noise, xmp
from PIL import Image

from tagvote.formats.images import UnreadablePhoto, decode
from tagvote.formats.metadata import containers, heif
from tagvote.formats.metadata.embedded import read_embedded
from tagvote.formats.metadata.embedding import Embedding
from tagvote.formats.metadata.fields import SUBJECT

needs_exiftool = pytest.mark.skipif(not shutil.which("exiftool"), reason="needs exiftool")
SAVED = {
    **{f"a.{suffix}": {} for suffix in ("jpg", "png", "tif", "webp", "gif", "jp2", "heic", "avif")},
    "lossless.webp": {"lossless": True},
}
LISTS = ("XMP-dc:Subject", "IPTC:Keywords", "IFD0:XPKeywords")
PLACES = ("Offset", "Digest", "MediaData", "Toolkit", "RIFF:", "FileType", "Version", "Notes")


def with_keywords(data, words, xmp_only=False):
    found = read_embedded(io.BytesIO(data))
    change = Embedding(found, found.xmp.changed({SUBJECT.name: words}), found.iptcs, [])
    change = replace(change, windows_keywords=found.windows_keywords)
    if not xmp_only:
        iptcs = [block.with_keywords(words) for block in found.iptcs]
        change = replace(change, iptcs=iptcs, windows_keywords=found.windows_keywords and words)
    return change.written_into(data)


def dump(root):
    words = ["-json", "-a", "-G1", "-n", "-e", "-u", "-all", "-Warning", "--System:all", "."]
    listed = subprocess.run(["exiftool", *words], cwd=root, capture_output=True, check=True).stdout
    return {tags.pop("SourceFile")[2:]: tags for tags in json.loads(listed)}


@needs_exiftool
@pytest.mark.parametrize("tagged", [True, False])
def test_all_but_the_keywords_is_unchanged(tmp_path, tagged):
    for name, options in SAVED.items():
        Image.fromarray(noise(name)).save(tmp_path / name, **options)
    tifffile.imwrite(tmp_path / "motorola.tif", noise("m"), byteorder=">")
    dng(tmp_path / "a.dng")
    if tagged:
        given = [f"-{name}=firstword" for name in ("Subject", "IPTC:Keywords", "XPKeywords")]
        given += ["-XMP:Rating=4", "-EXIF:Artist=Zoë", "-IPTC:City=Kiel", "-IPTCDigest=new"]
        subprocess.run(
            ["exiftool", "-q", "-q", "-overwrite_original", *given, tmp_path], check=True
        )
    tifffile.imwrite(tmp_path / "big.tif", noise("b"), bigtiff=True)
    rng, before = random.Random(0), dump(tmp_path)
    for tags in before.values():  # exiftool doubts its own digest in a TIFF
        tags.pop("ExifTool:Warning", None)
    pixels = {name: decode((tmp_path / name).read_bytes()) for name in before}
    for count in (12, 2):
        words = {
            n: [f"w{rng.randrange(10 ** rng.randint(1, 9))}x{i}" for i in range(count)]
            for n in before
        }
        for name in before:
            (tmp_path / name).write_bytes(
                with_keywords((tmp_path / name).read_bytes(), words[name])
            )
        for name, now in dump(tmp_path).items():
            data = (tmp_path / name).read_bytes()
            assert (decode(data) == pixels[name]).all()
            assert b"firstword" not in data and "firstword".encode("utf-16-le") not in data
            for key in now.keys() | before[name].keys() | {LISTS[0]}:
                if key in LISTS:
                    assert now[key] in (words[name], ";".join(words[name])), (name, key)
                elif not any(place in key for place in PLACES):
                    assert now.get(key) == before[name].get(key), (name, key)
            assert now.get("Photoshop:IPTCDigest") in (None, now.get("File:CurrentIPTCDigest"))


def odd_exif():
    """With bytes outside any tag, as shifted maker notes are, and a missing second directory."""
    (exif := Image.Exif())[0x9C9E] = "cat;dog\0".encode("utf-16-le")
    data = exif.tobytes()
    return data[:28] + b"\x7f\x7f\x7f\x7f" + data[32:] + b"vendor data"


@pytest.mark.parametrize("words", [["dog"], ["cat", "dog", "much longer"]])
def test_exif_keeps_its_bytes(tmp_path, words):
    old = jpeg(tmp_path / "a.jpg", xmp("cat", "dog"), exif=odd_exif()).read_bytes()
    assert odd_exif() in with_keywords(old, words, xmp_only=True)
    new = with_keywords(old, words)
    assert read_embedded(io.BytesIO(new)).windows_keywords == words
    assert new.index(b"vendor data") == old.index(b"vendor data")


def test_extended_xmp_is_kept_made_and_changed(tmp_path):
    depth = xmp(dc_source="x" * 70_000)
    old = jpeg(tmp_path / "a.jpg", xmp("cat", xmpNote_HasExtendedXMP="EXTENSION"), extension=depth)
    data = old.read_bytes()
    tail = data[data.index(b"http://ns.adobe.com/xmp/extension/") :]
    assert (new := with_keywords(data, ["dog"])).endswith(tail) and len(new) == len(data)
    for words in ([f"word {n}" for n in range(4000)], ["few"]):
        data = with_keywords(data, words)
        found = read_embedded(io.BytesIO(data))
        assert SUBJECT.read(found.xmp) == words and b"x" * 70_000 in found.xmp.data


def test_a_preview_behind_the_image_stays_in_its_place(tmp_path):
    preview = jpeg(tmp_path / "b.jpg").read_bytes()
    old = jpeg(tmp_path / "a.jpg", xmp("cat", "dog"), iptc=["cat", "dog"]).read_bytes() + preview
    assert len(with_keywords(old, ["dog"])) == len(old)


@pytest.mark.parametrize(
    ("name", "module", "function"),
    [
        ("a.jpg", containers, "settled"),
        ("a.png", containers, "settled"),
        pytest.param("a.heic", heif, "with_blocks", marks=needs_exiftool),
    ],
)
def test_the_check_sees_harm_to_another_block(tmp_path, monkeypatch, name, module, function):
    Image.fromarray(noise(name)).save(tmp_path / name, exif=odd_exif())
    real = getattr(module, function)
    monkeypatch.setattr(module, function, lambda *given: real(*given).replace(b"vendor", b"VENDOR"))
    with pytest.raises(UnreadablePhoto, match="more than its keywords"):
        with_keywords((tmp_path / name).read_bytes(), ["dog"], xmp_only=True)
