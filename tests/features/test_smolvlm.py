"""A random network of SmolVLM's build, whose tokens are characters."""

import string

import colours
import numpy as np
import pandas as pd
import pytest
from running import snakemake

from tagvote.features import products

torch = pytest.importorskip("torch")
pytest.importorskip("transformers")


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    from tokenizers import Tokenizer, models
    from transformers import Idefics3Config, Idefics3ForConditionalGeneration

    folder, letters = tmp_path_factory.mktemp("tiny"), [*string.printable, " Yes", " No", "<image>"]
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2}
    sizes |= {"num_attention_heads": 2, "initializer_range": 0.3}
    config = Idefics3Config(
        vision_config=sizes | {"image_size": 16, "patch_size": 4},
        text_config=sizes | {"model_type": "llama", "vocab_size": len(letters), "pad_token_id": 0},
        image_token_id=len(letters) - 1,
        pad_token_id=0,
    )
    torch.manual_seed(0)
    Idefics3ForConditionalGeneration(config).bfloat16().save_pretrained(folder)
    tokenizer = Tokenizer(models.BPE({letter: n for n, letter in enumerate(letters)}, []))
    tokenizer.add_tokens(letters[-3:])
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder


def test_answers_are_those_of_the_whole_prompt_in_transformers(tiny, tmp_path, monkeypatch):
    from PIL import Image
    from tokenizers import Tokenizer
    from transformers import Idefics3ForConditionalGeneration

    from tagvote.features.smolvlm import asker

    colours.paint(photo := tmp_path / "0.png", 0)
    tokenizer = Tokenizer.from_file(str(tiny / "tokenizer.json"))
    network = Idefics3ForConditionalGeneration.from_pretrained(tiny, dtype=torch.float32)
    pixels = torch.tensor(np.array(Image.open(photo))).permute(2, 0, 1)[None, None] / 127.5 - 1

    def plainly(word):
        prompt = (
            f"<|im_start|>User:<fake_token_around_image><global-img>{'<image>' * 4}"
            f"<fake_token_around_image>Is there any {word} in this photo? Answer yes or no."
            "<end_of_utterance>\nAssistant:"
        )
        logits = network(torch.tensor([tokenizer.encode(prompt).ids]), pixel_values=pixels).logits
        return (logits[0, -1, -3] - logits[0, -1, -2]).item()

    words = ["dog", "cat", "fire engine"]
    with asker(tiny) as ask:
        assert ask(photo.read_bytes(), words)[1] == ask(photo.read_bytes(), words[1:])[0]
    monkeypatch.setattr(products, "AVAILABLE", False)
    with asker(tiny) as ask:
        assert ask(photo.read_bytes(), words) == pytest.approx(list(map(plainly, words)), abs=1e-3)


def test_the_workflow_looks_again_as_the_command_does(tiny, tmp_path, command):
    colours.write_collection(tmp_path)
    options = "--tags", tmp_path / "tags.csv", "--feature", "scd", "--out", tmp_path / "out"
    said = command("run", tmp_path / "photos", *options, "--model", tiny, "--second-look", 3)
    settings = "collection=table", "source=tags.csv", "collections={table: {images: photos}}"
    looking = "verdicts={second_look: 3}", f"smolvlm={{model: '{tiny}'}}"
    snakemake(tmp_path, "review", "--config", *settings, "features=[scd]", *looking)
    assert "on 3 of the photos" in said
    assert len(pd.read_parquet(tmp_path / "results/table/verdicts/answers.parquet")) == 3
    tables = (tmp_path / folder / "tags.csv" for folder in ("out", "reports/table/owner"))
    assert len({table.read_bytes() for table in tables}) == 1
