"""SigLIP 2, a pretrained pair of networks that give a photo and its description like vectors."""

from collections.abc import Iterator, Sequence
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
from tagvote.features.int8 import int8_layer, replace_linear_layers
from tagvote.features.networks import load_network, one_torch_thread
from tagvote.features.registry import Describe, DescribeTexts, Settings
from tagvote.formats.files import StrPath
from tagvote.formats.images import decode

_SIDE = 224
_TOKENS = 64  # as in training; with less padding the vectors are wrong
_TEXTS_AT_ONCE = 8


@contextmanager
def describer(settings: Settings, model: StrPath) -> Iterator[Describe]:
    """`model` is a folder with the networks' configuration, weights and tokenizer."""
    load, trial = partial(_tower, SiglipVisionModel, model, 1), np.zeros((1, 3, _SIDE, _SIDE), "f4")
    with on_device(load, trial) as encode:
        yield lambda photos: encode(np.stack([_pixels(photo) for photo in photos]))


@contextmanager
def text_describer(settings: Settings, model: StrPath) -> Iterator[DescribeTexts]:
    tokenizer = Tokenizer.from_file(str(Path(model, "tokenizer.json")))
    tokenizer.enable_truncation(_TOKENS)
    tokenizer.enable_padding(length=_TOKENS)

    def describe(texts: Sequence[str]) -> np.ndarray:
        return encode(np.array([tokenizer.encode(text.lower()).ids for text in texts]))

    load = partial(_tower, SiglipTextModel, model, _TEXTS_AT_ONCE)
    with on_device(load, np.zeros((1, _TOKENS), int)) as encode:
        yield describe


@one_torch_thread()
def _tower(kind: Any, folder: StrPath, at_once: int, device: str) -> Forward:
    """In integers, `at_once` inputs are as many tokens as stay in the processor's cache."""
    network = load_network(kind, folder, device)
    rounded = int8_layer() if device == "cpu" else None
    if rounded:
        replace_linear_layers(network.encoder, rounded)
        for layer in network.encoder.layers:
            # The form with tanh differs by less than the rounding, and is several times slower.
            layer.mlp.activation_fn = torch.nn.GELU()

    @one_torch_thread()
    @torch.inference_mode()
    def encode(inputs: np.ndarray) -> np.ndarray:
        batch = torch.from_numpy(inputs).to(device)
        parts = batch.split(at_once if rounded.keeps_inputs_apart else 1) if rounded else [batch]
        return torch.cat([network(part).pooler_output for part in parts]).cpu().numpy()

    return encode


def _pixels(photo: bytes) -> np.ndarray:
    """The whole photo, squeezed into a square as in training."""
    image = Image.fromarray(decode(photo, 4 * _SIDE))
    square = image.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR)
    return np.asarray(square, np.float32).transpose(2, 0, 1) / 127.5 - 1
