import errno
import io
import json
import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest
from edit_making import marked
from photo_making import contents, dng, jpeg, noise, xmp
from PIL import Image

from tagvote.edits import writing
from tagvote.edits.photo_files import KeywordReader
from tagvote.formats.metadata.keywords import of_packet, read_metadata
from tagvote.formats.metadata.sidecars import read_sidecar
from tagvote.review.session import Session
from tagvote.store.folder import OutputFolder

needs_exiftool = pytest.mark.skipif(not shutil.which("exiftool"), reason="needs exiftool")
NO_CAT = ["-cat"]
ALL_FOUR = [*NO_CAT, "sea=Meer", "hut>-o 東京", "+café"]


@pytest.fixture
def root(tmp_path):
    (tmp_path / "photos").mkdir()
    return tmp_path / "photos"


@pytest.fixture
def three(root, with_edits):
    """Photos whose edits go into sidecars: two that exist, and a new one."""
    for name in "abc":
        jpeg(root / f"{name}.jpg", xmp("cat", name))
    for name in "ab":
        (root / f"{name}.jpg.xmp").write_bytes(xmp("cat", name, xmp_Rating="3"))
    return with_edits(root, {f"{name}.jpg": NO_CAT for name in "abc"})


def apply(tagvote, out, program="darktable", status=0):
    return tagvote("apply", out, "--yes", *["--for", program] * bool(program), status=status)


def dump(root):
    words = ["-json", "-a", "-G1", "-n", "-e", "-all", "-ImageDataHash", "--System:all", "."]
    listed = subprocess.run(["exiftool", *words], cwd=root, capture_output=True, check=True).stdout
    return {tags.pop("SourceFile")[2:]: tags for tags in json.loads(listed)}


@needs_exiftool
def test_only_keywords_change_and_undo_gives_the_bytes_back(root, with_edits, tagvote):
    names = [
        f"a{n}.{s}" for n, s in enumerate(["jpg", "tif", "png", "heic", "webp", "gif", "avif"])
    ]
    for name in names:
        Image.fromarray(noise(name)).save(root / name)
    words = ["cat", "sea", "hut", "sky"]
    fields = ("XMP-dc:Subject", "IPTC:Keywords")
    given = [f"-{field}={word}" for field in fields for word in words]
    given += ["-HierarchicalSubject=Water|sea", "-XPKeywords=cat;sky", "-XMP:Rating=4"]
    given += ["-EXIF:Artist=Zoë", "-IPTC:City=Kiel", "-Photoshop:IPTCDigest=new"]
    subprocess.run(["exiftool", "-q", "-q", "-overwrite_original", *given, root], check=True)
    jpeg(root / "b.jpg", xmp(*words), iptc=words, in_step=True, caption=b"Mine")
    (root / "b.xmp").write_bytes(xmp(*words, xmp_Rating="2"))
    big = xmp(*words, dc_source="x" * 70_000)
    jpeg(root / "c.jpg", xmp(xmpNote_HasExtendedXMP="EXTENSION"), extension=big)
    (root / "a2.png").rename(root / "a2.jpg")
    names = sorted(path.name for path in root.iterdir() if path.suffix != ".xmp")
    before, tags = contents(root), dump(root)
    out = with_edits(root, dict.fromkeys(names, ALL_FOUR))

    assert "Wrote 9 photos and 1 sidecar." in apply(tagvote, out, None)
    changed = set()
    for name, now in dump(root).items():
        assert now["XMP-dc:Subject"] == ["Meer", "-o 東京", "sky", "café"], name
        assert now.get("IPTC:Keywords", "") in ("", ["Meer", "sky", "café"]), name
        assert now.get("XMP-lr:HierarchicalSubject", "") in ("", ["Water|Meer", "café"]), name
        assert now.get("Photoshop:IPTCDigest") in (None, now.get("File:CurrentIPTCDigest"))
        keys = now.keys() | tags[name].keys()
        changed |= {key.split(":")[1] for key in keys if now.get(key) != tags[name].get(key)}
    lists = {"Subject", "Keywords", "HierarchicalSubject", "XPKeywords"}
    places = {"StripOffsets", "MediaDataSize", "MediaDataOffset", "MediaData", "HasExtendedXMP"}
    assert changed - places == lists | {"IPTCDigest", "CurrentIPTCDigest"}
    assert dump(root)["a0.jpg"]["IFD0:XPKeywords"] == "sky;café"

    after = contents(root)
    assert "No file needs a change" in apply(tagvote, out, None)
    assert "nothing was written" in tagvote("export", out, "--out", root.parent / "new")
    assert contents(root) == after
    tagvote("undo", out)
    assert contents(root) == before
    assert "nothing to undo" in tagvote("undo", out)


@needs_exiftool
def test_lightroom_gets_a_jpeg_and_its_raw_files_in_step(root, with_edits, tagvote):
    jpeg(root / "a.jpg", iptc=["cat", "dog"])
    dng(root / "a.NEF", xmp("cat", "own"), is_dng=False)
    jpeg(root / "b.jpg", xmp("cat", "dog"))
    dng(root / "b.dng", xmp("cat", "own"))
    before, out = contents(root), with_edits(root, {"a.jpg": NO_CAT, "b.jpg": NO_CAT})
    said = tagvote("export", out, "--for", "Lightroom", "--out", root.parent / "new")
    assert contents(root) == before
    assert "Read Metadata" in said and "Read Metadata" in apply(tagvote, out, "lightroom")
    written = {name: data for name, data in contents(root).items() if data != before.get(name)}
    assert written == contents(root.parent / "new")
    assert list(written) == ["a.jpg", "a.xmp", "b.dng", "b.jpg"]
    assert b">NEF<" in written["a.xmp"] and b">own<" in written["a.xmp"]
    assert b">dog<" not in written["a.xmp"]
    found = [read_metadata(root / name).keywords for name in ("a.jpg", "b.jpg", "b.dng")]
    assert found == [("dog",), ("dog",), ("own",)]


@needs_exiftool
def test_a_jpegs_second_image_is_still_found(root, with_edits, tagvote):
    first, second = (Image.new("RGB", (8, 8), colour) for colour in ("red", "blue"))
    first.save(file := io.BytesIO(), "MPO", save_all=True, append_images=[second])
    data, offset = file.getvalue(), Image.open(file).mpinfo[0xB002][1]["DataOffset"]
    packet = b"http://ns.adobe.com/xap/1.0/\0" + xmp("cat", "dog")
    segment = b"\xff\xe1" + (len(packet) + 2).to_bytes(2) + packet
    data = data.replace(*(n.to_bytes(4, "little") for n in (offset, offset + len(segment))), 1)
    (root / "a.jpg").write_bytes(data.replace(b"\xff\xdb", segment + b"\xff\xdb", 1))
    assert "Wrote 1 photo" in apply(tagvote, with_edits(root, {"a.jpg": NO_CAT}), None)
    (image := Image.open(root / "a.jpg")).seek(1)
    assert image.getpixel((0, 0))[2] > 250


def test_it_asks_first(root, three, tagvote, monkeypatch):
    before = contents(root)
    for answer, status, said in [("", 1, "Add --yes"), ("\n", 0, "Nothing was changed")]:
        monkeypatch.setattr("sys.stdin", io.StringIO(answer))
        assert said in tagvote("apply", three, "--for", "darktable", status=status)
        assert contents(root) == before
    monkeypatch.setattr("sys.stdin", io.StringIO("Y\n"))
    assert "Wrote 3 sidecars" in tagvote("apply", three, "--for", "darktable")


def test_only_heic_needs_exiftool(root, with_edits, tagvote, monkeypatch):
    monkeypatch.setenv("PATH", "")
    jpeg(root / "a.jpg", xmp("cat"))
    assert "Wrote 1 photo" in apply(tagvote, with_edits(root, {"a.jpg": NO_CAT}), None)
    Image.fromarray(noise("b")).save(root / "b.heic", xmp=xmp("cat"))
    assert "apt install" in apply(tagvote, with_edits(root, {"b.heic": NO_CAT}), None, status=1)


def test_photos_that_swapped_names_are_refused(root, three, tagvote, tmp_path):
    first, second = (root / "a.jpg").read_bytes(), (root / "b.jpg").read_bytes()
    (root / "a.jpg").write_bytes(second)
    (root / "b.jpg").write_bytes(first)
    before = contents(root)
    for words in (["apply", "--yes"], *(["export", "--out", tmp_path / n] for n in ("n", "n.csv"))):
        assert "a.jpg has changed since the run" in tagvote(words[0], three, *words[1:], status=1)
    assert contents(root) == before


def test_a_read_only_file_stays_and_links_and_modes_are_kept(root, three, tagvote, tmp_path):
    (root / "a.jpg.xmp").chmod(0o444)
    (root / "b.jpg.xmp").rename(tmp_path / "real.xmp").chmod(0o640)
    (root / "b.jpg.xmp").symlink_to(tmp_path / "real.xmp")
    before = contents(root)
    assert "a.jpg: a.jpg.xmp is read-only" in apply(tagvote, three, status=1)
    assert contents(root)["a.jpg.xmp"] == before["a.jpg.xmp"]
    assert b"cat" not in (tmp_path / "real.xmp").read_bytes()
    assert (tmp_path / "real.xmp").stat().st_mode & 0o777 == 0o640

    (tmp_path / "real.xmp").chmod(0o440)
    assert "b.jpg.xmp is read-only" in tagvote("undo", three, status=1)
    (tmp_path / "real.xmp").chmod(0o640)
    tagvote("undo", three)
    assert contents(root) == before


def test_undo_takes_back_one_apply_and_spares_later_work(root, three, tagvote):
    first = contents(root)
    apply(tagvote, three)
    second = contents(root)
    apply(tagvote, three, "immich")
    third = contents(root)
    (root / "a.jpg.xmp").write_bytes(later := xmp("later"))
    said = tagvote("undo", three, status=1)
    assert "a.jpg.xmp: it has changed since" in said and "One more undo" in said
    assert contents(root) == second | {"a.jpg.xmp": later} != third
    (root / "a.jpg.xmp").write_bytes(third["a.jpg.xmp"])
    assert "One more undo" in tagvote("undo", three)
    assert contents(root) == second
    tagvote("undo", three)
    assert contents(root) == first


def test_undo_follows_a_renamed_folder_but_not_into_a_backup(root, three, tagvote, finished_run):
    before, backup = contents(root), shutil.copytree(root, root.with_name("backup"))
    apply(tagvote, three)
    renamed = root.rename(root.with_name("renamed"))
    finished_run(backup)
    assert "no longer there" in tagvote("undo", three, status=1)
    finished_run(renamed, {})
    tagvote("undo", three)
    assert contents(renamed) == before


@needs_exiftool
def test_a_word_that_iptc_cannot_spell_never_becomes_question_marks(root, with_edits, tagvote):
    jpeg(root / "a.jpg", iptc=["cat"])
    jpeg(root / "b.jpg", xmp("cat"), iptc=["cat"], in_step=False)
    out = with_edits(root, dict.fromkeys(["a.jpg", "b.jpg"], ("+日本",)))
    assert "b.jpg: its IPTC overrules its XMP" in apply(tagvote, out, None, status=1)
    assert [tags["IPTC:Keywords"] for tags in dump(root).values()] == ["cat", "cat"]
    assert read_metadata(root / "a.jpg").keywords == ("cat", "日本")


@needs_exiftool
def test_copies_of_photos_are_not_exported_into_the_library(root, three, tagvote):
    said = tagvote("export", three, "--for", "lightroom", "--out", root / "new", status=1)
    assert "would become part" in said and not (root / "new").exists()


def test_a_copy_of_the_project_changes_only_its_own_photos(root, three, tagvote, tmp_path_factory):
    before, copy = contents(root), tmp_path_factory.mktemp("copy")
    apply(tagvote, three)
    after = contents(root)
    shutil.copytree(root.parent, copy, dirs_exist_ok=True)
    apply(tagvote, copy / "run", "immich")
    tagvote("undo", copy / "run")
    tagvote("undo", copy / "run")
    assert (contents(root), contents(copy / "photos")) == (after, before)


@pytest.mark.parametrize("stopped", ["apply", "undo"])
@pytest.mark.parametrize("files_done", [0, 1])
def test_a_full_disk_leaves_whole_files_and_the_same_command_goes_on(
    root, three, tagvote, monkeypatch, stopped, files_done
):
    calls = []

    def filling(descriptor):
        calls.append(descriptor)
        if len(calls) > files_done:
            raise OSError(errno.ENOSPC, "full")

    before = contents(root)
    apply(tagvote, three)
    after = contents(root)
    words = {"apply": ["apply", three, "--for", "darktable", "--yes"], "undo": ["undo", three]}
    if stopped == "apply":
        tagvote(*words["undo"])
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", filling)
        assert "No space left" in tagvote(*words[stopped], status=1)
    assert all(data in (before.get(n), after.get(n)) for n, data in contents(root).items())
    tagvote(*words[stopped])
    assert contents(root) == (after if stopped == "apply" else before)
    tagvote("undo", three)
    assert contents(root) == before


def test_a_kill_between_writing_and_renaming(root, finished_run, tagvote):
    for name in "ab":
        jpeg(root / f"{name}.jpg", xmp("cat", name))
    wrong = {(f"{name}.jpg", "cat"): "wrong" for name in "ab"}
    before, out = contents(root), finished_run(root, wrong)
    code = (
        "import os, sys; from tagvote.cli.main import main; steps = [lambda: os._exit(9), int]; "
        "from tagvote.edits import applying; applying._WAITING_FOR_THE_DISK = 1; "
        "os.fsync = lambda _: steps.pop()(); main(sys.argv[1:])"
    )
    words = ["apply", out, "--for", "darktable", "--yes"]
    assert subprocess.run([sys.executable, "-c", code, *words], capture_output=True).returncode == 9
    assert len(contents(root)) == 4 and "a.jpg.xmp" in contents(root)
    assert "Wrote 1 sidecar" in tagvote(*words)
    assert contents(root).keys() - before.keys() == {"a.jpg.xmp", "b.jpg.xmp"}
    tagvote("undo", out)
    assert contents(root) == before


def test_a_tables_tags_reach_the_photos_only_for_a_program(root, with_edits, tagvote, tmp_path):
    jpeg(root / "a.jpg", xmp("own"))
    (table := tmp_path / "t.csv").write_text("image,tags\na.jpg,cat|sea|sun\n")
    out = with_edits(root, {"a.jpg": [*NO_CAT, "sea>lake"]}, tags=table)
    assert "tagvote export" in apply(tagvote, out, None, status=1)
    apply(tagvote, out)
    assert of_packet(read_sidecar(root / "a.jpg.xmp")).keywords == ("own", "lake", "sun")


def test_a_photo_without_a_date_keeps_its_files(root, with_edits, tagvote):
    jpeg(root / "a.jpg", xmp("cat"))
    jpeg(root / "b.jpg", xmp("cat", photoshop_DateCreated="2001-02-03"))
    for path in root.iterdir():
        os.utime(path, (1e9, 1e9))
    out = with_edits(root, {"a.jpg": NO_CAT, "b.jpg": NO_CAT})
    tagvote("export", out, "--for", "lightroom", "--out", new := root.with_name("new"))
    apply(tagvote, out, None)
    for folder in (root, new):
        assert (
            (folder / "a.jpg").stat().st_mtime == 1e9 + 2 < (folder / "b.jpg").stat().st_mtime - 9
        )
    tagvote("undo", out)
    assert (root / "a.jpg").stat().st_mtime == 1e9


def test_on_macos_extended_attributes_are_copied(root, three, tagvote, monkeypatch):
    calls = []
    system = SimpleNamespace(copyfile=lambda old, new, _, flags: calls.append((old, flags)))
    monkeypatch.setattr(writing, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(writing, "ctypes", SimpleNamespace(CDLL=lambda _: system))
    apply(tagvote, three)
    assert sorted(calls) == [(bytes(root / f"{name}.jpg.xmp"), 5) for name in "ab"]


def test_nothing_is_written_inside_a_photo_with_content_credentials(root, with_edits, tagvote):
    data = jpeg(root / "a.jpg", xmp("cat", "dog")).read_bytes()
    box = b"JP\0\1\0\0\0\1\0\0\0\x26jumb\0\0\0\x1ejumdc2pa" + bytes(20)
    signed = data[:2] + b"\xff\xeb" + (len(box) + 2).to_bytes(2) + box + data[2:]
    (root / "a.jpg").write_bytes(signed)
    out = with_edits(root, {"a.jpg": NO_CAT})
    assert "a.jpg: it has Content Credentials" in apply(tagvote, out, "lightroom", status=1)
    assert "Wrote 1 sidecar" in apply(tagvote, out, None)
    assert (root / "a.jpg").read_bytes() == signed


def test_plain_apply_reaches_a_dng_twin_and_joined_paths(root, with_edits, tagvote):
    jpeg(root / "a.jpg", iptc=["things|boat,plants|cat,plants"])
    dng(root / "a.dng", xmp("cat", "own"))
    assert "Wrote 2 photos" in apply(tagvote, with_edits(root, {"a.jpg": NO_CAT}), None)
    assert not any(b"cat<" in data or b"|cat" in data for data in contents(root).values())
    assert read_metadata(root / "a.jpg").keywords == ("boat", "plants")
    assert read_metadata(root / "a.dng").keywords == ("own",)


def test_the_longest_name_stops_no_other_photo(root, with_edits, tagvote):
    names = ["x" * 251 + ".jpg", "b.jpg"]
    for name in names:
        jpeg(root / name, xmp("cat"))
    out = with_edits(root, dict.fromkeys(names, NO_CAT))
    assert "name would be too long" in apply(tagvote, out, status=1)
    assert (root / "b.jpg.xmp").exists()
    apply(tagvote, out, "immich")
    assert (root / ("x" * 251 + ".xmp")).exists()


@needs_exiftool
@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif"])
def test_photoprism_gets_the_iptc_list_that_it_reads(root, with_edits, tagvote, name):
    Image.fromarray(noise(name)).save(root / name)
    subprocess.run(["exiftool", "-q", "-overwrite_original", "-subject=cat", root], check=True)
    said = apply(tagvote, with_edits(root, {name: ["+東京"]}), "photoprism")
    assert "never drops a keyword" in said
    assert {n: tags["IPTC:Keywords"] for n, tags in dump(root).items()} == {name: ["cat", "東京"]}


def test_undo_waits_for_an_absent_disk_and_follows_what_was_renamed(root, with_edits, tagvote):
    names = ["old/a.jpg", "old/b.jpg", "c.jpg"]
    for name in names:
        jpeg(root / name, xmp("cat", "dog"))
    before, out = contents(root), with_edits(root, dict.fromkeys(names, NO_CAT))
    apply(tagvote, out, None)
    apply(tagvote, marked(out, dict.fromkeys(names, ("-dog",))))
    disk = root.rename(root.with_name("disk"))
    root.mkdir()
    assert "Connect their disk" in tagvote("undo", out, status=1)
    (root / "other.txt").touch()
    assert "c.jpg.xmp: it cannot be found" in tagvote("undo", out, status=1)
    shutil.rmtree(root)
    (disk.rename(root) / "old").rename(root / "new")
    for ending in ("", ".xmp"):
        (root / f"c.jpg{ending}").rename(root / f"d.jpg{ending}")
    assert "3 sidecars" in tagvote("undo", out) and "3 photos" in tagvote("undo", out)
    renamed = {"old/a.jpg": "new/a.jpg", "old/b.jpg": "new/b.jpg", "c.jpg": "d.jpg"}
    assert contents(root) == {renamed[name]: data for name, data in before.items()}


@pytest.mark.parametrize("program", [None, "darktable", "digikam"])
def test_a_new_name_with_levels_is_a_place_until_it_is_cleared(root, with_edits, tagvote, program):
    jpeg(root / "a.jpg", xmp("vixen", "sky"))
    jpeg(root / "b.jpg", xmp("Fox", "sky", lr_hierarchicalSubject=["Wild|Fox", "sky"]))
    out = with_edits(root, {"a.jpg": ["vixen=Fox", "Fox=Animals|Fox"]})

    def tags():
        return [KeywordReader().tags(root / name) for name in ("a.jpg", "b.jpg")]

    before = tags()
    assert "vixen -> Animals|Fox" in apply(tagvote, out, program)
    assert tags() == [{"Fox": ("Animals",), "sky": (), "Animals|": ()}] * 2
    assert "No file needs a change" in apply(tagvote, out, program)
    apply(tagvote, marked(out, {"a.jpg": ["vixen=", "Fox="]}), program)
    assert tags() == before


def test_a_mark_that_is_changed_while_the_prompt_waits_counts(root, three, tagvote, monkeypatch):
    changes = [{}, {"a.jpg": ["!cat"]}]
    monkeypatch.setattr("builtins.input", lambda _: marked(three, changes.pop()) and "y")
    said = tagvote("apply", three, "--for", "darktable")
    assert "have changed meanwhile" in said and "Wrote 2 sidecars" in said and not changes


def test_what_a_verdict_or_a_passing_file_removed_stays_away(root, finished_run, tagvote, tmp_path):
    jpeg(root / "a.jpg", xmp("cat", "dog", "sky"))
    (file := tmp_path / "j.csv").write_text("image,tag,relevant\na.jpg,dog,0\n")
    out = finished_run(root, {("a.jpg", "cat"): "low"})
    tagvote("apply", out, "--yes", "--apply-verdicts", "--judgements", file)
    assert "No file needs a change" in apply(tagvote, out, None)
    apply(tagvote, marked(out, {"a.jpg": ["!cat"]}), None)
    assert read_metadata(root / "a.jpg").keywords == ("sky", "cat")


@pytest.mark.parametrize("name", ["marks.sqlite", "journal.sqlite"])
def test_an_emptied_file_of_marks_or_journal_is_an_error(three, tagvote, name):
    apply(tagvote, three)
    (three / ".tagvote" / name).write_bytes(b"")
    assert "has been emptied" in apply(tagvote, three, status=1)
    assert "has been emptied" in tagvote("export", three, status=1)


def test_a_keyword_that_was_put_back_overrules_its_mark_everywhere(root, with_edits, tagvote):
    for name in "ab":
        jpeg(root / f"{name}.jpg", xmp("cat", "sky"))
    apply(tagvote, out := with_edits(root, {"a.jpg": NO_CAT, "b.jpg": NO_CAT}), None)
    jpeg(root / "a.jpg", xmp("sky", "cat"))
    assert "a.jpg: it has changed" in tagvote("undo", out, status=1)
    assert "cat: b.jpg\n" in tagvote("export", out)
    tagvote("update", out)
    assert "a.jpg" in (found := tagvote("search", out, "cat")) and "b.jpg" not in found
    assert [mark["relevant"] for mark in Session(OutputFolder(out)).news(0)["marks"]] == ["", "0"]
    assert "cat: a.jpg, b.jpg" in tagvote("export", marked(out, {"a.jpg": NO_CAT}))


def test_a_mark_on_an_earlier_name_of_a_word_counts(root, with_edits, tagvote):
    jpeg(root / "a.jpg", xmp("street", "sky"))
    apply(tagvote, out := with_edits(root, {"": ["street=road"]}), None)
    tagvote("update", out)
    apply(tagvote, marked(out, {"": ["road=avenue"]}), None)
    said = apply(tagvote, marked(out, {"a.jpg": ["-road"]}), None)
    assert list(KeywordReader().tags(root / "a.jpg")) == ["sky"] and "already" not in said


def test_a_new_name_that_would_be_split_is_refused(root, three, tagvote):
    assert "several keywords" in apply(tagvote, marked(three, {"": ["a=one; two"]}), status=1)
