"""Exact products of matrices of small integers, in the widest instructions of an x86 processor.

A row is 32-bit lanes of four bytes. No value exceeds PEAK. In each BLOCK of a row, the lanes' low
halves are one GROUP and their high halves another, and no group is longer than LENGTH as a vector.
So two groups' products add up within 16 bits, by Cauchy and Schwarz. Without VNNI that takes two
instructions a step, where libraries need three.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from typing import Any

import numba
import numpy as np
from llvmlite import binding, ir
from numba.core import cgutils
from numba.extending import intrinsic

from tagvote.compiled import loose_kernel

PEAK, GROUP, BLOCK, LENGTH = 63, 64, 128, 181
OFFSET = PEAK + 1  # is added to the tokens' bytes, as the instructions take them unsigned

_FEATURES = (numba.config.CPU_FEATURES or binding.get_host_cpu_features().flatten()).split(",")
AVAILABLE = "+avx2" in _FEATURES
_BITS = 512 if "+avx512bw" in _FEATURES else 256
_VNNI = ("+avx512vnni" if _BITS == 512 else "+avxvnni") in _FEATURES
ROWS, _VECTORS = 6, _BITS // 128  # of a tile, whose sums take most of the registers
COLUMNS = _VECTORS * _BITS // 32
_LINE = 64  # bytes that the cache fetches together


def aligned(shape: tuple[int, ...], kind: type) -> np.ndarray:
    """An empty array that starts a cache line. Loads are quicker, and MKL's bits the same."""
    size = math.prod(shape) * np.dtype(kind).itemsize
    room = np.empty(size + _LINE, np.uint8)
    return room[-room.ctypes.data % _LINE :][:size].view(kind).reshape(shape)


def as_panels(weights: np.ndarray) -> np.ndarray:
    """Panels of COLUMNS outputs × runs × lanes × COLUMNS. A run is summed in the registers.

    Before its lanes stands the value from which its sums start, which makes up for OFFSET. In 16
    bits that may overflow, and the sums then overflow back.
    """
    lanes = weights.shape[1] if _VNNI else BLOCK // 4
    runs = weights.reshape(len(weights) // COLUMNS, COLUMNS, -1, lanes).transpose(0, 2, 3, 1)
    panels = aligned((*runs.shape[:2], 1 + lanes, COLUMNS), np.int32)
    panels[:, :, 1:] = runs
    kind = np.dtype(np.int32 if _VNNI else np.int16)
    by_byte = panels[:, :, 1:].view(np.int8).sum(axis=2, dtype=kind)
    sums = by_byte.reshape(*runs.shape[:2], -1, kind.itemsize).sum(axis=3, dtype=kind)
    panels[:, :, 0] = (-OFFSET * sums).view(np.int32)
    return panels


@loose_kernel
def multiply(
    tokens: np.ndarray,
    token_steps: np.ndarray,
    panels: np.ndarray,
    steps: np.ndarray,
    bias: np.ndarray,
    result: np.ndarray,
    adds: bool,
) -> None:
    """Write or add to `result` each sum, times its token's step and its output's, plus the bias."""
    sums = np.zeros((ROWS, COLUMNS), np.int32)
    runs, lanes = panels.shape[1], panels.shape[2] - 1
    lines_ahead = -(-panels.strides[0] * ROWS // (_LINE * len(tokens) * runs))
    for panel in range(len(panels)):
        left, weights = panel * COLUMNS, panels.ctypes.data + panel * panels.strides[0]
        ahead = weights + panels.strides[0]
        for top in range(0, len(tokens), ROWS):
            for row in range(top, top + ROWS):
                corner = result.ctypes.data + row * result.strides[0] + 4 * left
                _prefetch(corner, 4 * COLUMNS // _LINE + 1)
            for run in range(runs):
                ahead = _prefetch(ahead, lines_ahead)
                first = tokens.ctypes.data + top * tokens.strides[0] + 4 * run * lanes
                stride, part = tokens.shape[1], weights + run * panels.strides[1]
                _add_run(sums.ctypes.data, first, stride, part, lanes)
            for row in range(np.uint64(top), np.uint64(min(top + ROWS, len(result)))):
                within, step = row - np.uint64(top), token_steps[row]
                for column in range(min(COLUMNS, len(bias) - left)):
                    output = np.uint64(left + column)
                    value = np.float32(sums[within, column]) * step * steps[output] + bias[output]
                    result[row, output] = result[row, output] + value if adds else value
            sums[:] = 0


class _Emitter:
    """Writes LLVM's instructions, since no compiler finds these for a loop."""

    lanes, pairs, octets = (ir.VectorType(ir.IntType(bits), _BITS // bits) for bits in (32, 16, 8))

    def __init__(self, builder: ir.IRBuilder) -> None:
        self._builder = builder

    def call(self, name: str, result: ir.Type, *operands: ir.Value) -> ir.Value:
        kind = ir.FunctionType(result, [operand.type for operand in operands])
        function = cgutils.get_or_insert_function(self._builder.module, kind, f"llvm.{name}")
        return self._builder.call(function, operands)

    def at(self, address: ir.Value, kind: ir.Type, *indices: ir.Value | int) -> ir.Value:
        """A pointer to the item of that kind whose place is the sum of the indices."""
        pointer = self._builder.inttoptr(address, kind.as_pointer())
        for index in indices:
            place = address.type(index) if isinstance(index, int) else index
            pointer = self._builder.gep(pointer, [place])
        return pointer

    def load(self, address: ir.Value, kind: ir.Type, *indices: ir.Value | int) -> ir.Value:
        return self._builder.load(self.at(address, kind, *indices), align=4)

    @contextmanager
    def loop(self, count: ir.Value) -> Iterator[ir.Value]:
        """Never unrolled. For some processors LLVM would do that, and run out of registers."""
        with cgutils.for_range(self._builder, count) as loop:
            yield loop.index
            body, module = self._builder.block, self._builder.module
        hint = module.add_metadata(["llvm.loop.unroll.disable"])
        about = module.add_metadata([hint])
        about.operands = about, hint  # it must name itself first
        body.terminator.set_metadata("llvm.loop", about)

    def in_every_lane(self, lane: ir.Value) -> ir.Value:
        first = self._builder.insert_element(self.lanes(None), lane, lane.type(0))
        return self._builder.shuffle_vector(first, first, self.lanes(None))

    def plus_products(self, sums: ir.Value, tokens: ir.Value, weights: ir.Value) -> ir.Value:
        if _VNNI:
            return self.call(f"x86.avx512.vpdpbusd.{_BITS}", self.lanes, sums, tokens, weights)
        cast = self._builder.bitcast
        name = "x86.avx512.pmaddubs.w.512" if _BITS == 512 else "x86.avx2.pmadd.ub.sw"
        more = self.call(name, self.pairs, cast(tokens, self.octets), cast(weights, self.octets))
        return self._builder.add(sums, more)

    def widened(self, sums: ir.Value) -> ir.Value:
        name = "x86.avx512.pmaddw.d.512" if _BITS == 512 else "x86.avx2.pmadd.wd"
        ones = self.pairs([1] * self.pairs.count)
        return sums if _VNNI else self.call(name, self.lanes, sums, ones)


@intrinsic
def _add_run(_: Any, sums: Any, tokens: Any, stride: Any, run: Any, lanes: Any) -> Any:
    """Add a run's products with ROWS tokens, `stride` lanes apart, to a tile. Takes addresses."""

    def write(_context: Any, builder: ir.IRBuilder, _signature: Any, arguments: Any) -> None:
        (sums, tokens, stride, run, lanes), emit = arguments, _Emitter(builder)
        starts = [emit.load(run, emit.lanes if _VNNI else emit.pairs, v) for v in range(_VECTORS)]
        tile = {
            (row, vector): cgutils.alloca_once_value(builder, starts[vector])
            for row, vector in product(range(ROWS), range(_VECTORS))
        }
        with emit.loop(lanes) as lane:
            passed = builder.mul(lane, lanes.type(_VECTORS))
            weights = [emit.load(run, emit.lanes, passed, _VECTORS + v) for v in range(_VECTORS)]
            for row in range(ROWS):
                above = builder.mul(stride, stride.type(row))
                token = emit.in_every_lane(emit.load(tokens, ir.IntType(32), above, lane))
                for vector in range(_VECTORS):
                    held = tile[row, vector]
                    more = emit.plus_products(builder.load(held), token, weights[vector])
                    builder.store(more, held)
        for place, held in enumerate(tile.values()):
            total = builder.add(
                emit.load(sums, emit.lanes, place), emit.widened(builder.load(held))
            )
            builder.store(total, emit.at(sums, emit.lanes, place), align=4)

    return numba.void(*[numba.intp] * 5), write


@intrinsic
def _prefetch(_: Any, address: Any, lines: Any) -> Any:
    """Ask for cache lines, which need not exist. Returns the address after them."""

    def write(_context: Any, builder: ir.IRBuilder, _signature: Any, arguments: Any) -> ir.Value:
        (address, lines), emit = arguments, _Emitter(builder)
        size = builder.mul(lines, lines.type(_LINE))
        with cgutils.for_range_slice(builder, size.type(0), size, size.type(_LINE)) as (offset, _):
            read_into_second_level = map(ir.IntType(32), (0, 2, 1))
            line = emit.at(address, ir.IntType(8), offset)
            emit.call("prefetch.p0", ir.VoidType(), line, *read_into_second_level)
        return builder.add(address, size)

    return numba.intp(numba.intp, numba.intp), write
