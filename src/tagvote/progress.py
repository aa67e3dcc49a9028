"""How work tells of itself. Python, the command and a workflow's job each listen in their way."""

import inspect
import traceback
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")

_BAR = "{desc:<23}{percentage:4.0f}% |{bar:30}| {elapsed}, {remaining} left"


class Listener:
    """As suits a call from Python: warnings, and bars if there is a terminal."""

    def say(self, text: str) -> None:
        """What is going on."""

    def detail(self, text: str) -> None:
        """What only a log needs."""

    def caution(self, text: str) -> None:
        """That the user may not get what they meant."""
        self.notice(text)

    def notice(self, text: str) -> None:
        """Something about the data that bears on the results."""
        stack = traceback.walk_stack(inspect.currentframe())
        modules = [frame.f_globals.get("__name__", "") for frame, _ in stack]
        ours = [n for n, module in enumerate(modules) if module.partition(".")[0] == "tagvote"]
        warnings.warn(text, stacklevel=ours[-1] + 2)  # points at the caller of the package

    def finish(self, title: str) -> None:
        """That a step has ended."""

    def advance(self, done: int, total: int) -> None:
        if (bar := _bar.get()) is not None:
            if not done:
                bar.reset(total)
            bar.update(done - bar.n)


class Silent(Listener):
    def notice(self, text: str) -> None:
        """Whoever asks has another way to learn of it."""


_listener = ContextVar("listener", default=Listener())  # noqa: B039 (it has no state)
_bar: ContextVar["tqdm | None"] = ContextVar("bar", default=None)


def listener() -> Listener:
    return _listener.get()


@contextmanager
def listening(chosen: Listener) -> Iterator[None]:
    token = _listener.set(chosen)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def step(title: str) -> Iterator[None]:
    """A stretch of work with one bar, which each loop under `with_progress` fills."""
    with tqdm(desc=title, total=1, bar_format=_BAR, leave=False, disable=None) as bar:
        token = _bar.set(bar)
        try:
            yield
        finally:
            _bar.reset(token)
    listener().finish(title)


def with_progress(items: Iterable[Item], total: int) -> Iterator[Item]:
    if total:
        listener().advance(0, total)
    for done, item in enumerate(items, 1):
        listener().advance(done, total)
        yield item
