"""Work in blocks, on threads. Results never depend on how many threads there are."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ContextDecorator, ExitStack
from functools import lru_cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")


class Borrowed(ContextDecorator):
    """Holds a `change` to the process from the first entry to the last exit, on any threads."""

    def __init__(self, change: Callable[[], AbstractContextManager[object]]) -> None:
        self._change = change
        self._lock, self._changes, self._users = threading.Lock(), ExitStack(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._changes.enter_context(self._change())
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._changes.close()


class _OneBlasThread(ContextDecorator):
    """Some builds of BLAS have one limit for the process, and others one for each thread.

    The first kind is set on the first entry and restored on the last exit, by a spare thread whose
    own limits do not matter. Each entry then limits its own thread, which alters only the second.
    """

    def __init__(self) -> None:
        self._lock, self._of_process = threading.Lock(), ExitStack()
        self._of_threads: list[tuple[int, Any]] = []
        self._limited: ThreadpoolController | None = None

    def __enter__(self) -> None:
        with self._lock:
            if (libraries := _blas_libraries(len(sys.modules))) is not self._limited:
                self._of_process.enter_context(on_new_thread(lambda: libraries.limit(limits=1)))
                self._limited = libraries
            self._of_threads.append((threading.get_ident(), libraries.limit(limits=1)))

    def __exit__(self, *_: object) -> None:
        with self._lock:
            own = [entry for entry in self._of_threads if entry[0] == threading.get_ident()][-1]
            self._of_threads.remove(own)
            own[1].restore_original_limits()
            if not self._of_threads:
                self._limited = None
                on_new_thread(self._of_process.close)

    def limit_worker(self) -> None:
        """For the rest of this thread's life, if a limit is in force."""
        with self._lock:
            if self._limited is not None:
                self._limited.limit(limits=1)


@lru_cache(maxsize=1)
def _blas_libraries(_modules: int) -> ThreadpoolController:
    """Finding them reads the whole memory map, so it is done again only after an import."""
    return ThreadpoolController().select(user_api="blas")


# Blocks are spread over threads instead, so that their number cannot change the order of any sum.
one_blas_thread = _OneBlasThread()


def on_new_thread(function: Callable[[], Result]) -> Result:
    with ThreadPoolExecutor(1) as spare:
        return spare.submit(function).result()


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
    pool = ThreadPoolExecutor(threads, initializer=one_blas_thread.limit_worker)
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
