"""A stand-in for Kennedy's unpublished network: a convolutional autoencoder with a 1,024-D code."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise

import numpy as np
import torch
from torch import nn

from tagvote.features.networks import central_squares, one_torch_thread, torch_threads
from tagvote.features.registry import Describe, Photos, Settings
from tagvote.parallel import blocks, thread_map
from tagvote.progress import with_progress

_SIDE = 64
_CHANNELS = (3, 32, 64, 96, 128, 256)  # five halvings leave 2 × 2 × 256 values
_BATCH = 64
_TRAINING_THREADS = 2  # fixed, because the weights depend on it in their last bits
_HELD_OUT_SHARE = 0.1


def untrained(seed: int) -> nn.Sequential:
    """The encoder and the decoder, in that order."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        encoder: list[nn.Module] = []
        decoder: list[nn.Module] = []
        for narrow, wide in pairwise(_CHANNELS):
            encoder += [nn.Conv2d(narrow, wide, 4, 2, 1), nn.BatchNorm2d(wide), nn.ReLU()]
            last = narrow == _CHANNELS[0]
            after = [] if last else [nn.BatchNorm2d(narrow), nn.ReLU()]
            decoder = [nn.ConvTranspose2d(wide, narrow, 4, 2, 1), *after, *decoder]
        network = nn.Sequential(nn.Sequential(*encoder), nn.Sequential(*decoder))
    return network.to(memory_format=torch.channels_last).eval()


def trained(model: dict[str, np.ndarray]) -> nn.Sequential:
    network = untrained(0)
    network.load_state_dict({name: torch.tensor(model[name]) for name in network.state_dict()})
    return network


def load_squares(photos: Photos, rows: np.ndarray, threads: int) -> np.ndarray:
    def load(block: range) -> np.ndarray:
        return central_squares([photos[row] for row in rows[block]], _SIDE)

    return np.concatenate(list(thread_map(load, blocks(len(rows), _BATCH), threads)))


def as_input(squares: np.ndarray) -> torch.Tensor:
    batch = torch.from_numpy(squares).float() / 255 - 0.5
    return batch.contiguous(memory_format=torch.channels_last)


def run(network: nn.Module, squares: np.ndarray) -> np.ndarray:
    """The network's output, one flat row per photo."""
    with torch.inference_mode():
        batches = (squares[block.start : block.stop] for block in blocks(len(squares), _BATCH))
        return np.concatenate([network(as_input(batch)).flatten(1).numpy() for batch in batches])


@torch_threads(_TRAINING_THREADS)
@torch.enable_grad()  # whatever the caller has set
def fit(photos: Photos, settings: Settings, seed: int, threads: int) -> dict[str, np.ndarray]:
    """The weights, the mean code (`centre`), and the rows that training never saw (`held_out`)."""
    rng = np.random.default_rng(seed)
    rows = rng.permutation(len(photos))[: settings["max_photos"]]
    held_out, training = np.split(rows, [max(1, round(_HELD_OUT_SHARE * len(rows)))])
    squares = load_squares(photos, training, threads)
    batches = [
        batch
        for _ in range(settings["epochs"])
        for batch in np.array_split(rng.permutation(len(squares)), -(-len(squares) // _BATCH))
    ]
    network = untrained(seed).train()
    optimizer = torch.optim.Adam(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-3, total_steps=len(batches))
    for batch in with_progress(batches, len(batches)):
        images = as_input(squares[batch])
        optimizer.zero_grad()
        nn.functional.mse_loss(network(images), images).backward()
        optimizer.step()
        schedule.step()
    centre = run(network.eval()[0], squares[:4096]).mean(axis=0)
    weights = {name: value.contiguous().numpy() for name, value in network.state_dict().items()}
    return {**weights, "centre": centre, "held_out": np.sort(held_out)}


@contextmanager
def describer(settings: Settings, model: dict[str, np.ndarray]) -> Iterator[Describe]:
    with one_torch_thread():
        encoder = trained(model)[0]

    @one_torch_thread()
    def describe(photos: Sequence[bytes]) -> np.ndarray:
        return run(encoder, central_squares(photos, _SIDE)) - model["centre"]

    yield describe
