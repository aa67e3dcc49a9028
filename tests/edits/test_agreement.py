"""Random marks, outside edits, `apply`, `undo` and `update`, against a naive model."""

import contextlib
import io
import random
import re

import pandas as pd
import pytest
from edit_making import mark
from photo_making import jpeg, xmp

from tagvote.cli.main import main
from tagvote.formats.metadata.keywords import read_metadata
from tagvote.formats.metadata.sidecars import read_sidecars
from tagvote.review.session import Session
from tagvote.store.folder import OutputFolder

WORDS, NEW_NAMES = ["cat", "dog", "sea", "sky", "hut"], ["fox", "owl"]
PHOTOS = ["a.jpg", "b.jpg", "c.jpg"]


def command(*words):
    with contextlib.redirect_stdout(said := io.StringIO()):
        assert main(list(map(str, words))) == 0
    return said.getvalue()


class Library:
    """The model: `own` has each photo's tags as the owner had them, and the marks go on top."""

    def __init__(self, folder, rng, program):
        self.root, self.out, self.rng = folder / "photos", folder / "out", rng
        self.program = ["--for", program] * bool(program)
        self.own = {name: set(rng.sample(WORDS, 3)) for name in PHOTOS}
        self.marks, self.renames = {name: {} for name in PHOTOS}, {}
        self.files, self.applied = {name: set(own) for name, own in self.own.items()}, []
        for name in PHOTOS:
            jpeg(self.root / name, xmp(*sorted(self.own[name])))
        command("run", self.root, "--out", self.out, "--feature", "scd", "--cores", 1)
        self.page, self.seen = Session(OutputFolder(self.out)), set().union(*self.own.values())

    def wanted(self, name):
        marks, tags = self.marks[name], set()
        for word in self.own[name] | {word for word in marks if marks[word] == "+"}:
            new = self.renames.get(word, word)
            is_wrong = marks.get(word) == "-" or (word not in marks and marks.get(new) == "-")
            tags |= set() if is_wrong else {new}
        return tags

    def on_disk(self, name):
        sidecars = read_sidecars(name, lambda each: (self.root / each).exists(), self.root)
        return set(read_metadata(self.root / name, sidecars).keywords)

    def mark_a_tag(self):
        name, word = self.rng.choice(PHOTOS), self.rng.choice(WORDS)
        if word in self.own[name] or word not in self.renames.values():
            sign = self.rng.choice("--!?" if word in self.own[name] else "++~?")
            mark(self.out, name, sign + word)
            self.marks[name].pop(word, None)
            self.marks[name] |= {word: sign} if sign in "-!+" else {}

    def rename(self):
        word, new = self.rng.choice(WORDS[:3]), self.rng.choice([*NEW_NAMES, ""])
        mark(self.out, "", f"{word}={new}")
        self.renames.pop(word, None)
        self.renames |= {word: new} if new else {}

    def edit_outside(self):
        """With all written, the owner adds a word, perhaps a removed one, or drops an added one."""
        self.apply()
        name, word = self.rng.choice(PHOTOS), self.rng.choice([*WORDS[3:], "own"])
        if word in self.files[name] and self.marks[name].get(word) != "+":
            return
        self.files[name] ^= {word}
        self.own[name] = self.own[name] | ({word} & self.files[name])
        self.marks[name].pop(word, None)
        packet = xmp(dc_subject=sorted(self.files[name]), xmp_CreatorTool="another")
        sidecar = self.root / f"{name}.xmp"
        sidecar.write_bytes(packet) if sidecar.exists() else jpeg(self.root / name, packet)
        for earlier in self.applied:  # no undo may touch that file any more
            earlier[name] = set(self.files[name])

    def apply(self):
        command("apply", self.out, "--yes", *self.program)
        if self.files != (wanted := {name: self.wanted(name) for name in PHOTOS}):
            self.applied.append(self.files)
        self.files = wanted

    def undo(self):
        if self.applied:
            main(["undo", str(self.out)])  # which fails if it passes over a file
            self.files = self.applied.pop()

    def update(self):
        if any(self.files.values()):
            command("update", self.out, "--cores", 1)

    def check(self):
        assert {name: self.on_disk(name) for name in PHOTOS} == self.files
        said = command("export", self.out, "--out", table := self.out.with_name("export.csv"))
        rows = pd.read_csv(table).dropna()
        table.unlink()
        pending = self.page.edits()["pending"]
        for name in PHOTOS:
            assert set(rows["tag"][rows["image"] == name]) == self.wanted(name)
        assert pending["photos"] == sum(self.files[name] != self.wanted(name) for name in PHOTOS)
        listed = re.findall(r"(?m)^ +(\d+)  (.*?):", said)
        assert sorted(listed) == sorted((str(count), what) for _, what, count in pending["words"])


@pytest.mark.parametrize(("seed", "program"), [(1, "darktable"), (2, None)])
def test_the_page_the_export_and_the_files_agree(tmp_path, monkeypatch, seed, program):
    monkeypatch.setattr("tagvote.collection.listing.FEWEST_PHOTOS", 1)
    library = Library(tmp_path, rng := random.Random(seed), program)
    steps = ["mark_a_tag"] * 6 + ["rename", "apply"] * 3 + ["edit_outside", "undo"] * 2 + ["update"]
    for step in rng.choices(steps, k=30):
        getattr(library, step)()
        library.check()
