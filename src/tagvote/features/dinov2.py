"""DINOv2, a pretrained vision transformer: its class token beside the mean of its patch tokens."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from transformers import Dinov2Model

from tagvote.features.squares import central_squares

VERSION = 1

_MEAN = np.array([0.485, 0.456, 0.406], np.float32)[:, None, None]
_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)[:, None, None]


def describer(settings: dict[str, Any], model: str) -> Callable[[Sequence[bytes]], np.ndarray]:
    """`model` is a folder with the network's configuration and weights."""
    torch.set_num_threads(1)  # batches are spread over threads instead, which keeps the bits
    device = "cuda" if torch.cuda.is_available() else "cpu"
    network = Dinov2Model.from_pretrained(model, local_files_only=True).to(device).eval()

    def describe(photos: Sequence[bytes]) -> np.ndarray:
        squares = central_squares(photos, settings["side"]).astype(np.float32)
        batch = torch.from_numpy((squares / 255 - _MEAN) / _DEVIATION).to(device)
        with torch.inference_mode():
            tokens = network(pixel_values=batch).last_hidden_state
            return torch.cat([tokens[:, 0], tokens[:, 1:].mean(dim=1)], dim=1).cpu().numpy()

    return describe
