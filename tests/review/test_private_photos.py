"""What a Flickr export does not call public stays out of the page that is sent to others."""

import hashlib
import json
import shutil

import pytest
from photo_making import contents, jpeg

PRIVATE = {1: "private", 4: "friend & family"}


def write_records(export, privacy):
    for number in range(1, 25):
        tags = ["sea", *["hideaway"] * (number in PRIVATE)]
        record = {"tags": tags, "privacy": privacy.get(number, "public")}
        (export / f"photo_{number}.json").write_text(json.dumps(record))


@pytest.fixture
def export(tmp_path):
    for number in range(1, 25):
        jpeg(tmp_path / f"export/{'secret' if number in PRIVATE else 'beach'}_{number}_o.jpg")
    return tmp_path / "export"


def assert_no_trace(out, photos, word):
    sent = contents(out / "review") | {"index.html": (out / "index.html").read_bytes()}
    everything = b"".join(name.encode() + data for name, data in sent.items())
    for photo in photos:
        for trace in (photo.stem, hashlib.sha256(photo.read_bytes()).hexdigest(), word):
            assert trace.encode() not in everything


def test_only_the_owner_sees_them(user, serve, export, command, tmp_path):
    write_records(export, {})
    command("run", export, "--feature", "scd", "--out", out := tmp_path / "out")
    write_records(export, PRIVATE)  # what an earlier run wrote must go too
    command("update", out)
    user.open(serve(out), "tag/hideaway")
    assert sorted(user.pictures("#tiles")) == ["secret_1_o.jpg", "secret_4_o.jpg"]
    assert user.page.evaluate("document.images[0].decode().then(() => true)")
    user.press("w", "F2")
    user.enter("#new-name", "hideaway two")
    command("update", out)
    assert_no_trace(out, list(export.glob("secret*")), "hideaway")

    shutil.copytree(out / "review", tmp_path / "sent/review")
    shutil.copy(out / "index.html", tmp_path / "sent")
    user.open(tmp_path / "sent", "summary")
    assert user.text("#summary-view h2") == "22 tags on 22 photos"
    assert "Private photos are left out" in user.text("main")
    user.go("tag/sea")
    assert len(user.pictures("#tiles")) == 22 and user.pictures(".supporters")


def test_an_export_without_a_public_photo(user, export, command, tmp_path):
    write_records(export, dict.fromkeys(range(1, 25), "private"))
    command("run", export, "--feature", "scd", "--out", out := tmp_path / "out")
    assert_no_trace(out, list(export.glob("*.jpg")), "hideaway")
    user.open(out, "suspects")
    assert user.page.is_visible("#empty") and not user.text("#problem")
