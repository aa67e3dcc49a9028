"""Loading a pretrained network onto the best device there is."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from transformers.utils import logging

from tagvote.errors import InputError
from tagvote.io.files import StrPath


def best_device() -> str:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def load_network(kind: Any, folder: StrPath) -> torch.nn.Module:
    """`kind` is a class of transformers, which may use only a part of the stored weights."""
    try:
        with _quietly():
            network, report = kind.from_pretrained(
                folder, local_files_only=True, dtype=torch.float32, output_loading_info=True
            )
    except Exception as error:  # of several libraries, by what is wrong with the files
        raise InputError(_not_the_network(kind, folder)) from error
    if report["missing_keys"]:  # they would be random
        raise InputError(_not_the_network(kind, folder))
    return network.to(best_device()).eval()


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
