import json
import shutil
import subprocess
from unittest.mock import ANY

import pytest
from PIL import Image

from tagvote.collection.source import Source
from tagvote.readers import folder

pytestmark = pytest.mark.skipif(not shutil.which("exiftool"), reason="needs exiftool")

WRONG = "wrong"
LOW = "low"


def exiftool(*words):
    return subprocess.run(["exiftool", *words], capture_output=True, check=True).stdout


def properties(path):
    return json.loads(exiftool("-json", "-struct", "-XMP:all", "-Warning", path))[0]


@pytest.fixture
def root(tmp_path):
    (tmp_path / "photos/{2019} é").mkdir(parents=True)
    return tmp_path / "photos"


def photo(path, *assignments):
    Image.new("RGB", (8, 8)).save(path)
    if assignments:
        exiftool("-overwrite_original", *assignments, path)


def contents(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def read_back(root, sidecars):
    shutil.copytree(sidecars, root, dirs_exist_ok=True)
    tags = folder.read(Source("folder", str(root))).tags
    return tags.groupby("image")["spelling"].agg(list).to_dict()


def test_embedded_metadata_is_carried_over_and_hierarchies_are_pruned(
    root, finished_run, tagvote, tmp_path
):
    image, kept = "{2019} é/a.jpg", ["<script>", "=1+1", "007", "NA", "東京", "dog"]
    photo(
        root / image,
        *(f"-XMP:Subject={tag}" for tag in [*kept, "Cat", "AC/DC"]),
        *("-HierarchicalSubject=Animals|Cat", "-HierarchicalSubject=Animals|dog"),
        *("-TagsList=Animals/cat", "-TagsList=Music/AC/DC", "-TagsList=Animals/dog"),
        "-IPTC:Keywords=Cat",
        *("-XMP:Rating=4", "-XMP:Description=Two\nlines & more"),
    )
    photo(root / "unchanged.jpg", "-XMP:Subject=Cat")
    before = contents(root)
    out = finished_run(root, {(image, "Cat"): WRONG, (image, "AC/DC"): WRONG})
    tagvote("export", out, "--out", tmp_path / "new")

    assert contents(root) == before
    (sidecar,) = contents(tmp_path / "new")
    assert sidecar == tmp_path / f"new/{image}.xmp"
    written = properties(sidecar)
    del written["EmbeddedKeywords"]
    assert written == {
        "XMPToolkit": ANY,
        "SourceFile": str(sidecar),
        "Subject": kept,
        "HierarchicalSubject": ["Animals|dog"],
        "TagsList": ["Animals/dog"],
        "Rating": 4,
        "Description": "Two\nlines & more",
    }
    assert read_back(root, tmp_path / "new") == {
        image: kept,
        "unchanged.jpg": ["Cat"],
    }


def test_an_empty_list_overrules_the_embedded_keywords(root, finished_run, tagvote, tmp_path):
    photo(root / "a.jpg", "-IPTC:Keywords=cat")
    photo(root / "b.jpg", "-IPTC:Keywords=cat")
    (tmp_path / "new").mkdir()
    tagvote("export", finished_run(root, {("a.jpg", "cat"): WRONG}), "--out", tmp_path / "new")
    assert read_back(root, tmp_path / "new") == {"b.jpg": ["cat"]}


def test_an_emptied_list_holds_no_blank_keyword(root, finished_run, tagvote, tmp_path):
    photo(root / "a.jpg", "-XMP:Subject=cat")
    photo(root / "b.jpg", "-XMP:Subject=cat")
    tagvote("export", finished_run(root, {("a.jpg", "cat"): WRONG}), "--out", tmp_path / "new")
    assert not properties(tmp_path / "new/a.jpg.xmp").get("Subject")


def test_a_sidecar_keeps_its_name_and_properties_unless_it_is_shared(
    root, finished_run, tagvote, tmp_path
):
    photo(root / "a.jpg", "-XMP:Subject=cat", "-HierarchicalSubject=Animals|dog")
    (root / "a.xmp").write_text(
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF '
        'xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description '
        'xmlns:editor="urn:editor" editor:Steps="crop&#xA;tilt"/></rdf:RDF></x:xmpmeta>'
    )
    photo(root / "b.jpg")
    photo(root / "b.png")
    exiftool("-Subject=cat", "-Subject=sea", root / "b.xmp")
    out = finished_run(root, {("a.jpg", "cat"): WRONG, ("b.png", "cat"): WRONG})
    tagvote("export", out, "--out", tmp_path / "new")

    assert sorted(path.name for path in contents(tmp_path / "new")) == ["a.xmp", "b.png.xmp"]
    assert "editor:Steps" in (tmp_path / "new/a.xmp").read_text()
    written = properties(tmp_path / "new/a.xmp")
    assert (written["Steps"], written["HierarchicalSubject"]) == ("crop\ntilt", ["Animals|dog"])
    assert read_back(root, tmp_path / "new") == {
        "a.jpg": ["dog"],
        "b.jpg": ["cat", "sea"],
        "b.png": ["sea"],
    }


def test_a_name_known_from_any_photo_is_safe_from_verdicts(root, finished_run, tagvote, tmp_path):
    names = ["Ann Lee", "Bo", "Cy"]
    photo(root / "a.jpg", *(f"-XMP:Subject={tag}" for tag in [*names, "cat"]))
    photo(root / "b.jpg", "-PersonInImage=ann lee", "-RegionName=Bo")
    photo(root / "c.jpg", "-HierarchicalSubject=People|Family|Cy")
    out = finished_run(root, {("a.jpg", tag): LOW for tag in [*names, "cat"]})
    said = tagvote("export", out, "--apply-verdicts", "--out", tmp_path / "new.csv")
    assert "Protected as a person's name: 3." in said
    assert (tmp_path / "new.csv").read_text().splitlines() == [
        "image,tag",
        *(f"a.jpg,{name}" for name in names),
        "b.jpg,",
        "c.jpg,Cy",
    ]


def test_a_tables_tags_become_sidecars(root, finished_run, tagvote, tmp_path):
    photo(root / "a.jpg", "-XMP:Subject=own")
    photo(root / "b.jpg")
    (table := tmp_path / "t.csv").write_text("image,tags\na,cat|sea\nb.jpg,sun\n")
    out = finished_run(root, {("a", "cat"): WRONG}, tags=table)
    tagvote("export", out, "--out", tmp_path / "new")
    assert read_back(root, tmp_path / "new") == {"a.jpg": ["own", "sea"], "b.jpg": ["sun"]}


def test_a_failed_export_leaves_nothing(root, finished_run, tagvote, tmp_path):
    for name in ("a.jpg", "b.jpg"):
        photo(root / name, "-XMP:Subject=cat")
    out = finished_run(root, {("a.jpg", "cat"): WRONG, ("b.jpg", "cat"): WRONG})
    (root / "b.jpg").unlink()
    assert "has moved" in tagvote("export", out, "--out", tmp_path / "new", status=1)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["photos", "run"]
