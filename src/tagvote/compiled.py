"""How this package compiles its inner loops."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.cpython.unsafe.numbers import trailing_zeros as lowest_set_bit

__all__ = ["kernel", "lowest_set_bit"]

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile without fast-math, so that sums keep their order, and without the GIL."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # the package and the home folder are both read-only
        compiled.enable_caching()
    return cast(Function, compiled)
