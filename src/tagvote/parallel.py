"""Work in blocks, on threads. Results never depend on how many threads there are."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import lru_cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from tagvote.borrowing import Borrowed

Item = TypeVar("Item")
Result = TypeVar("Result")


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
