"""Where a network runs: on the device that was asked for or found, or else on the processor."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from tagvote.errors import InputError
from tagvote.progress import listener

DEVICES = ("cpu", "cuda", "mps")
_asked: ContextVar[str | None] = ContextVar("device", default=None)

Forward = Callable[[Any], Any]  # from a batch as an array to its vectors


@contextmanager
def using_device(name: str | None) -> Iterator[None]:
    """For the networks that are loaded meanwhile. None is the best that PyTorch finds."""
    if name not in (None, *DEVICES):
        raise InputError(f"device must be one of {', '.join(DEVICES)}, not {name!r:.60}.")
    token = _asked.set(name)
    try:
        yield
    finally:
        _asked.reset(token)


@contextmanager
def on_device(load: Callable[[str], Forward], trial: Any) -> Iterator[Forward]:
    """`load` puts a network on a device. Any thread may call what this yields.

    An old card claims to be available, and fails at its first kernel. So a `trial` batch is run.
    """
    if (device := _asked.get() or _best_device()) != "cpu":
        with ThreadPoolExecutor(1) as only:  # a second thread on MPS aborts the process
            try:
                forward = only.submit(load, device).result()
                only.submit(forward, trial).result()
            except (RuntimeError, AssertionError) as error:  # the latter from a build without it
                cause = str(error).strip().partition("\n")[0].rstrip(".")
                listener().notice(f"The device {device} failed ({cause}), so the CPU is used.")
            else:
                yield lambda batch: only.submit(forward, batch).result()
                return
    yield load("cpu")


def _best_device() -> str:
    import torch  # late, as the command's parser imports this module

    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"
