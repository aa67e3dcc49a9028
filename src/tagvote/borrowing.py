"""Changing a setting of the whole process for a while, as a guest in someone else's program."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, ContextDecorator, ExitStack


class Borrowed(ContextDecorator):
    """Holds `change` from the first entry to the last exit, in whatever order threads leave.

    With `renew`, every entry makes the change again, to reach libraries that have loaded since.
    """

    def __init__(
        self, change: Callable[[], AbstractContextManager[object]], renew: bool = False
    ) -> None:
        self._change, self._renew = change, renew
        self._lock, self._changes, self._users = threading.Lock(), ExitStack(), 0

    def __enter__(self) -> None:
        with self._lock:
            if self._renew or not self._users:
                self._changes.enter_context(self._change())
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._changes.close()
