"""Callers on two threads, each with settings of its own, enter and leave in every order."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import cv2
import faiss  # whose BLAS follows OpenMP, and so has a limit for each thread
import naive
import pytest
from threadpoolctl import ThreadpoolController, threadpool_limits

from tagvote.features import bovw
from tagvote.features.grid import to_grid
from tagvote.neighbors.approximate import search_approximately
from tagvote.neighbors.points import NO_RULES, Points
from tagvote.parallel import on_new_thread, one_blas_thread, thread_map

# A capital enters, and a small letter leaves.
ORDERS = pytest.mark.parametrize("order", ["ABab", "ABba", "AaBb", "ABAaba", "ABaAba"])


def play(order, hold, read, set_own, inside):
    """While it holds, a caller reads `inside`. In the end all read what they did at first."""
    with ThreadPoolExecutor(1) as a, ThreadPoolExecutor(1) as b:
        callers, held = {"a": a, "b": b}, {"a": [], "b": []}

        def everyone():
            return [a.submit(read).result(), b.submit(read).result(), read(), on_new_thread(read)]

        for count, caller in enumerate(callers.values(), 3):
            caller.submit(read).result()  # PyTorch starts a thread's count on its first use
            caller.submit(set_own, count).result()
        before = everyone()
        for move in order:
            name = move.lower()
            if move.isupper():
                held[name].append(stack := ExitStack())
                callers[name].submit(stack.enter_context, hold()).result()
            else:
                callers[name].submit(held[name].pop().close).result()
            assert all(callers[n].submit(read).result() == inside for n in held if held[n])
        assert everyone() == before
    return before


def blas_threads():
    pools = ThreadpoolController().select(user_api="blas").info()
    return {pool["num_threads"] for pool in pools if pool["threading_layer"] != "disabled"}


@ORDERS
def test_blas(order):
    with threadpool_limits(5, user_api="blas"):
        play(order, lambda: one_blas_thread, blas_threads, faiss.omp_set_num_threads, {1})


def test_workers_have_one_blas_thread_only_under_the_limit():
    with threadpool_limits(5, user_api="blas"):
        with one_blas_thread:
            assert list(thread_map(lambda _: blas_threads(), range(2), 2)) == [{1}, {1}]
        list(thread_map(str, range(2), 2))
        assert blas_threads() == {5}


@ORDERS
def test_torch(order):
    torch = pytest.importorskip("torch")
    from tagvote.features.networks import one_torch_thread

    @contextmanager
    def as_in_a_run():
        with one_blas_thread, one_torch_thread():
            yield

    usual = torch.get_num_threads()
    counts = play(order, as_in_a_run, torch.get_num_threads, torch.set_num_threads, 1)
    torch.set_num_threads(usual)
    assert counts == [3, 4, usual, 4]


@ORDERS
def test_opencv(order):
    usual = cv2.getNumThreads()
    counts = play(order, lambda: bovw.describer({}, {}), cv2.getNumThreads, cv2.setNumThreads, 1)
    cv2.setNumThreads(usual)
    assert counts == [4] * 4


def test_faiss():
    points = Points.of(to_grid(naive.planted(100)[0]))
    with threadpool_limits(5, user_api="openmp"):
        search_approximately(points, points, 3, NO_RULES, 0.5, 0, 2)
        assert faiss.omp_get_max_threads() == 5
