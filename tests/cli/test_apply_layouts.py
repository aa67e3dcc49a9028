"""Random layouts of photos, twins and sidecars, against the plain edit of a list of tags."""

import random

import pytest
from photo_making import contents, jpeg, xmp

from tagvote.collection.source import Source
from tagvote.edits.programs import PROGRAMS
from tagvote.readers import folder

WORDS = ["cat", "dog", "sea", "café", "B&W", "sky"]


def some_words(rng):
    return rng.sample(WORDS, rng.randint(0, 3))


def some_packet(rng):
    words = some_words(rng)
    lists = {
        "dc_subject": words,
        "lr_hierarchicalSubject": [f"Top|{word}" for word in words],
        "digiKam_TagsList": [f"Top/{word}" for word in words],
    }
    return xmp(**{name: own for name, own in lists.items() if rng.random() < 0.5})


def tags_in(root):
    listing = folder.read(Source("folder", str(root)))
    found = listing.tags.groupby("image")["spelling"].agg(sorted)
    return {image: found.get(image, []) for image in listing.photos["image"]}


@pytest.mark.parametrize("program", [None, *PROGRAMS])
def test_photos_read_back_with_their_edited_tags(tmp_path, with_edits, tagvote, program):
    rng, root = random.Random(str(program)), tmp_path / "photos"
    for stem in range(30):
        for suffix in rng.choice([["jpg"], ["jpg"], ["jpg", *["jpeg"] * (program != "immich")]]):
            in_step = rng.choice([None, True, False])
            # IPTC that is newer than XMP gives way to it again once it is empty.
            iptc = some_words(rng) + ["unedited"] * (in_step is False)
            jpeg(root / f"{stem}.{suffix}", some_packet(rng), iptc, in_step)
        if has_twin := rng.random() < 0.3:
            (root / f"{stem}.nef").write_bytes(b"a sensor's data")
        for ending in ["xmp", "jpg.xmp", *["nef.xmp"] * has_twin]:
            if rng.random() < 0.3:
                (root / f"{stem}.{ending}").write_bytes(some_packet(rng))
    before, tags, edits, expected = contents(root), tags_in(root), {}, {}
    for image, own in tags.items():
        chosen = {
            word: rng.choice(["", "", *WORDS])
            for word in own
            if word in WORDS and rng.random() < 0.5
        }
        added = ["new"] * (rng.random() < 0.3)
        edits[image] = [f"{old}>{new}" for old, new in chosen.items()] + ["+new"] * len(added)
        expected[image] = sorted({chosen.get(word, word) for word in own + added} - {""})
    out = with_edits(root, edits)
    for _ in range(2):
        tagvote("apply", out, "--yes", *["--for", program] * bool(program))
        assert tags_in(root) == expected
    while "nothing to undo" not in tagvote("undo", out):
        pass
    assert contents(root) == before
