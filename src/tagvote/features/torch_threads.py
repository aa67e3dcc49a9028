"""PyTorch's number of threads, which belongs to the whole process."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import torch

from tagvote.borrowing import Borrowed


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


# Batches are spread over threads instead, which keeps the bits.
one_torch_thread = Borrowed(partial(torch_threads, 1))
