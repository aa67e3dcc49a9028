import io
import zipfile

import numpy as np
import pytest
from PIL import Image

from tagvote.collection.listing import Truth, assemble
from tagvote.collection.source import Outline, Source
from tagvote.collection.tags import tag_digest
from tagvote.collection.truth import join_truth
from tagvote.errors import InputError
from tagvote.features.inspection import inspect_photos
from tagvote.formats.judgements import read_answers
from tagvote.readers import mirflickr, reduced_copy


@pytest.fixture
def folder(tmp_path):
    """The official layout, with 22 photos of which the second is broken."""
    with zipfile.ZipFile(tmp_path / mirflickr.PHOTO_ARCHIVE, "w") as archive:
        for n in range(22, 0, -1):
            picture = io.BytesIO()
            Image.new("RGB", (40, 30), (10 * n, 0, 0)).save(picture, "PNG" if n == 3 else "JPEG")
            archive.writestr(f"mirflickr/im{n}.jpg", picture.getvalue()[: 200 if n == 2 else None])
            archive.writestr(f"mirflickr/meta/tags/tags{n}.txt", "sky\r\n東京\r\nsky\r\n" * (n < 5))
            archive.writestr(f"mirflickr/meta/tags_raw/tags{n}.txt", "Not These\r\n")
            licence = f"Owner username : a: b\r\nOWNER ID : {n % 2}@N0\r\nLicense : CC BY\r\n"
            archive.writestr(f"mirflickr/meta/license/license{n}.txt", licence)
    with zipfile.ZipFile(tmp_path / mirflickr.ANNOTATION_ARCHIVE, "w") as archive:
        for name, text in {"sky": "4\n1\n2\n9\n", "sky_r1": "4\r\n", "README": "Words"}.items():
            archive.writestr(f"inside/{name}.txt", text)
    return tmp_path


@pytest.mark.parametrize("unpacked", [False, True])
def test_zipped_and_unpacked_read_alike(folder, unpacked):
    for path in list(folder.glob("*.zip")) if unpacked else ():
        zipfile.ZipFile(path).extractall(folder)
        path.unlink()
    source = Source("mirflickr", str(folder))
    assert mirflickr.survey(source) == Outline(22, True, True, ("potential", "salient"))
    listing = mirflickr.read(source)
    collection = assemble(listing, inspect_photos(listing.photos), mirflickr.caveat)
    assert collection.photos.loc[0, ["image", "owner", "credit"]].tolist() == [
        "im1",
        "1@N0",
        "a: b, CC BY",
    ]
    assert collection.skipped["image"].tolist() == ["im2"] and collection.skipped["reason"].all()
    assert collection.tags["tag"].tolist() == ["sky", "東京"] * 3
    assert collection.about["caveat"] == "reduced copy: 21 photos, 40 px, 6 tags, 2 owners"
    judged = join_truth(collection, mirflickr.read_truth(source), None).judged
    assert collection.images(judged["row"]).tolist() == ["im1", "im3", "im4"] * 2
    assert np.array_equal(judged["relevant"], [1, 0, 1, 0, 0, 1])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda photos, truth: photos.unlink(), "has no mirflickr25k.zip"),
        (lambda photos, truth: truth.unlink(), "has no mirflickr25k_annotations_v080.zip"),
        (lambda photos, truth: photos.write_bytes(photos.read_bytes()[:5000]), "is truncated"),
        (lambda photos, truth: photos.write_bytes(truth.read_bytes()), "is the wrong archive"),
    ],
)
def test_a_bad_archive_is_named(folder, damage, message):
    damage(folder / mirflickr.PHOTO_ARCHIVE, folder / mirflickr.ANNOTATION_ARCHIVE)
    with pytest.raises(InputError, match=message):
        mirflickr.survey(Source("mirflickr", str(folder)))


def test_only_blind_judgements_are_a_truth(folder):
    listing = mirflickr.read(Source("mirflickr", str(folder)))
    collection = assemble(listing, inspect_photos(listing.photos), mirflickr.caveat)
    path = folder / "marks.csv"
    path.write_text("image,tag,relevant,sample\nim1,sky,1,blind\nim3,sky,0,browsed\n")
    truth = join_truth(collection, Truth(), read_answers([path]))
    assert (truth.judged["pair"].tolist(), truth.marks["pair"].tolist()) == ([0], [0, 2])


def test_the_shipped_answers_find_their_tags_by_digest(folder, monkeypatch):
    answers = [(1, "SKY", "110"), (3, "東京", "010"), (4, "absent", "111")]
    lines = ["photo,tag_digest,answers", *(f"{n},{tag_digest(t)},{a}" for n, t, a in answers)]
    (folder / "answers.csv").write_text("\n".join(lines))
    monkeypatch.setattr(mirflickr, "_JUDGEMENTS", folder / "answers.csv")
    source = Source("mirflickr", str(folder))
    assert mirflickr.survey(source).model_labelled
    collection = assemble(mirflickr.read(source), None, mirflickr.caveat)
    judged = join_truth(collection, mirflickr.read_truth(source), None).judged
    found = judged.query("truth == 'model_labelled'")[["row", "tag", "relevant"]]
    assert found.to_numpy().tolist() == [[0, "sky", True], [2, "東京", False]]


def test_the_reduced_copy_has_squares_common_words_the_truth_and_no_owners(folder, monkeypatch):
    monkeypatch.setattr(reduced_copy, "FEWEST_PHOTOS", 4)
    with zipfile.ZipFile(folder / mirflickr.PHOTO_ARCHIVE, "a") as archive:
        archive.writestr("z/meta/tags/tags5.txt", "rare\n" * 4)
    whole, copy = (Source("mirflickr", str(at)) for at in (folder, folder / "copy"))
    listing, truth = mirflickr.read(whole), mirflickr.read_truth(whole)
    assert "rare" in {*listing.tags["spelling"]}
    reduced_copy.write_reduced_copy(listing, truth, folder / "copy")
    listing = mirflickr.read(copy)
    collection = assemble(listing, inspect_photos(listing.photos), mirflickr.caveat)
    assert collection.about["caveat"] == "reduced copy: 21 photos, 128 px, 6 tags, no owners"
    assert mirflickr.read_truth(copy).concepts.equals(truth.concepts)
