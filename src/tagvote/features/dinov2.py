"""DINOv2 (Oquab et al., 2023): the class token of a pretrained vision transformer."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from transformers import Dinov2Model

from tagvote.features.squares import central_squares

VERSION = 1

_MEAN = np.array([0.485, 0.456, 0.406], np.float32)[:, None, None]
_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)[:, None, None]


def describer(
    settings: dict[str, Any], model: str
) -> Callable[[Sequence[bytes]], np.ndarray]:
    """`model` is a folder with the network's configuration and weights."""
    torch.set_num_threads(1)  # batches are spread over threads instead, which keeps the bits
    device = "cuda" if torch.cuda.is_available() else "cpu"
    network = Dinov2Model.from_pretrained(model, local_files_only=True).to(device).eval()

    def describe(photos: Sequence[bytes]) -> np.ndarray:
        squares = central_squares(photos, settings["side"]).astype(np.float32)
        batch = torch.from_numpy((squares / 255 - _MEAN) / _DEVIATION).to(device)
        with torch.inference_mode():
            return network(pixel_values=batch).last_hidden_state[:, 0].cpu().numpy()

    return describe
