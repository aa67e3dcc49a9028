"""SigLIP 2, a pretrained pair of networks that give a photo and its description like vectors."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from tokenizers import Tokenizer
from transformers import SiglipTextModel, SiglipVisionModel

from tagvote.features.devices import Forward, on_device
from tagvote.features.layers import speed_up
from tagvote.features.networks import load_network, one_torch_thread
from tagvote.features.registry import ENCODERS, Describe, DescribeTexts, Settings
from tagvote.formats.files import StrPath
from tagvote.formats.images import decode

_SIDE = 224
_INSETS_BELOW = ENCODERS["siglip2"].insets_below
_TOKENS = 64  # as in training; with less padding the vectors are wrong
_TOKENS_AT_ONCE = 512  # in the fast layers, whose input then stays in the processor's cache


@contextmanager
def describer(settings: Settings, model: StrPath) -> Iterator[Describe]:
    """`model` is a folder with the networks' configuration, weights and tokenizer."""
    load, trial = partial(_tower, SiglipVisionModel, model), np.zeros((1, 3, _SIDE, _SIDE), "f4")
    with on_device(load, trial) as encode:
        yield lambda photos: encode(np.stack([_pixels(photo) for photo in photos]))


@contextmanager
def text_describer(settings: Settings, model: StrPath) -> Iterator[DescribeTexts]:
    load = partial(_tower, SiglipTextModel, model)
    with on_device(load, np.zeros((1, _TOKENS), int)) as encode:
        tokenizer = Tokenizer.from_file(str(Path(model, "tokenizer.json")))
        tokenizer.enable_truncation(_TOKENS)
        tokenizer.enable_padding(length=_TOKENS)
        yield lambda texts: encode(np.array([tokenizer.encode(t.lower()).ids for t in texts]))


@one_torch_thread()
def _tower(kind: Any, folder: StrPath, device: str) -> Forward:
    network, of_texts = load_network(kind, folder, device), kind is SiglipTextModel
    fast = speed_up(network.encoder.layers, only_last_token=of_texts)
    if fast:  # the float weights stay in memory for as long as any part of their file is mapped
        network, layers = load_network(kind, folder, device), network.encoder.layers
        network.encoder.layers = layers
    at_once = max(_TOKENS_AT_ONCE // network.embeddings.position_ids.numel(), 1)

    def pooled(tokens: torch.Tensor) -> torch.Tensor:
        if of_texts:
            return network.head(network.final_layer_norm(tokens[:, -1]))
        return network.head(network.post_layernorm(tokens))

    def apart(batch: torch.Tensor) -> Iterator[torch.Tensor]:
        """The last bits of a float32 product depend on its batch, so those take one input each."""
        for part in batch.split(at_once):
            tokens = torch.cat([network.embeddings(one) for one in part.split(1)])
            yield from map(pooled, network.encoder(tokens).last_hidden_state.split(1))

    @one_torch_thread()
    @torch.inference_mode()
    def encode(inputs: np.ndarray) -> np.ndarray:
        batch = torch.from_numpy(inputs).to(device)
        vectors = torch.cat([*apart(batch)]) if fast else network(batch).pooler_output
        return vectors.cpu().numpy()

    return encode


def _pixels(photo: bytes) -> np.ndarray:
    """The whole photo, squeezed into a square as in training.

    A tiny one is enlarged only threefold, on grey, or its blur and blocks would become the subject.
    """
    image = Image.fromarray(decode(photo, 4 * _SIDE))
    if max(image.size) < _INSETS_BELOW:
        inset = image.resize((3 * image.width, 3 * image.height), Image.Resampling.BICUBIC)
        image = Image.new("RGB", (_SIDE, _SIDE), "gray")
        image.paste(inset, ((_SIDE - inset.width) // 2, (_SIDE - inset.height) // 2))
    square = image.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR)
    return np.asarray(square, np.float32).transpose(2, 0, 1) / 127.5 - 1
