"""Exact products of matrices of small integers, in the widest instructions of an x86 processor.

A row is 32-bit lanes of four bytes. No value exceeds PEAK. In each BLOCK of a row, the lanes' low
halves are one GROUP and their high halves another, and no group is longer than LENGTH as a vector.
So two groups' products add up within 16 bits, by Cauchy and Schwarz. Without VNNI that takes two
instructions a step, where libraries need three. AMX multiplies the same panels, 16 lanes at a time.
"""

import ctypes
import sys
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
_ROWS, _VECTORS = 6, _BITS // 128  # of a tile, whose sums take most of the registers
_COLUMNS = _VECTORS * _BITS // 32
_AMX_BUILT = sys.platform == "linux" and "+amx-int8" in _FEATURES
_ASK_FOR_AMX = 158, 0x1023, 18  # arch_prctl, ARCH_REQ_XCOMP_PERM and XFEATURE_XTILEDATA
# Kernels read none of these three, as they are cached and the next process may be refused AMX.
AMX = _AMX_BUILT and ctypes.CDLL(None).syscall(*_ASK_FOR_AMX) == 0
ROWS, COLUMNS = (32, 32) if AMX else (_ROWS, _COLUMNS)
# The first palette, and eight registers of 64 bytes by 16 rows.
_AMX_SHAPES = np.array([1, *[0] * 15, *[64, 0] * 8, *[0] * 16, *[16] * 8, *[0] * 8], np.uint8)
OUTPUTS = 16  # are finished together, so a layer must have a multiple
_LANE = ir.IntType(32)
_LINE = 64  # bytes that the cache fetches together


@loose_kernel
def aligned(rows: int, lanes: int) -> np.ndarray:
    """Empty lanes that start a cache line. Loads are quicker, and MKL's bits the same."""
    room = np.empty(rows * lanes + _LINE // 4, np.int32)
    start = -np.int64(room.ctypes.data) % _LINE // 4
    return room[start : start + rows * lanes].reshape(rows, lanes)


def as_panels(weights: np.ndarray) -> np.ndarray:
    """Panels of COLUMNS outputs × runs × lanes × COLUMNS. A run is summed in the registers.

    Before its lanes stands the value from which its sums start, which makes up for OFFSET. In 16
    bits that may overflow, and the sums then overflow back.
    """
    lanes = weights.shape[1] if _VNNI else BLOCK // 4
    runs = weights.reshape(len(weights) // COLUMNS, COLUMNS, -1, lanes).transpose(0, 2, 3, 1)
    panels = aligned(runs[:, :, 0].size, 1 + lanes).reshape(*runs.shape[:2], 1 + lanes, COLUMNS)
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
    amx: bool,
) -> None:
    """Each sum times its token's step and its output's, plus the bias.

    That is added to the lanes of `result` as float32, or written over them as bfloat16.
    """
    runs, lanes, columns = panels.shape[1], panels.shape[2] - 1, panels.shape[3]
    rows, size = columns if amx else _ROWS, 4 if adds else 2
    sums = aligned(rows, columns)
    lines_ahead = -(-panels.strides[0] * rows // (_LINE * len(tokens) * runs))
    if amx:
        _start_amx(_AMX_SHAPES.ctypes.data)
    for panel in range(len(panels)):
        left, weights = panel * columns, panels.ctypes.data + panel * panels.strides[0]
        ahead = weights + panels.strides[0]
        for top in range(0, len(tokens), rows):
            for row in range(top, top + rows):
                corner = result.ctypes.data + row * result.strides[0] + size * left
                _prefetch(corner, -(-size * columns // _LINE))
            if not amx:
                sums[:] = 0
            for run in range(runs):
                ahead = _prefetch(ahead, lines_ahead)
                first = tokens.ctypes.data + top * tokens.strides[0] + 4 * run * lanes
                stride, part = tokens.shape[1], weights + run * panels.strides[1]
                if amx:
                    _run_in_amx(sums.ctypes.data, first, stride, part, lanes)
                else:
                    _add_run(sums.ctypes.data, first, stride, part, lanes, "vpdpbusd")
            for output in range(left, min(left + columns, len(bias)), OUTPUTS):
                factors, shifts = steps.ctypes.data + 4 * output, bias.ctypes.data + 4 * output
                for row in range(top, min(top + rows, len(result))):
                    found = sums.ctypes.data + 4 * ((row - top) * columns + output - left)
                    place = result.ctypes.data + row * result.strides[0] + size * output
                    _finish(found, token_steps[np.uint64(row)], factors, shifts, place, adds)


def grid_products(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """`left @ right.T` of grid vectors, in float32. VNNI makes integers twice as fast."""
    if not _VNNI:
        return left.astype(np.float32) @ right.astype(np.float32).T
    result = np.empty((len(left), len(right)), np.float32)
    _multiply_pairs(_as_pairs(left, _ROWS), _as_pairs(right, _COLUMNS), result)
    return result


def _as_pairs(vectors: np.ndarray, multiple: int) -> np.ndarray:
    rows, width = vectors.shape
    padded = np.zeros((rows + -rows % multiple, width + width % 2), np.int16)
    np.copyto(padded[:rows, :width], vectors)  # refuses floats, which `=` would cut
    return padded.view(np.int32)


@loose_kernel
def _multiply_pairs(left: np.ndarray, right: np.ndarray, result: np.ndarray) -> None:
    lanes = left.shape[1]
    panel, sums = aligned(1 + lanes, _COLUMNS), aligned(_ROWS, _COLUMNS)
    panel[0] = 0
    for first in range(0, len(right), _COLUMNS):
        for lane in range(lanes):
            for column in range(_COLUMNS):
                panel[1 + lane, column] = right[np.uint64(first + column), lane]
        for top in range(0, len(left), _ROWS):
            for row in range(top, top + _ROWS):
                _prefetch(result.ctypes.data + row * result.strides[0] + 4 * first, _VECTORS + 1)
            sums[:] = 0
            rows = left.ctypes.data + top * left.strides[0]
            # No sum saturates, but LLVM would split the plain instruction in two.
            _add_run(sums.ctypes.data, rows, lanes, panel.ctypes.data, lanes, "vpdpwssds")
            for row in range(min(_ROWS, len(result) - top)):
                for column in range(min(_COLUMNS, result.shape[1] - first)):
                    result[np.uint64(top + row), np.uint64(first + column)] = sums[row, column]


class _Emitter:
    """Writes LLVM's instructions, since no compiler finds these for a loop."""

    lanes, pairs, octets = (ir.VectorType(ir.IntType(bits), _BITS // bits) for bits in (32, 16, 8))

    def __init__(self, builder: ir.IRBuilder) -> None:
        self._builder = builder

    def call(self, name: str, result: ir.Type, *operands: ir.Value) -> ir.Value:
        kind = ir.FunctionType(result, [operand.type for operand in operands])
        function = cgutils.get_or_insert_function(self._builder.module, kind, f"llvm.{name}")
        return self._builder.call(function, operands)

    def amx(self, name: str, *operands: ir.Value | int) -> None:
        """Plain numbers name its registers."""
        if _AMX_BUILT:
            given = (ir.IntType(8)(o) if isinstance(o, int) else o for o in operands)
            self.call(f"x86.{name}", ir.VoidType(), *given)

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

    def in_every_lane(self, lane: ir.Value, count: int = _BITS // 32) -> ir.Value:
        first = self._builder.insert_element(ir.VectorType(lane.type, count)(None), lane, _LANE(0))
        return self._builder.shuffle_vector(first, first, ir.VectorType(_LANE, count)(None))

    def plus_products(
        self, vnni: str, sums: ir.Value, tokens: ir.Value, weights: ir.Value
    ) -> ir.Value:
        if _VNNI:
            return self.call(f"x86.avx512.{vnni}.{_BITS}", self.lanes, sums, tokens, weights)
        cast = self._builder.bitcast
        name = "x86.avx512.pmaddubs.w.512" if _BITS == 512 else "x86.avx2.pmadd.ub.sw"
        more = self.call(name, self.pairs, cast(tokens, self.octets), cast(weights, self.octets))
        return self._builder.add(sums, more)

    def widened(self, sums: ir.Value) -> ir.Value:
        name = "x86.avx512.pmaddw.d.512" if _BITS == 512 else "x86.avx2.pmadd.wd"
        ones = self.pairs([1] * self.pairs.count)
        return sums if _VNNI else self.call(name, self.lanes, sums, ones)


@intrinsic(prefer_literal=True)
def _add_run(_: Any, sums: Any, tokens: Any, stride: Any, run: Any, lanes: Any, vnni: Any) -> Any:
    """Add a run's products with _ROWS tokens, `stride` lanes apart, to a tile. Takes addresses.

    `vnni` names the instruction for lanes of four bytes, or for lanes of two 16-bit integers.
    """

    def write(_context: Any, builder: ir.IRBuilder, _signature: Any, arguments: Any) -> None:
        (sums, tokens, stride, run, lanes, _), emit = arguments, _Emitter(builder)
        starts = [emit.load(run, emit.lanes if _VNNI else emit.pairs, v) for v in range(_VECTORS)]
        tile = {
            (row, vector): cgutils.alloca_once_value(builder, starts[vector])
            for row, vector in product(range(_ROWS), range(_VECTORS))
        }
        with emit.loop(lanes) as lane:
            passed = builder.mul(lane, lanes.type(_VECTORS))
            weights = [emit.load(run, emit.lanes, passed, _VECTORS + v) for v in range(_VECTORS)]
            for row in range(_ROWS):
                above = builder.mul(stride, stride.type(row))
                token = emit.in_every_lane(emit.load(tokens, _LANE, above, lane))
                for vector in range(_VECTORS):
                    held = tile[row, vector]
                    more = emit.plus_products(
                        vnni.literal_value, builder.load(held), token, weights[vector]
                    )
                    builder.store(more, held)
        for place, held in enumerate(tile.values()):
            total = builder.add(
                emit.load(sums, emit.lanes, place), emit.widened(builder.load(held))
            )
            builder.store(total, emit.at(sums, emit.lanes, place), align=4)

    return numba.void(*[numba.intp] * 5, vnni), write


@intrinsic
def _run_in_amx(_: Any, sums: Any, tokens: Any, stride: Any, run: Any, lanes: Any) -> Any:
    """The same for 32 × 32 sums, which it writes. Four registers hold them, and two each factor."""

    def write(_context: Any, builder: ir.IRBuilder, _signature: Any, arguments: Any) -> None:
        (sums, tokens, stride, run, lanes), emit = arguments, _Emitter(builder)
        number, line = stride.type, stride.type(4 * 32)
        half, pitch = builder.mul(stride, number(16)), builder.mul(stride, number(4))
        for held in range(4):
            emit.amx("tileloadd64", held, emit.at(run, _LANE, held % 2 * 16), number(0))
        with emit.loop(builder.udiv(lanes, number(16))) as step:
            along, down = builder.mul(step, number(16)), builder.mul(step, number(16 * 32))
            for side, above in enumerate((0, half)):
                # Tokens pass by the first cache, so that the weights stay in it.
                emit.amx("tileloaddt164", 4 + side, emit.at(tokens, _LANE, above, along), pitch)
                emit.amx("tileloadd64", 6 + side, emit.at(run, _LANE, down, 32 + 16 * side), line)
            for held in range(4):
                emit.amx("tdpbusd", held, 4 + held // 2, 6 + held % 2)
        for held in range(4):
            corner = emit.at(sums, _LANE, held // 2 * 16 * 32 + held % 2 * 16)
            emit.amx("tilestored64", held, corner, line)

    return numba.void(*[numba.intp] * 5), write


@intrinsic
def _start_amx(_: Any, shapes: Any) -> Any:
    def write(_context: Any, builder: ir.IRBuilder, _signature: Any, arguments: Any) -> None:
        emit = _Emitter(builder)
        emit.amx("ldtilecfg", emit.at(arguments[0], ir.IntType(8)))

    return numba.void(numba.intp), write


@intrinsic
def _finish(_: Any, sums: Any, step: Any, steps: Any, bias: Any, result: Any, adds: Any) -> Any:
    """OUTPUTS sums of one token. For so few, a compiler's loop spends most on its checks."""

    def write(_context: Any, builder: ir.IRBuilder, _signature: Any, arguments: Any) -> None:
        (sums, step, steps, bias, result, adds), emit = arguments, _Emitter(builder)
        kinds = ir.FloatType(), _LANE, ir.IntType(16)
        floats, whole, halves = (ir.VectorType(kind, OUTPUTS) for kind in kinds)
        scales = builder.fmul(emit.in_every_lane(step, OUTPUTS), emit.load(steps, floats))
        values = builder.fmul(builder.sitofp(emit.load(sums, whole), floats), scales)
        values = builder.fadd(values, emit.load(bias, floats))
        with builder.if_else(adds) as (adding, writing):
            with adding:
                total = builder.fadd(values, emit.load(result, floats))
                builder.store(total, emit.at(result, floats), align=4)
            with writing:
                rounded = builder.add(builder.bitcast(values, whole), whole([0x8000] * OUTPUTS))
                high = builder.trunc(builder.lshr(rounded, whole([16] * OUTPUTS)), halves)
                builder.store(high, emit.at(result, halves), align=2)

    address = numba.intp
    return numba.void(address, numba.float32, address, address, address, numba.boolean), write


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
