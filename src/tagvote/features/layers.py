"""One fast transformer layer, which stands in for those of SigLIP and Llama in transformers."""

from typing import Any

import numpy as np
import torch
from torch.nn.functional import scaled_dot_product_attention

from tagvote.features import products
from tagvote.features.int8 import Before, Linear

_ATTENTION = torch.bfloat16 if products.AMX else torch.float32


def speed_up(layers: torch.nn.ModuleList, only_last_token: bool = False) -> bool:
    """Replace a network's layers, if they are on a processor that gains by it, and tell if so.

    With `only_last_token`, the network's output has no others.
    """
    suited = all(p.is_cpu and len(p) % products.OUTPUTS == 0 for p in layers.parameters())
    if fast := products.AVAILABLE and suited:
        for place, layer in enumerate(layers):
            layers[place] = FastLayer(layer, only_last_token and place == len(layers) - 1)
    return fast


class FastLayer(torch.nn.Module):
    """Four products in integers, and attention in floats. Any threads may call it at once."""

    def __init__(self, layer: Any, only_last_token: bool = False) -> None:
        super().__init__()
        attention, mlp = layer.self_attn, layer.mlp
        if hasattr(mlp, "gate_proj"):
            norm, activation = Before.RMS_NORM, Before.GATED_SILU
            first, second = layer.input_layernorm, layer.post_attention_layernorm
            out, up, down = attention.o_proj, [mlp.gate_proj, mlp.up_proj], mlp.down_proj
        else:
            norm, activation = Before.LAYER_NORM, Before.GELU
            first, second = layer.layer_norm1, layer.layer_norm2
            out, up, down = attention.out_proj, [mlp.fc1], mlp.fc2
        projections = [attention.q_proj, attention.k_proj, attention.v_proj]
        self._qkv, self._out = _fused(projections, norm, first), _fused([out], Before.NOTHING)
        self._up, self._down = _fused(up, norm, second), _fused([down], activation)
        self._heads = [part.out_features // attention.head_dim for part in projections]
        self._causal, self._place = attention.is_causal, getattr(attention, "layer_idx", None)
        self._queries = slice(-1 if only_last_token else 0, None)

    def forward(
        self,
        tokens: torch.Tensor,
        attention_mask: torch.Tensor | None = None,
        position_embeddings: tuple[torch.Tensor, torch.Tensor] | None = None,
        past_key_values: Any = None,
        **_: Any,
    ) -> torch.Tensor:
        projected = torch.from_numpy(self._qkv(_as_rows(tokens))).view(torch.bfloat16)
        heads = projected.view(*tokens.shape[:2], sum(self._heads), -1).transpose(1, 2)
        queries, keys, values = heads.split(self._heads, dim=1)
        if position_embeddings:
            queries, keys = (_turned(part, *position_embeddings) for part in (queries, keys))
        if past_key_values is not None:
            keys, values = past_key_values.update(keys, values, self._place)
        queries, keys, values = (
            part.to(_ATTENTION) for part in (queries[:, :, self._queries], keys, values)
        )
        mask = None if attention_mask is None else attention_mask[:, :, self._queries]
        # transformers leaves the mask out where it is a plain triangle, or has one row.
        causal = self._causal and mask is None and queries.shape[2] > 1
        attended = scaled_dot_product_attention(
            queries, keys, values, mask, is_causal=causal, enable_gqa=True
        )
        result = tokens[:, self._queries].clone(memory_format=torch.contiguous_format)
        rows = _as_rows(result)
        self._out(_as_rows(attended.transpose(1, 2).flatten(2)), add_to=rows)
        self._down(self._up(rows), add_to=rows)
        return result


@torch.no_grad()
def _fused(parts: list[torch.nn.Linear], before: Before, norm: Any = None) -> Linear:
    """Layers of one input as one layer."""
    weights = torch.cat([part.weight for part in parts])
    bias = torch.cat([torch.zeros(p.out_features) if p.bias is None else p.bias for p in parts])
    if norm is None:
        return Linear(weights.numpy(), bias.numpy(), before)
    if before is Before.LAYER_NORM:
        bias += weights @ norm.bias
    epsilon = norm.eps if before is Before.LAYER_NORM else norm.variance_epsilon
    # The gains stay with the tokens, since they damp the largest columns.
    return Linear(weights.numpy(), bias.numpy(), before, norm.weight.detach().numpy(), epsilon)


def _as_rows(tokens: torch.Tensor) -> np.ndarray:
    rows = tokens.contiguous().flatten(end_dim=-2)
    return (rows.view(torch.uint16) if rows.dtype == torch.bfloat16 else rows).numpy()


def _turned(heads: torch.Tensor, cosines: torch.Tensor, sines: torch.Tensor) -> torch.Tensor:
    """By the angles of their rotary positions."""
    first, second = heads.chunk(2, dim=-1)
    return heads * cosines[:, None] + torch.cat([-second, first], dim=-1) * sines[:, None]
