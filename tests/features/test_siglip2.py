"""On a few of scikit-image's photos. The first use of the real networks downloads 1.5 GB."""

import string
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import skimage.data
from PIL import Image
from running import snakemake

from tagvote.errors import InputError
from tagvote.features import products
from tagvote.features.grid import unit_length
from tagvote.features.pretrained import find_network
from tagvote.features.registry import ENCODERS

torch = pytest.importorskip("torch")
pytest.importorskip("transformers")

TAGS = {
    "chelsea": "cat|Katze|猫|submarine|2009",
    "coffee": "espresso|taza de café|giraffe",
    "astronaut": "space suit|Nikon",
    "rocket": "",
}


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    return find_network(ENCODERS["siglip2"].pretrained, tmp_path_factory.mktemp("network"))


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """Random networks of the same build, whose tokens are letters."""
    from tokenizers import Tokenizer, models
    from transformers import SiglipConfig, SiglipModel

    folder, letters = tmp_path_factory.mktemp("tiny"), ["?", *string.ascii_lowercase]
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2}
    sizes["num_attention_heads"] = 2
    torch.manual_seed(0)
    text = sizes | {"vocab_size": len(letters), "bos_token_id": 0, "eos_token_id": 0}
    SiglipModel(SiglipConfig(text_config=text, vision_config=sizes)).save_pretrained(folder)
    ids = {letter: number for number, letter in enumerate(letters)}
    Tokenizer(models.BPE(ids, [], unk_token="?")).save(str(folder / "tokenizer.json"))
    return folder


@pytest.fixture
def photos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tagvote.features.meanings.cache_folder", lambda: tmp_path / "user")
    names = [f"{name}.png" for name in TAGS]
    for name, file in zip(TAGS, names, strict=True):
        Image.fromarray(getattr(skimage.data, name)()).save(file)
    pd.DataFrame({"image": names, "tags": TAGS.values()}).to_csv("tags.csv", index=False)
    return names


def test_both_towers_agree_with_the_plain_path_and_ignore_the_batch(tiny, photos, monkeypatch):
    encoder, files = ENCODERS["siglip2"], [Path(name).read_bytes() for name in photos]
    texts = [name * repeats for name in TAGS for repeats in (1, 5, 20)]
    for describer, given in ((encoder.describer, files), (encoder.text_describer, texts)):
        with describer({}, tiny) as describe:
            fast, alone = describe(given), np.vstack([describe([one]) for one in given])
        with monkeypatch.context() as patch:
            patch.setattr(products, "AVAILABLE", False)
            with describer({}, tiny) as describe:
                plain = describe(given)
        assert np.array_equal(fast, alone) or not products.AVAILABLE
        assert np.linalg.norm(fast - plain) < 0.2 * np.linalg.norm(plain - plain.mean(axis=0))


def test_the_vectors_are_those_of_transformers(network, photos):
    from transformers import SiglipImageProcessorPil, SiglipVisionModel

    with ENCODERS["siglip2"].describer({}, network) as describe:
        ours = describe([Path(name).read_bytes() for name in photos[:2]])
    processor = SiglipImageProcessorPil(resample=Image.Resampling.BILINEAR)
    with torch.inference_mode():
        pixels = processor([Image.open(name) for name in photos[:2]], return_tensors="pt")
        plain = SiglipVisionModel.from_pretrained(network)(**pixels).pooler_output.numpy()
    assert (unit_length(ours) * unit_length(plain)).sum(axis=1).min() > 0.99


def test_a_run_knows_words_in_any_language(network, photos, command, monkeypatch):
    monkeypatch.setattr("tagvote.features.extraction._digest", str)  # spares reading 1.5 GB
    command("run", "tags.csv", "--model", network, "--out", "out")
    verdicts = pd.read_csv("out/tags.csv").set_index("tag")["verdict"]
    kept = {"cat", "Katze", "猫", "espresso", "taza de café", "space suit"}
    assert set(verdicts.index[verdicts == "keep"]) == kept and "remove" not in set(verdicts)
    found = command("search", "out", "--text", "A launch pad at dusk " + "and more " * 40)
    assert found.splitlines()[1].startswith("rocket.png")


def test_the_workflow_gives_the_commands_files(tiny, photos, command, monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.hf_hub_download", None)
    command("run", "tags.csv", "--model", tiny, "--out", "out")
    settings = "collection=table", "source=tags.csv", "collections={table: {studies: [review]}}"
    feature = "features=[siglip2]", f"siglip2={{model: {tiny}}}"
    snakemake(tmp_path, "review", "--config", *settings, *feature)
    assert pd.read_csv("out/tags.csv")["score"].nunique() > 5
    for name in ("tags.csv", "suggestions.csv", "merges.csv"):
        assert Path("reports/table/owner", name).read_bytes() == Path("out", name).read_bytes()


def test_another_network_is_refused(tmp_path):
    from transformers import Dinov2Config, Dinov2Model

    Dinov2Model(
        Dinov2Config(hidden_size=16, num_hidden_layers=1, num_attention_heads=2)
    ).save_pretrained(tmp_path)
    with (
        pytest.raises(InputError, match="does not hold a Siglip"),
        ENCODERS["siglip2"].describer({}, tmp_path),
    ):
        pass


def test_a_tiny_photo_is_enlarged_only_threefold():
    from tagvote.features.siglip2 import _pixels
    from tagvote.formats.images import as_file

    white = [(_pixels(as_file(Image.new("L", (n, 30), 255)))[0] == 1).sum() for n in (32, 74, 75)]
    assert white == [96 * 90, 222 * 90, 224 * 224]
