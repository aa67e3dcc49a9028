import pytest

from tagvote.collection.source import Outline
from tagvote.errors import InputError
from tagvote.readers import nuswide
from tagvote.readers.detection import detect_source

TAGS, LABELS = "NUS_WID_Tags/All_Tags.txt", "Groundtruth/AllLabels/Labels_sky.txt"
FILES = {
    "ImageList/Imagelist.txt": "actor\\0001_17.jpg\r\nsea\\0002_17.jpg\r\nsea\\0003_5.jpg\r\n",
    TAGS: "17      man  2019 \r\n17\tsky\r\n5 \r\n",
    LABELS: "0\n1\n0\n",
    "Low_Level_Features/BoW_int.dat": "1 0 \n0 2 \n3 3 \n",
}


@pytest.fixture
def root(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    return tmp_path


def test_files_join_by_row(root):
    source = detect_source(root)
    assert source.embeddings == str(root / "Low_Level_Features/BoW_int.dat")
    assert nuswide.survey(source) == Outline(3, False, False, ("labelled",))
    assert nuswide.read(source).tags.to_numpy().tolist() == [
        ["actor/0001_17.jpg", "man"],
        ["actor/0001_17.jpg", "2019"],
        ["sea/0002_17.jpg", "sky"],
    ]
    concepts = nuswide.read_truth(source).concepts
    assert concepts.to_numpy().tolist() == [["labelled", "sea/0002_17.jpg", "sky"]]


def test_photos_take_the_place_of_the_bundled_words(root):
    (root / "Flickr/actor").mkdir(parents=True)
    source = detect_source(root)
    assert source.embeddings is None
    assert nuswide.read(source).photos["path"][0] == str(root / "Flickr/actor/0001_17.jpg")


def test_rows_that_do_not_line_up(root):
    (root / TAGS).write_text("17 a\n5 b\n17 c\n")
    (root / LABELS).write_text("0\n1\n")
    with pytest.raises(InputError, match="line 2 is for photo 5"):
        nuswide.read(detect_source(root))
    with pytest.raises(InputError, match="has 2 lines"):
        nuswide.read_truth(detect_source(root))
