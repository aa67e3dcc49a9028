"""Work in blocks, on threads. Results never depend on how many threads there are."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ContextDecorator, ExitStack
from functools import lru_cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")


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


@lru_cache(maxsize=1)
def _libraries(_modules: int) -> ThreadpoolController:
    """Finding them reads the whole memory map, so it is done again only after an import."""
    return ThreadpoolController()


def _limit_blas() -> AbstractContextManager[object]:
    return _libraries(len(sys.modules)).limit(limits=1, user_api="blas")


# Blocks are spread over threads instead, so that their number cannot change the order of any sum.
one_blas_thread = Borrowed(_limit_blas, renew=True)


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def blocks(total: int, size: int) -> list[range]:
    return [range(start, min(start + size, total)) for start in range(0, total, size)]


def shard(total: int, number: int, shards: int) -> range:
    """Part `number`, from 0, of `shards` nearly equal parts."""
    return range(total * number // shards, total * (number + 1) // shards)


def thread_map(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """Like `map`, with few results waiting at a time. Meant to run under `one_blas_thread`."""
    pool = ThreadPoolExecutor(threads)
    try:
        waiting: deque[Future[Result]] = deque()
        for item in items:
            waiting.append(pool.submit(function, item))
            if len(waiting) > 2 * threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
