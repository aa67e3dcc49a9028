import shutil

import pytest
from photo_making import contents, dng, jpeg, xmp

from tagvote.collection.source import Source
from tagvote.formats.metadata.fields import FIELDS
from tagvote.formats.metadata.xmp import Packet
from tagvote.readers import folder

NO_CAT = ["-cat"]


@pytest.fixture
def root(tmp_path):
    (tmp_path / "photos").mkdir()
    return tmp_path / "photos"


@pytest.fixture
def export(root, with_edits, tagvote, tmp_path):
    """Each written sidecar's properties. They are copied over the photos', as the manual says."""

    def call(by_image, program=None, status=0):
        shutil.rmtree(tmp_path / "run", ignore_errors=True)
        out, new = with_edits(root, by_image), tmp_path / "new"
        shutil.rmtree(new, ignore_errors=True)
        options = ["--for", program] * bool(program)
        call.said = tagvote("export", out, "--out", new, *options, status=status)
        shutil.copytree(new, root, dirs_exist_ok=True)
        return {
            name: {each.name.local: each.texts for each in Packet(data).properties}
            for name, data in contents(new).items()
        }

    return call


def tags(root):
    found = folder.read(Source("folder", str(root))).tags
    return found.groupby("image")["spelling"].agg(list).to_dict()


def test_edits_reach_every_list(root, export):
    def lists(*paths):
        words = [path.rpartition("|")[2] for path in paths]
        tree = "".join(f'<Category Assigned="1">{word}</Category>' for word in words[1:])
        water = f'<Category Assigned="0">Water<Category Assigned="1">{words[0]}</Category>'
        slashed = [path.replace("|", "/") for path in paths]
        return xmp(
            *words,
            lr_hierarchicalSubject=paths,
            lr_weightedFlatSubject=words,
            digiKam_TagsList=slashed,
            MicrosoftPhoto_LastKeywordXMP=slashed,
            MicrosoftPhoto_LastKeywordIPTC=slashed,
            pdf_Keywords=", ".join(words),
            acdsee_categories=f"<Categories>{water}</Category>{tree}</Categories>",
        )

    jpeg(root / "a.jpg")
    (root / "a.jpg.xmp").write_bytes(lists("Water|sea", "reed", "Paris, France", "hut", "Paris"))
    removals = [f"-{word}" for word in ("reed", "Paris, France")]
    edits = [*removals, "sea=lake", "hut>barn", "+AC/DC"]
    export({"a.jpg": edits})
    assert (root / "a.jpg.xmp").read_bytes() == lists("Water|lake", "barn", "Paris", "AC/DC")


def test_a_rename_reaches_photos_that_have_the_word_only_as_a_parent(root, export):
    for name, paths in {"a": ["Tiere"], "b": ["Tiere/cat"], "c": ["Other/cat"]}.items():
        jpeg(root / f"{name}.jpg", xmp(digiKam_TagsList=paths))
    written = export({"a.jpg": ["Tiere=Animals"]}, "digikam")
    assert {name: own["TagsList"] for name, own in written.items()} == {
        "a.jpg.xmp": ["Animals"],
        "b.jpg.xmp": ["Animals/cat"],
    }


@pytest.mark.parametrize(
    ("program", "properties"),
    [
        (None, "Rating description"),
        ("darktable", "Rating description"),
        ("immich", "TagsList"),
        ("digikam", "TagsList Rating CreateDate description"),
    ],
)
def test_what_a_new_sidecar_holds(root, export, program, properties):
    others = {"darktable_history": ["exposure"], "xmp_CreateDate": "2020", "xmp_Rating": "4"}
    packet = xmp("cat", "dog", "sky", lr_hierarchicalSubject=["Pets|cat", "Pets|dog"], **others)
    jpeg(root / "a.jpg", packet, caption=b"Mine")
    written = export({"a.jpg": NO_CAT}, program)["a.jpg.xmp"]
    assert written.keys() == {"subject", "hierarchicalSubject", "EmbeddedKeywords"}.union(
        properties.split()
    )
    assert written.get("TagsList", ["Pets/dog", "sky"]) == ["Pets/dog", "sky"]
    assert written["hierarchicalSubject"] == ["Pets|dog", *["sky"] * (program == "darktable")]


@pytest.mark.parametrize("program", [None, "darktable", "digikam", "immich"])
def test_a_photos_own_sidecar_is_not_built_from_a_shared_one(root, export, program):
    jpeg(root / "a.jpg")
    jpeg(root / "a.png")
    (root / "a.xmp").write_bytes(xmp("cat", "dog", xmp_Rating="1"))
    (root / "a.jpg.xmp").write_bytes(xmp(xmp_Rating="5", darktable_history=["crop"]))
    ((name, written),) = export({"a.jpg": NO_CAT}, program).items()
    assert (name, written["Rating"], written["history"]) == ("a.jpg.xmp", ["5"], ["crop"])
    assert tags(root) == {"a.jpg": ["dog"], "a.png": ["cat", "dog"]}


def test_a_raw_twin_and_darktables_duplicates_keep_in_step(root, export):
    jpeg(root / "a.jpg")
    dng(root / "a.NEF")
    for name in ("a.NEF.xmp", "a_01.NEF.xmp"):
        (root / name).write_bytes(xmp("cat", "dog", darktable_history=["crop"]))
    written = export({"a.jpg": NO_CAT}, "darktable")
    assert {name: (own["subject"], "history" in own) for name, own in written.items()} == {
        "a.NEF.xmp": (["dog"], True),
        "a.jpg.xmp": (["dog"], False),
        "a_01.NEF.xmp": (["dog"], True),
    }


@pytest.mark.parametrize("program", [None, "darktable", "immich"])
@pytest.mark.parametrize("name", ["a.NEF.xmp", "a.xmp"])
def test_a_raw_twins_sidecar_adds_to_the_photos_keywords(root, export, name, program):
    jpeg(root / "a.jpg", xmp("cat", "dog", xmp_Rating="5"))
    dng(root / "a.NEF")
    paths = ["darktable|format|nef", "Water|sea", "cat"]
    others = {"xmp_Rating": "1", "photoshop_SidecarForExtension": "NEF"}
    (root / name).write_bytes(xmp("sea", "cat", lr_hierarchicalSubject=paths, **others))
    assert tags(root) == {"a.jpg": ["cat", "dog", "sea"]}
    written = export({"a.jpg": NO_CAT}, program)
    assert tags(root) == {"a.jpg": ["dog", "sea"]}
    assert written[name]["subject"] == ["sea"]
    if program != "immich":  # which has been showing the rating in a.xmp
        assert written["a.jpg.xmp"]["Rating"] == ["5"]
    if program == "darktable":
        assert sorted(written["a.jpg.xmp"]["hierarchicalSubject"]) == ["Water|sea", "dog"]


def test_a_sidecar_for_darktable_hides_nothing_from_other_programs(root, export):
    jpeg(root / "a.jpg", xmp("cat", "dog", dc_source="inside"))
    (root / "a.xmp").write_bytes(xmp("cat", "dog", xmp_Rating="4", dc_source="beside"))
    written = export({"a.jpg": NO_CAT}, "darktable")["a.jpg.xmp"]
    assert (written["Rating"], written["source"]) == (["4"], ["inside"])


def test_a_rename_reaches_a_word_that_is_only_ever_a_parent(root, finished_run, tagvote, tmp_path):
    jpeg(root / "a.jpg", xmp(digiKam_TagsList=["Tiere/cat"]))
    marks = tmp_path / "marks.csv"
    marks.write_text("image,tag,relevant,format,topic,to\n,Tiere,1,2,rename,Animals\n")
    tagvote("export", finished_run(root, {}), "--out", tmp_path / "new", "--judgements", marks)
    assert b">Animals/cat<" in (tmp_path / "new/a.jpg.xmp").read_bytes()


def test_keywords_embedded_later_show_through_our_sidecar(root, export):
    jpeg(root / "a.jpg", xmp("cat", "dog", "sky"))
    export({"a.jpg": NO_CAT})
    jpeg(root / "a.jpg", xmp("cat", "dog", "sky", "later"))
    assert tags(root) == {"a.jpg": ["dog", "sky", "later"]}
    assert export({"a.jpg": ["-dog"]})["a.jpg.xmp"]["subject"] == ["sky", "later"]
    export({"a.jpg": ["-later"]})
    assert tags(root) == {"a.jpg": ["sky"]}


def test_no_sidecar_is_made_from_xmp_that_was_partly_read(root, export):
    main = xmp(xmpNote_HasExtendedXMP="EXTENSION")
    jpeg(root / "a.jpg", main, extension=xmp("cat", "dog", dc_source="x" * 70_000))
    jpeg(root / "b.jpg", main, iptc=["cat"])
    jpeg(root / "c.jpg", xmp("cat", "dog")[:-30], iptc=["cat"])
    written = export(dict.fromkeys(["a.jpg", "b.jpg", "c.jpg"], NO_CAT), status=1)
    assert list(written) == ["a.jpg.xmp"]
    assert written["a.jpg.xmp"]["subject"] == ["dog"]
    assert len(written["a.jpg.xmp"]["source"][0]) == 70_000
    assert "inside b.jpg is damaged" in export.said and "inside c.jpg" in export.said


def test_immich_needs_no_change_to_an_original_that_loses_its_last_keyword(root, export):
    jpeg(root / "a.jpg", iptc=["cat"])
    assert {n: own["TagsList"] for n, own in export({"a.jpg": NO_CAT}, "immich").items()} == {
        "a.jpg.xmp": []
    }


def test_immich_would_not_switch_from_a_shared_sidecar(root, export):
    for name in ("a.jpg", "a.png", "b.jpg"):
        jpeg(root / name, xmp("cat"))
    (root / "a.xmp").write_bytes(xmp("cat", "dog"))
    assert list(export({"a.jpg": NO_CAT, "b.jpg": NO_CAT}, "immich", status=1)) == ["b.jpg.xmp"]
    assert "a.jpg: Immich keeps to a.xmp" in export.said


def test_a_twin_gets_the_edits_and_no_other_keyword(root, export):
    for stem, own in {"a": ["cat", "own"], "b": ["own"]}.items():
        jpeg(root / f"{stem}.jpg", xmp("cat", "dog"))
        dng(root / f"{stem}.dng", xmp(*own))
    written = export({"a.jpg": NO_CAT, "b.jpg": NO_CAT}, "darktable")
    assert {name: own["subject"] for name, own in written.items()} == {
        "a.dng.xmp": ["own"],
        "a.jpg.xmp": ["dog"],
        "b.jpg.xmp": ["dog"],
    }


def test_the_working_groups_tree_and_face_regions_follow(root, export):
    tree = (
        '<k:Keywords xmlns:k="http://www.metadataworkinggroup.com/schemas/keywords/">'
        "<rdf:Description>"
        '<k:Hierarchy><rdf:Bag><rdf:li k:Keyword="cat"/><rdf:li rdf:parseType="Resource">'
        "<k:Keyword>People</k:Keyword><k:Children><rdf:Bag><rdf:li>"
        '<rdf:Description k:Keyword="Ann"/>'
        "</rdf:li></rdf:Bag></k:Children></rdf:li></rdf:Bag></k:Hierarchy></rdf:Description></k:Keywords>"
    )
    faces = (
        '<r:Regions xmlns:r="urn:r" rdf:parseType="Resource"><r:RegionList><rdf:Bag>'
        '<rdf:li r:Name="{0}" r:Type="Ann"/><rdf:li rdf:parseType="Resource"><r:Name>{0}</r:Name>'
        "</rdf:li></rdf:Bag></r:RegionList></r:Regions>"
    )
    jpeg(root / "a.jpg")
    more = f"{tree}{faces.format('Ann')}</rdf:Description></rdf:RDF>".encode()
    (root / "a.xmp").write_bytes(xmp("cat", "Ann").replace(b"</rdf:Description></rdf:RDF>", more))
    export({"a.jpg": [*NO_CAT, "Ann=Ann & Bo"]})
    data = (root / "a.xmp").read_bytes()
    assert faces.format("Ann &amp; Bo").encode() in data and b"cat" not in data
    (field,) = (field for field in FIELDS if field.name.prefix == "mwg-kw")
    assert field.read(Packet(data)) == ["People|Ann & Bo"]


def test_a_word_that_would_stay_in_a_damaged_list_is_named(root, export):
    for name in "ab":
        jpeg(root / f"{name}.jpg", xmp("cat"))
    (root / "a.xmp").write_bytes(xmp("cat", acdsee_categories="<Categories><Category>cat"))
    assert list(export({"a.jpg": NO_CAT, "b.jpg": NO_CAT}, status=1)) == ["b.jpg.xmp"]
    assert "'cat' would stay in its damaged categories" in export.said
