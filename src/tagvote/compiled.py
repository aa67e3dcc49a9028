"""How this package compiles its inner loops."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.cpython.unsafe.numbers import trailing_zeros as lowest_set_bit

__all__ = ["kernel", "loose_kernel", "lowest_set_bit"]

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function, fastmath: set[str] | bool = False) -> Function:
    """Compile without the GIL, and by default so that sums keep their order."""
    compiled = numba.njit(nogil=True, error_model="numpy", fastmath=fastmath)(function)
    with suppress(RuntimeError):  # the package and the home folder are both read-only
        compiled.enable_caching()
    return cast(Function, compiled)


def loose_kernel(function: Function) -> Function:
    """Its sums are vectorised, so their last bits repeat only on one kind of processor."""
    return kernel(function, {"reassoc", "contract", "nsz", "nnan"})
