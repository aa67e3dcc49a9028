"""The same photos, held in every way, give the same answer or a reason why not."""

import naive
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import tagvote

VECTORS = naive.planted(60)[0].astype(np.float32)
LABELS = np.random.default_rng(0).integers(4, size=60)
HOT = np.random.default_rng(1).random((60, 4)) < 0.4
LISTS = [np.flatnonzero(row).tolist() for row in HOT]
OWNERS = np.arange(60) // 3
NAMES = pd.Index([f"p{row}" for row in range(60)])


def scores(vectors=VECTORS, tags=LISTS, owners=None):
    return tagvote.score_tags(vectors, tags, owners=owners, k=5)


def shuffled(values, index=None):
    return pd.Series(list(values), index).sample(frac=1, random_state=0)


def tensor(values, **options):
    return pytest.importorskip("torch").tensor(np.asarray(values), **options)


@pytest.mark.parametrize(
    "make",
    [
        VECTORS.tolist,
        lambda: iter(VECTORS),
        lambda: pd.DataFrame(VECTORS, NAMES),
        lambda: pd.DataFrame(VECTORS, dtype=object),
        lambda: pd.DataFrame({"vector": list(VECTORS)}),
        lambda: dict(zip(NAMES, VECTORS, strict=True)),
        lambda: sparse.coo_matrix(VECTORS),
        lambda: tensor(VECTORS, requires_grad=True),
        lambda: tensor(VECTORS).to_sparse(),
        lambda: list(tensor(VECTORS, requires_grad=True)),
    ],
)
def test_vectors(make):
    pd.testing.assert_frame_equal(scores(make()), scores())


def test_bfloat16_vectors():
    narrow = tensor(VECTORS).bfloat16()
    assert scores(narrow).equals(scores(narrow.double().numpy()))


@pytest.mark.parametrize(
    "make",
    [
        lambda: HOT,
        lambda: HOT.astype(float).tolist(),
        lambda: pd.Series(list(HOT.astype(int))),
        lambda: pd.DataFrame(HOT),
        lambda: sparse.csc_matrix(HOT),
        lambda: sparse.csr_array((HOT.ravel() * 1, np.tile(range(4), 60), np.arange(61) * 4)),
        lambda: tensor(HOT),
        lambda: [tensor(row) for row in LISTS],
        lambda: [set(row) or None for row in LISTS],
        lambda: dict(shuffled(LISTS)),
        lambda: pd.Series(LISTS).explode().dropna().rename_axis("image").reset_index(name="tag"),
    ],
)
def test_several_integer_tags(make):
    pd.testing.assert_frame_equal(scores(tags=make()), scores())


def test_integer_tags_score_as_their_names_do_and_stay_integers():
    named = scores(tags=pd.DataFrame(HOT, columns=list("abcd")))
    assert named.equals(scores(tags=[["abcd"[tag] for tag in row] for row in LISTS]))
    assert named["score"].equals(scores()["score"])
    assert scores()["tag"].tolist() == HOT.nonzero()[1].tolist()
    assert tagvote.suggest_tags(VECTORS, HOT)["tag"].dtype == np.int64


@pytest.mark.parametrize(
    "make",
    [
        lambda: LABELS,
        lambda: LABELS[:, None],
        lambda: LABELS.astype(float),
        lambda: pd.Categorical(LABELS),
        lambda: pd.DataFrame({"label": LABELS}, dtype="Int8"),
        lambda: np.eye(4)[LABELS],
        lambda: tensor(LABELS),
        lambda: list(tensor(LABELS)),
    ],
)
def test_one_label_for_each_photo(make):
    pd.testing.assert_frame_equal(scores(tags=make()), scores(tags=[[int(n)] for n in LABELS]))


def test_a_text_is_one_label_and_a_missing_one_is_none():
    labels = pd.Series(["red fox", "sea lion", None, "red fox"] * 15)
    assert scores(tags=labels).equals(
        scores(tags=[["red fox"], ["sea lion"], [], ["red fox"]] * 15)
    )


@pytest.mark.parametrize(
    "make",
    [
        lambda: OWNERS[:, None],
        lambda: dict(shuffled(OWNERS)),
        lambda: dict(enumerate(OWNERS)).values(),
        lambda: pd.DataFrame({"owner": OWNERS}),
        lambda: pd.Series(OWNERS, dtype="category"),
        lambda: tensor(OWNERS),
        lambda: list(tensor(OWNERS)),
    ],
)
def test_owners(make):
    expected = scores(owners=OWNERS.tolist())
    assert scores(owners=make()).equals(expected) and not expected.equals(scores())


def test_pandas_is_aligned_by_index():
    frame, expected = pd.DataFrame(VECTORS, NAMES), scores(owners=OWNERS)
    tags, owners = shuffled(LISTS, NAMES), pd.Series(OWNERS, NAMES)[::-1]
    assert scores(frame, tags, owners).equals(expected)  # whose `image` stays the row number
    assert scores(VECTORS, pd.Series(LISTS), shuffled(OWNERS)).equals(expected)
    assert scores(VECTORS, pd.Series(LISTS, NAMES), owners.to_dict()).equals(expected)
    checked = tagvote.TagModel("visual", k=5).fit(frame, tags, owners).check()
    assert checked["image"].tolist() == NAMES[expected["image"]].tolist()
    assert checked["score"].equals(expected["score"])


def test_a_shuffled_series_beside_an_array_is_in_doubt():
    with pytest.raises(ValueError, match="numbers the rows in another order"):
        tagvote.TagModel().fit(VECTORS, shuffled(LISTS))
    with pytest.raises(ValueError, match="numbers the rows in another order"):
        scores(VECTORS, shuffled(LISTS))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"vectors": None}, "vectors must have an entry for each photo"),
        ({"vectors": [[1, 2], [3]] * 30}, r"Row 1 of vectors has the shape \(1,\)"),
        ({"vectors": pd.DataFrame(VECTORS).assign(file=NAMES)}, "column 'file' of vectors"),
        ({"vectors": np.ma.masked_less(VECTORS, -3)}, "holds NaN"),
        ({"vectors": np.zeros((60, 2, 2))}, r"shape \(60, 2, 2\)"),
        ({"vectors": pd.DataFrame(VECTORS), "tags": pd.Series(LISTS, NAMES)}, "the label 'p0'"),
        ({"vectors": pd.DataFrame(VECTORS, OWNERS), "tags": pd.Series(LISTS)}, "repeat labels"),
        ({"tags": pd.Series(LISTS, NAMES), "owners": shuffled(OWNERS, NAMES)}, "different orders"),
        ({"tags": None}, "tags must have an entry"),
        ({"tags": "a" * 60}, "tags must have an entry"),
        ({"tags": ["sea", "sea, sky"] * 30}, r"tags\[1\] must be a list: 'sea, sky' may be"),
        ({"tags": [f"sea sky{n}" for n in range(60)]}, "may be one tag or several"),
        ({"tags": HOT * 2}, "is 2, but a matrix of tags holds only 0 and 1"),
        ({"tags": HOT * 0.7}, "is 0.7"),
        ({"tags": LABELS + 0.5}, "strings or integers, not 3.5"),
        ({"tags": [[b"sea"]] * 60}, "strings or integers"),
        ({"tags": [{"sea": 1, "sky": 0}] * 60}, "must be a list of tags"),
        ({"tags": pd.DataFrame({"file": NAMES, "sea": 1})}, "column 'file' of tags holds 'p0'"),
        ({"owners": dict(zip(NAMES, OWNERS, strict=True))}, "no index, so only row numbers"),
        ({"owners": set(range(60))}, "in order"),
        ({"owners": HOT}, "one value for each photo"),
        ({"owners": LISTS}, r"owners\[0\] must be a name"),
        ({"owners": OWNERS[1:]}, "owners has 59 entries"),
    ],
)
def test_bad_input_names_its_cause(given, message):
    with pytest.raises(ValueError, match=message):
        scores(**given)


def test_an_index_on_the_owners_alone_is_in_doubt():
    with pytest.warns(UserWarning, match="Only owners has an index"):
        tagvote.TagModel().fit(VECTORS, LISTS, pd.Series(OWNERS, NAMES))
