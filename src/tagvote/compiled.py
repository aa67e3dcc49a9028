"""How this package compiles its inner loops."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.cpython.unsafe.numbers import trailing_zeros as lowest_set_bit
from numba.extending import intrinsic

__all__ = ["kernel", "loose_kernel", "lowest_set_bit", "use_widest_vectors"]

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


@intrinsic
def use_widest_vectors(_: Any) -> Any:
    """In the calling kernel. On Intel's processors LLVM would stop at half of their 512 bits."""

    def write(_context: Any, builder: Any, _signature: Any, _arguments: Any) -> None:
        # llvmlite's own `add` knows no attribute that has a value.
        set.add(builder.function.attributes, '"prefer-vector-width"="512"')

    return numba.void(), write
