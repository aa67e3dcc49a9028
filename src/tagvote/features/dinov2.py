"""DINOv2, a pretrained vision transformer: its class token beside the mean of its patch tokens."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from transformers import Dinov2Model

from tagvote.features.networks import best_device, central_squares, load_network, one_torch_thread
from tagvote.features.registry import Describe, Settings
from tagvote.formats.files import StrPath

_MEAN = np.array([0.485, 0.456, 0.406], np.float32)[:, None, None]
_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)[:, None, None]


@contextmanager
def describer(settings: Settings, model: StrPath) -> Iterator[Describe]:
    """`model` is a folder with the network's configuration and weights."""
    network, device = load_network(Dinov2Model, model), best_device()

    def describe(photos: Sequence[bytes]) -> np.ndarray:
        squares = central_squares(photos, settings["side"]).astype(np.float32)
        batch = torch.from_numpy((squares / 255 - _MEAN) / _DEVIATION).to(device)
        with torch.inference_mode():
            tokens = network(pixel_values=batch).last_hidden_state
            return torch.cat([tokens[:, 0], tokens[:, 1:].mean(dim=1)], dim=1).cpu().numpy()

    with one_torch_thread:
        yield describe
