"""The workflow, the command and Python give the same answers."""

import colours
import numpy as np
import pandas as pd
import pytest
from running import snakemake

import tagvote
from tagvote.store.folder import OutputFolder

FOR_THE_OWNER = (
    "tags.csv",
    "suggestions.csv",
    "reliable.csv",
    "merges.csv",
    "skipped.csv",
    "index.html",
)


def assert_same_folders(first, second):
    files = [*FOR_THE_OWNER, *(path.relative_to(first) for path in first.glob("review/**/*.*"))]
    assert len(files) > 10
    for name in files:
        assert (first / name).read_bytes() == (second / name).read_bytes(), name


def assert_same_rows(rows, out):
    """The stored results have the scores to the last bit."""
    folder = OutputFolder(out)
    results = folder.results()
    stored = results.decide(folder.marks(results), []).table.assign(
        image=results.photos["image"].array.take(results.tags["row"]), tag=results.tags["spelling"]
    )
    for column in ("image", "tag", "score", "verdict", "reason"):
        assert rows[column].tolist() == stored[column].tolist(), column


def test_on_photos_with_an_unreadable_one_judgements_and_a_k_beyond_the_voters(tmp_path, command):
    table = colours.write_collection(tmp_path).set_index("image")
    (tmp_path / "photos/7.png").write_text("damaged")
    judged, out = tmp_path / "judged.csv", tmp_path / "out"
    judged.write_text("image,tag,relevant\n1.png,green,0")
    options = "--tags", tmp_path / "tags.csv", "--judgements", judged, "-k", 50
    said = command("run", tmp_path / "photos", *options, "--feature", "scd+bovw", "--out", out)
    assert "k=50 is lowered to the 19 voters" in said

    mine = "{table: {images: photos, judgements: [judged.csv], studies: [review]}}"
    settings = "collection=table", "source=tags.csv", f"collections={mine}", "verdicts={k: 50}"
    snakemake(tmp_path, "review", "--config", *settings, "features=[scd+bovw]")
    assert_same_folders(out, tmp_path / "reports/table/owner")
    assert command("search", tmp_path / "reports/table/owner", "red") == command(
        "search", out, "red"
    )

    table = table.drop("7.png")
    with pytest.warns(UserWarning, match="adapts to these photos|lowered to the 19"):
        vectors = tagvote.embed(tmp_path / "photos" / table.index, feature="scd+bovw")
        model = tagvote.TagModel(k=50).fit(vectors, table["tags"].str.split("|"), table["owner"])
    assert_same_rows(model.calibrate(judged).check(), out)


def test_on_a_sixth_of_div400(real_data, tmp_path):
    source, out = tmp_path / "div400", tmp_path / "out"
    table = pd.read_csv(real_data / "div400/photos.csv", dtype="str", keep_default_na=False)[:2500]
    source.mkdir()
    table.to_csv(source / "photos.csv", index=False)
    np.save(source / "embeddings.npy", np.load(real_data / "div400/embeddings.npy")[:2500])
    rows = tagvote.check(source / "photos.csv", embeddings=source / "embeddings.npy", out=out)
    assert_same_rows(rows, out)
    assert set(rows["verdict"]) >= {"keep", "review", "unknown"}

    table = table.set_index("image")
    given = np.load(source / "embeddings.npy"), table["tags"].str.split("|"), table["owner"]
    tagvote.TagModel().fit(*given).save(tmp_path / "model")
    assert_same_rows(tagvote.TagModel.load(tmp_path / "model").check(), out)
