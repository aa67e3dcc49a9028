"""A transformer's linear layers in 8-bit integers, which x86 processors multiply far sooner.

Each output and each token has a scale of its own, as a few tokens are many times the others' size.
"""

import warnings

import torch


class _WithVnni(torch.nn.Module):
    keeps_inputs_apart = True

    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        self._scales = _peaks(layer.weight.detach()).T / 127
        self._weights = (layer.weight.detach().T / self._scales).round().to(torch.int8)
        self._bias = layer.bias.detach().clone()

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        rows = tokens.flatten(end_dim=-2)
        steps = _peaks(rows) / 127
        sums = torch._int_mm((rows / steps).round_().to(torch.int8), self._weights)
        product = sums.view(torch.float32).copy_(sums).mul_(steps)  # in the sums' own memory
        torch.addcmul(self._bias, product, self._scales, out=product)
        return product.unflatten(0, tokens.shape[:-1])


class _WithAvx2(torch.nn.Module):
    """Tokens get seven bits, as the sums would overflow with eight."""

    keeps_inputs_apart = False  # those of one call share a rounding step

    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        weights = layer.weight.detach()
        scales = (_peaks(weights)[:, 0] / 127).double()
        zeros = torch.zeros(len(weights), dtype=torch.int64)
        with warnings.catch_warnings(action="ignore"):  # that a later PyTorch will drop this
            rounded = torch.quantize_per_channel(weights, scales, zeros, 0, torch.qint8)
        self._packed = torch.ops.quantized.linear_prepack(rounded, None)
        self._bias = layer.bias.detach().clone()

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        peaks = _peaks(tokens)
        product = torch.ops.quantized.linear_dynamic(tokens / peaks, self._packed, True)
        return torch.addcmul(self._bias, product, peaks, out=product)


def int8_layer() -> type[_WithVnni] | type[_WithAvx2] | None:
    """The kind that this processor runs sooner than float32, if there is one."""
    abilities = torch.cpu.get_capabilities()
    if abilities.get("avx512_vnni"):
        return _WithVnni
    return _WithAvx2 if abilities.get("avx2") and hasattr(torch, "quantize_per_channel") else None


def replace_linear_layers(network: torch.nn.Module, kind: type[torch.nn.Module]) -> None:
    for name, child in network.named_children():
        if isinstance(child, torch.nn.Linear):
            setattr(network, name, kind(child))
        else:
            replace_linear_layers(child, kind)


def _peaks(rows: torch.Tensor) -> torch.Tensor:
    highest, lowest = rows.amax(dim=-1, keepdim=True), rows.amin(dim=-1, keepdim=True)
    return torch.maximum(highest, -lowest).clamp_(min=1e-12)
