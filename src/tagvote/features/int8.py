"""A linear layer in small integers, fused with the norm or the activation before it.

Tokens and weights are turned by one random rotation, which keeps their products. It spreads a
transformer's few huge values over all columns, so that seven bits are enough. Each token and each
output has a rounding step of its own, so no input's result depends on the others in its batch.
"""

from enum import IntEnum

import numpy as np

from tagvote.compiled import loose_kernel, use_widest_vectors
from tagvote.features import products
from tagvote.features.products import BLOCK, GROUP, LENGTH, PEAK, aligned

_f32 = np.float32  # or Numba would compute in 64 bits, half as many at a time
_ROOM = LENGTH - np.sqrt(GROUP) / 2  # rounding adds at most that to a group's length
_ROUNDER = _f32(3 << 22)  # added to a float, it leaves the nearest integer in the low bits


class Before(IntEnum):
    """What is done to each token first. A norm's shifts belong in the bias."""

    NOTHING = 0
    LAYER_NORM = 1
    RMS_NORM = 2
    GELU = 3  # the form with tanh
    GATED_SILU = 4  # of the token's first half, times its second half


class Linear:
    """`weights` are outputs × inputs, and `gains` scale the inputs. All arrays are float32."""

    def __init__(
        self,
        weights: np.ndarray,
        bias: np.ndarray,
        before: Before = Before.NOTHING,
        gains: np.ndarray | float = 1,
        epsilon: float = 0,
    ) -> None:
        # This generator alone is promised to give the same numbers in every version.
        signs = np.random.RandomState(0).choice([-1, 1], weights.shape[1]).astype(_f32)
        rounded, self._steps = _rounded(
            weights.view(np.uint16), False, 0, 0.0, signs, products.COLUMNS, 0
        )
        self._panels, self._bias = products.as_panels(rounded), bias
        self._preparation = int(before), float(epsilon), np.asarray(signs * gains)

    def __call__(self, tokens: np.ndarray, add_to: np.ndarray | None = None) -> np.ndarray:
        """Without `add_to`, the result is the bits of bfloat16, as `tokens` may be too."""
        pieces, halves = tokens.view(np.uint16), tokens.itemsize == 2
        rounded = _rounded(pieces, halves, *self._preparation, products.ROWS, products.OFFSET)
        adds, weights = add_to is not None, (self._panels, self._steps, self._bias)
        lanes = aligned(len(tokens), len(self._bias) // 2) if add_to is None else add_to
        products.multiply(*rounded, *weights, lanes.view(np.int32), adds, products.AMX)
        return lanes if adds else lanes.view(np.uint16)


@loose_kernel
def _rounded(
    rows: np.ndarray,
    halves: bool,
    before: int,
    epsilon: float,
    factors: np.ndarray,
    multiple: int,
    offset: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Rows as `products` takes them, padded to a `multiple`, and each one's rounding step.

    They come as 16-bit pieces, whether `halves` or float32, so that this is compiled only once.
    """
    width = len(factors) + -len(factors) % BLOCK
    rounded = aligned(len(rows) + -len(rows) % multiple, width // 4)
    rounded[len(rows) :] = 0
    steps, room = np.zeros(len(rounded), _f32), aligned(3, 2 * width + 16).view(_f32)
    values, spare, wide = room[0, :width], room[1, :width], room[2]
    for row in range(len(rows)):
        given = _widened(rows[row], wide) if halves else rows[row].view(_f32)
        _prepare(given, before, _f32(epsilon), factors, values)
        values[len(factors) :] = 0
        growth = 1
        while width % (4 * growth) == 0:
            _mix(values, spare)
            values, spare, growth = spare, values, 4 * growth
        step = _least_step(values)
        _pack(values, _f32(1) / step, offset, rounded[row])
        steps[row] = step / np.sqrt(growth)
    return rounded, steps


@loose_kernel
def _widened(halves: np.ndarray, floats: np.ndarray) -> np.ndarray:
    use_widest_vectors()
    for i in range(len(halves)):
        floats[i] = np.uint32(halves[i] << 16).view(_f32)
    return floats


@loose_kernel
def _prepare(
    row: np.ndarray, before: int, epsilon: np.float32, factors: np.ndarray, values: np.ndarray
) -> None:
    use_widest_vectors()
    size = len(factors)
    if before == Before.GELU.value:
        for i in range(size):
            x = row[i]
            values[i] = factors[i] * x * _sigmoid(x * (_f32(1.595769) + _f32(0.0713548) * x * x))
    elif before == Before.GATED_SILU.value:
        for i in range(size):
            x = row[i]
            values[i] = factors[i] * x * _sigmoid(x) * row[np.uint64(size + i)]
    else:
        mean, squares, scale = _f32(0), _f32(0), _f32(1)
        if before == Before.LAYER_NORM.value:
            for i in range(size):
                mean += row[i]
            mean /= _f32(size)
        if before != Before.NOTHING.value:
            for i in range(size):
                squares += (row[i] - mean) * (row[i] - mean)
            scale /= np.sqrt(squares / _f32(size) + epsilon)
        for i in range(size):
            values[i] = factors[i] * (row[i] - mean) * scale


@loose_kernel
def _sigmoid(x: np.float32) -> np.float32:
    """To 0.00005, by Lambert's continued fraction for tanh. `exp` would not be vectorised."""
    x = min(max(x, _f32(-9.943)), _f32(9.943))  # where the fraction reaches 0 and 1
    square = x * x
    odd = _f32(8648640) + square * (_f32(277200) + square * (_f32(1512) + square))
    even = _f32(34594560) + square * (_f32(3991680) + square * (_f32(50400) + square * _f32(112)))
    return _f32(0.5) + x * odd / even


@loose_kernel
def _mix(values: np.ndarray, mixed: np.ndarray) -> None:
    """Two stages of a Hadamard transform: a rotation that doubles the length."""
    use_widest_vectors()
    quarter = len(values) // 4
    for i in range(quarter):
        a, b = values[i], values[quarter + i]
        c, d = values[2 * quarter + i], values[3 * quarter + i]
        mixed[4 * i], mixed[4 * i + 1] = (a + b) + (c + d), (a - b) + (c - d)
        mixed[4 * i + 2], mixed[4 * i + 3] = (a + b) - (c + d), (a - b) - (c - d)


@loose_kernel
def _least_step(values: np.ndarray) -> np.float32:
    use_widest_vectors()
    bits, highest, longest = values.view(np.int32), np.int32(0), _f32(0)
    for i in range(len(bits)):  # sizes are ordered as their bits are, whose maximum is vectorised
        highest = max(highest, np.int32(bits[i] & 0x7FFFFFFF))
    for start in range(0, len(values), GROUP):
        squares = _f32(0)
        for i in range(min(GROUP, len(values) - start)):  # a fixed count would not be vectorised
            squares += values[np.uint64(start + i)] * values[np.uint64(start + i)]
        longest = max(longest, squares)
    peak = np.int32(highest).view(_f32)
    return _f32(max(peak / (PEAK + 0.49), np.sqrt(longest) / _ROOM, 1e-20))


@loose_kernel
def _pack(values: np.ndarray, scale: np.float32, offset: int, lanes: np.ndarray) -> None:
    """Each quarter of a block fills one byte of its lanes."""
    use_widest_vectors()
    for start in range(0, len(values), BLOCK):
        for lane in range(BLOCK // 4):
            packed = np.int32(0)
            for byte in range(4):
                value = values[np.uint64(start + BLOCK // 4 * byte + lane)]
                whole = _f32(value * scale + _ROUNDER).view(np.int32)
                packed = np.int32(packed | ((whole + offset) & 255) << 8 * byte)
            lanes[np.uint64(start // 4 + lane)] = packed
