"""The real darktable, before and after an apply."""

import shutil
import sqlite3
import struct
import subprocess
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from photo_making import dng, jpeg, xmp
from PIL import Image

pytestmark = pytest.mark.skipif(not shutil.which("darktable-cli"), reason="needs darktable")

KEYWORDS = xmp("cat", "dog", lr_hierarchicalSubject=["Pets|cat", "Pets|dog"], xmp_Rating="4")
ONE_STOP = struct.pack("<iffffi", 0, 0, 1, 50, -4, 0).hex()
BRIGHTENED = KEYWORDS.replace(
    b"</rdf:Description>",
    f"""<darktable:xmp_version>5</darktable:xmp_version>
    <darktable:auto_presets_applied>1</darktable:auto_presets_applied>
    <darktable:iop_order_version>2</darktable:iop_order_version>
    <darktable:history_end>1</darktable:history_end>
    <darktable:history><rdf:Seq><rdf:li darktable:num="0" darktable:operation="exposure"
    darktable:enabled="1" darktable:modversion="6" darktable:params="{ONE_STOP}"
    darktable:multi_name="" darktable:multi_priority="0"/></rdf:Seq></darktable:history>
    </rdf:Description>""".encode(),
)


def imported(photo):
    """The pixels, tags and stars that a new library gives it."""
    with tempfile.TemporaryDirectory() as home:
        settings = ["--configdir", home, "--cachedir", home, "--library", f"{home}/library.db"]
        words = [photo, f"{home}/out.png", "--core", *settings]
        subprocess.run(["darktable-cli", *words], check=True, capture_output=True)
        with closing(sqlite3.connect(f"{home}/library.db")) as library:
            library.execute("ATTACH ? AS data", [f"{home}/data.db"])
            tags = library.execute("SELECT name FROM tagged_images JOIN data.tags ON tagid = id")
            names = {name for (name,) in tags if not name.startswith("darktable|")}
            (stars,) = library.execute("SELECT flags & 7 FROM images").fetchone()
        return np.asarray(Image.open(Path(home, "out.png"))), names, stars


@pytest.mark.parametrize(
    ("name", "embedded", "sidecar"),
    [
        ("a.jpg", BRIGHTENED, None),  # as darktable exports one
        ("a.jpg", b"", BRIGHTENED),
        ("a.dng", KEYWORDS, None),
        ("a.dng", b"", BRIGHTENED),
    ],
    ids=["exported", "edited", "new raw", "edited raw"],
)
def test_the_same_pixels_with_the_new_tags(tmp_path, with_edits, tagvote, name, embedded, sidecar):
    (root := tmp_path / "photos").mkdir()
    photo = (jpeg if name == "a.jpg" else partial(dng, orientation=6))(root / name, embedded)
    if sidecar:
        (root / f"{name}.xmp").write_bytes(sidecar)
    pixels, tags, stars = imported(photo)
    assert "Pets|cat" in tags
    edits = ["-cat", "dog=puppy", "+sky"]
    tagvote("apply", with_edits(root, {name: edits}), "--for", "darktable", "--yes")
    after = imported(photo)
    assert np.array_equal(after[0], pixels)
    assert after[1:] == ({"Pets|puppy", "sky"}, stars)


def test_a_history_copied_into_a_sidecar_would_show(tmp_path):
    photo = jpeg(tmp_path / "a.jpg", BRIGHTENED)
    before = imported(photo)[0].mean()
    (tmp_path / "a.jpg.xmp").write_bytes(BRIGHTENED)
    assert imported(photo)[0].mean() > before + 20
