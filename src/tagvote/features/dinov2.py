"""DINOv2, a pretrained vision transformer: its class token beside the mean of its patch tokens."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from transformers import Dinov2Model

from tagvote.features.devices import Forward, on_device
from tagvote.features.networks import central_squares, load_network, one_torch_thread
from tagvote.features.registry import Describe, Settings
from tagvote.formats.files import StrPath

_MEAN = np.array([0.485, 0.456, 0.406], np.float32)[:, None, None]
_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)[:, None, None]


@contextmanager
def describer(settings: Settings, model: StrPath) -> Iterator[Describe]:
    """`model` is a folder with the network's configuration and weights."""

    def load(device: str) -> Forward:
        network = load_network(Dinov2Model, model, device)

        @one_torch_thread()
        @torch.inference_mode()
        def forward(squares: np.ndarray) -> np.ndarray:
            batch = torch.from_numpy((squares.astype(np.float32) / 255 - _MEAN) / _DEVIATION)
            tokens = network(pixel_values=batch.to(device)).last_hidden_state
            return torch.cat([tokens[:, 0], tokens[:, 1:].mean(dim=1)], dim=1).cpu().numpy()

        return forward

    side = settings["side"]
    with on_device(load, np.zeros((1, 3, side, side))) as forward:
        yield lambda photos: forward(central_squares(photos, side))
