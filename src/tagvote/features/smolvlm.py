"""SmolVLM, a small vision-language model, asked whether a photo shows a word."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from tokenizers import Tokenizer
from transformers import Idefics3ForConditionalGeneration

from tagvote.features.devices import Forward, on_device
from tagvote.features.layers import speed_up
from tagvote.features.networks import load_network, one_torch_thread
from tagvote.formats.files import StrPath
from tagvote.formats.images import decode

Ask = Callable[[bytes, Sequence[str]], np.ndarray]

_BEFORE_PHOTO = "<|im_start|>User:<fake_token_around_image><global-img>"
_AFTER_PHOTO = "<fake_token_around_image>Is there any"
_QUESTION = " {} in this photo? Answer yes or no.<end_of_utterance>\nAssistant:"
_ANSWERS = " Yes", " No"


@contextmanager
def asker(model: StrPath) -> Iterator[Ask]:
    """From a photo's file and some words to the log odds of yes for each, on any thread."""
    tokenizer = Tokenizer.from_file(str(Path(model, "tokenizer.json")))
    trial = np.zeros((1, 1, 3), np.uint8), ["dog"]
    with on_device(partial(_load, model, tokenizer), trial) as forward:
        yield lambda photo, words: forward((decode(photo, 1024), words))


@one_torch_thread()
def _load(folder: StrPath, tokenizer: Tokenizer, device: str) -> Forward:
    network: Any = load_network(Idefics3ForConditionalGeneration, folder, device, torch.bfloat16)
    eyes, reader = network.model.vision_model, network.model.text_model
    for layers in (eyes.encoder.layers, reader.layers):
        for place in range(len(layers)):  # one by one, as all would take 2 GB in float32
            one = layers[place : place + 1].float()
            speed_up(one)
            layers[place] = one[0]
    answers = [tokenizer.encode(answer).ids[0] for answer in _ANSWERS]
    yes, no = network.lm_head.weight[answers].detach().float()
    model, side = network.model.float(), network.config.vision_config.image_size

    def embedded(text: str) -> torch.Tensor:
        return reader.embed_tokens(torch.tensor([tokenizer.encode(text).ids], device=device))

    @one_torch_thread()
    @torch.inference_mode()
    def forward(asked: tuple[np.ndarray, Sequence[str]]) -> np.ndarray:
        square = Image.fromarray(asked[0]).resize((side, side), Image.Resampling.BICUBIC)
        pixels = np.asarray(square, np.float32).transpose(2, 0, 1)[None] / 127.5 - 1
        seen = model.connector(eyes(torch.from_numpy(pixels).to(device)).last_hidden_state)
        opening = torch.cat([embedded(_BEFORE_PHOTO), seen, embedded(_AFTER_PHOTO)], dim=1)
        read = reader(inputs_embeds=opening, use_cache=True).past_key_values
        questions = [embedded(_QUESTION.format(word)) for word in asked[1]]
        lengths, odds = np.array([q.shape[1] for q in questions]), np.empty(len(questions))
        for length in np.unique(lengths):  # since padding would change the last bits
            alike, cache = np.flatnonzero(lengths == length), deepcopy(read)
            cache.batch_repeat_interleave(len(alike))
            batch = torch.cat([questions[place] for place in alike])
            states = reader(inputs_embeds=batch, past_key_values=cache).last_hidden_state
            odds[alike] = [float(state[-1] @ (yes - no)) for state in states]
        return odds

    return forward
