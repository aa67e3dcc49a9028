"""The fast layer against transformers' own, and its integer products against NumPy's."""

import copy
import os
import subprocess
import sys

import numpy as np
import pytest
from llvmlite import binding
from scipy import special

from tagvote.features import int8, products
from tagvote.features.grid import to_grid
from tagvote.features.int8 import Before, Linear

pytestmark = pytest.mark.skipif(not products.AVAILABLE, reason="this processor stays with float32")


def errors(found, right):
    return np.linalg.norm(found - right, axis=-1) / np.linalg.norm(right, axis=-1)


def widened(halves):
    return (halves.astype("u4") << 16).view("f4")


def groups_of(values):
    """Rows × groups × values, from the bytes of lanes."""
    halves = values.reshape(len(values), -1, products.BLOCK // 4, 2, 2).swapaxes(2, 3)
    return halves.reshape(len(values), -1, products.GROUP)


def test_the_products_are_exact_up_to_the_limits():
    rng = np.random.default_rng(0)
    values = rng.integers(-22, 23, (192, 384))
    values[:2] = [[22], [-22]]  # against each other, their groups reach ±30,976
    values[2:4] = np.where(np.arange(384) % 128 < 16, [[63], [-63]], 0)
    assert np.linalg.norm(groups_of(values), axis=2).max() <= products.LENGTH
    tokens = (values[:96] + products.OFFSET).astype(np.int8).view(np.int32)
    panels = products.as_panels(values.astype(np.int8).view(np.int32))
    ones, result = np.ones(192, np.float32), np.ones((43, 176), np.float32)
    operands, right = (tokens, ones, panels, ones, 2 * ones[:176]), values[:43] @ values[:176].T + 2
    products.multiply(*operands, result.view(np.int32), True, products.AMX)
    assert np.array_equal(result, right + 1)
    halves = np.ones(result.shape, np.uint16)
    products.multiply(*operands, halves.view(np.int32), False, products.AMX)
    assert np.allclose(widened(halves), right, rtol=2**-8, atol=0)


def test_grid_products_are_exact_in_odd_shapes():
    grid = to_grid(np.random.default_rng(0).standard_normal((77, 33)))
    assert np.array_equal(products.grid_products(grid, grid[:70]), grid.astype(int) @ grid[:70].T)


def test_every_kind_of_instruction_gives_those_products():
    """A kind that this processor lacks is only compiled."""
    code = f"""
import runpy, sys, numba
from tagvote.features import products
instruction, register, runs = sys.argv[1:]
kernel = numba.njit(products.multiply.py_func)
kernel.compile("i4[:, ::1], f4[::1], i4[:, :, :, ::1], f4[::1], f4[::1], i4[:, ::1], b1, b1")
lines = kernel.inspect_asm(kernel.signatures[0]).splitlines()
assert any(instruction in line and register in line for line in lines)
if runs == "True":
    products.multiply = kernel
    tests = runpy.run_path({__file__!r})
    tests["test_the_products_are_exact_up_to_the_limits"]()
    tests["test_grid_products_are_exact_in_odd_shapes"]()
"""
    host, avx2 = binding.get_host_cpu_features(), ["avx", "avx2", "fma"]
    avx512 = [*avx2, "avx512f", "avx512bw"]
    for features, *expected in (
        (avx2, "vpmaddubsw", "ymm"),
        (avx512, "vpmaddubsw", "zmm"),
        ([*avx2, "avxvnni"], "vpdpbusd", "ymm"),
        ([*avx512, "avx512vnni"], "vpdpbusd", "zmm"),
        ([*avx512, "avx512vnni", "amx-tile", "amx-int8"], "tdpbusd", "tmm"),
    ):
        cpu = {"NUMBA_CPU_NAME": "x86-64", "NUMBA_CPU_FEATURES": "+" + ",+".join(features)}
        arguments = *expected, str(all(map(host.get, features)))
        subprocess.run([sys.executable, "-c", code, *arguments], env=os.environ | cpu, check=True)


@pytest.mark.parametrize("width", [1, 100, 768, 960, 3072])
def test_rounded_rows_keep_within_the_limits(width):
    rng = np.random.default_rng(width)
    odd = [np.zeros(width), np.ones(width), np.eye(width)[0], np.arange(width) % 4 == 0]
    rows = np.vstack([*odd, rng.standard_cauchy((100, width)), rng.normal(size=(100, width))])
    rounded, _ = int8._rounded(
        rows.astype("f4").view("u2"), False, 0, 0.0, np.ones(width, "f4"), 1, 0
    )
    values = rounded.view(np.int8).astype(int)
    assert np.abs(values).max() <= products.PEAK and not values[0].any()
    assert np.linalg.norm(groups_of(values), axis=2).max() <= products.LENGTH


def gelu(x):
    return x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))


BEFORE = {
    Before.NOTHING: lambda x: x,
    Before.LAYER_NORM: lambda x: (x - x.mean(1)[:, None]) / np.sqrt(x.var(1) + 0.5)[:, None],
    Before.RMS_NORM: lambda x: x / np.sqrt(np.square(x).mean(1) + 0.5)[:, None],
    Before.GELU: gelu,
    Before.GATED_SILU: lambda x: x[:, :100] * special.expit(x[:, :100]) * x[:, 100:],
}


@pytest.mark.parametrize("before", Before)
def test_a_linear_layer_is_near_float32_beside_a_huge_token_and_a_huge_column(before):
    rng = np.random.default_rng(0)
    tokens = rng.normal(0.5, 1, (13, 200)).astype("f4")
    tokens[0] *= 1000
    tokens[1:5, 7] = 50
    prepared = BEFORE[before](tokens)
    weights = rng.standard_normal((80, prepared.shape[1]), "f4")
    weights[:, 7] /= 4
    bias, gains = rng.standard_normal(80, "f4"), rng.uniform(0.5, 2, len(weights.T)).astype("f4")
    layer = Linear(weights, bias, before, gains, 0.5)
    found = errors(widened(layer(tokens)), prepared * gains @ weights.T + bias)
    assert found.max() < 0.12 and np.median(found) < 0.03
    assert np.array_equal(layer(tokens[5:6]), layer(tokens)[5:6])
    halves = tokens.view("u2")[:, 1::2].copy()
    assert np.array_equal(layer(halves), layer(widened(halves)))


def test_the_sigmoid():
    values = np.linspace(-30, 30, 601, dtype="f4")
    assert np.abs([*map(int8._sigmoid, values)] - special.expit(values)).max() < 5e-5


SIZES = {"hidden_size": 96, "intermediate_size": 160, "num_hidden_layers": 2}


@pytest.fixture
def torch():
    pytest.importorskip("transformers").set_seed(0)
    torch = pytest.importorskip("torch")
    with torch.no_grad():
        yield torch


def plain_and_fast(torch, network, layers_of, **options):
    """With weights so large that every part of a layer shows in the result."""
    from tagvote.features.layers import speed_up

    for name, values in layers_of(network).named_parameters():
        values.normal_(name.endswith("weight") and "norm" in name, 0.12 if values.ndim > 1 else 0.3)
    fast = copy.deepcopy(network.eval())
    assert speed_up(layers_of(fast), **options)
    return network, fast


@pytest.mark.parametrize("only_last_token", [False, True])
def test_siglips_layers(torch, only_last_token):
    from transformers import SiglipTextConfig, SiglipTextModel

    config = SiglipTextConfig(
        **SIZES, num_attention_heads=6, vocab_size=50, bos_token_id=0, eos_token_id=0
    )
    networks = plain_and_fast(
        torch, SiglipTextModel(config), lambda n: n.encoder.layers, only_last_token=only_last_token
    )
    ids = torch.randint(50, (3, 11))
    right, found = (network(ids).last_hidden_state for network in networks)
    assert found.shape[1] == (1 if only_last_token else 11)
    assert errors(found, right[:, -found.shape[1] :]).max() < 0.1


def test_llamas_layers_with_a_prefix_that_is_computed_once(torch):
    from transformers import LlamaConfig, LlamaModel

    config = LlamaConfig(**SIZES, num_attention_heads=6, num_key_value_heads=2, vocab_size=50)
    plain, fast = plain_and_fast(torch, LlamaModel(config), lambda network: network.layers)
    ids = torch.randint(50, (3, 12))
    ids[:, :7] = ids[0, :7]
    prefix = fast(ids[:1, :7], use_cache=True)
    (cache := prefix.past_key_values).batch_repeat_interleave(3)
    rest = [fast(part, past_key_values=cache) for part in (ids[:, 7:11], ids[:, 11:])]
    found = torch.cat([part.last_hidden_state.expand(3, -1, -1) for part in (prefix, *rest)], 1)
    assert errors(found, plain(ids).last_hidden_state).max() < 0.15
