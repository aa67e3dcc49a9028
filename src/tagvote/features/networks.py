"""What the neural encoders share: their threads, their weights and their input."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageOps
from transformers.utils import logging

from tagvote.errors import InputError
from tagvote.formats.files import StrPath
from tagvote.formats.images import decode
from tagvote.parallel import on_new_thread

_setting_threads = threading.Lock()


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    """For this thread alone."""
    before = _swap_threads(count)
    try:
        yield
    finally:
        _swap_threads(before)


# Batches are spread over threads instead, which keeps the bits.
one_torch_thread = partial(torch_threads, 1)


def _swap_threads(count: int) -> int:
    """PyTorch also makes the count the default of new threads, which a spare thread takes back."""
    with _setting_threads:
        if (before := torch.get_num_threads()) != count:
            default = on_new_thread(torch.get_num_threads)
            torch.set_num_threads(count)
            on_new_thread(partial(torch.set_num_threads, default))
    return before


def central_squares(photos: Sequence[bytes], side: int) -> np.ndarray:
    """Bytes of shape photos × 3 × side × side."""
    # Decoding at four times the side is quick for large photos and still covers a panorama.
    images = (Image.fromarray(decode(photo, 4 * side)) for photo in photos)
    squares = [ImageOps.fit(image, (side, side), Image.Resampling.BICUBIC) for image in images]
    return np.stack([np.asarray(square) for square in squares]).transpose(0, 3, 1, 2)


@one_torch_thread()
def load_network(
    kind: Any, folder: StrPath, device: str, dtype: torch.dtype = torch.float32
) -> torch.nn.Module:
    """`kind` is a class of transformers, which may use only a part of the stored weights."""
    try:
        with _quietly():
            network, report = kind.from_pretrained(
                folder, local_files_only=True, dtype=dtype, output_loading_info=True
            )
    except Exception as error:  # of several libraries, by what is wrong with the files
        raise InputError(_not_the_network(kind, folder)) from error
    if report["missing_keys"]:  # they would be random
        raise InputError(_not_the_network(kind, folder))
    return network.to(device).eval()


def _not_the_network(kind: Any, folder: StrPath) -> str:
    return f"{Path(folder)} does not hold a {kind.__name__}, or its files are damaged."


@contextmanager
def _quietly() -> Iterator[None]:
    """Without a bar, and a table of the other tower's weights."""
    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()
