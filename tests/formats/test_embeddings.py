import numpy as np
import pytest

from tagvote.errors import InputError
from tagvote.formats.embeddings import embedding_shape, open_embeddings


def test_an_array_stays_on_disk(tmp_path):
    np.save(tmp_path / "e.npy", np.eye(2, 3, dtype=np.float16))
    assert embedding_shape(tmp_path / "e.npy") == (2, 3)
    vectors = open_embeddings(tmp_path / "e.npy", ["a", "b"])
    assert isinstance(vectors, np.memmap)
    assert vectors.tolist() == [[1, 0, 0], [0, 1, 0]]


def test_text_matrix(tmp_path):
    path = tmp_path / "e.dat"
    path.write_text("1 2 3 \r\n4 5 6 \r\n\r\n")
    assert embedding_shape(path) == (2, 3)
    assert open_embeddings(path, ["a", "b"]).tolist() == [[1, 2, 3], [4, 5, 6]]
    path.write_text("1 2 3\n4 5\n")
    with pytest.raises(InputError, match="row 2"):
        open_embeddings(path, ["a", "b"])


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.array([[1.0], [np.nan]]), "row 1 .*'b'.*NaN"),
        (np.array([[np.inf], [1]]), "row 0 .*'a'.*infinite"),
        (np.ones((3, 2)), "3 rows, but the source lists 2"),
        (np.ones(2), "2-D"),
        (np.array([["x"], ["y"]]), "floats or integers"),
        (np.array([[{}], [{}]]), "not a whole .npy file of numbers"),
    ],
)
def test_faults_are_named(tmp_path, array, message):
    np.save(tmp_path / "e.npy", array)
    with pytest.raises(InputError, match=message):
        open_embeddings(tmp_path / "e.npy", ["a", "b"])


@pytest.mark.parametrize("kept", [0, 20, -8])
def test_a_cut_file_is_refused(tmp_path, kept):
    path = tmp_path / "e.npy"
    np.save(path, np.ones((2, 2)))
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(InputError, match="not a whole"):
        embedding_shape(path)
