"""ModernBERT's encoder in float32 PyTorch. `podium show modernbert` has the statement."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F


def rope(x: Tensor, base: float) -> Tensor:
    positions = torch.arange(x.shape[2], device=x.device, dtype=torch.float64)
    angles = positions[:, None] / base ** (torch.arange(32, device=x.device).double() / 32)
    cos, sin, (u, w) = angles.cos().float(), angles.sin().float(), x.chunk(2, -1)
    return torch.cat((u * cos - w * sin, w * cos + u * sin), -1)


def attend(qkv: Tensor, visible: Tensor, base: float | None) -> Tensor:
    q, k, v = qkv.unflatten(-1, (3, -1, 64)).permute(2, 0, 3, 1, 4)
    if base:
        q, k = rope(q, base), rope(k, base)
    return F.scaled_dot_product_attention(q, k, v, visible).transpose(1, 2).flatten(2)


def custom_kernel(data: Any) -> Tensor:
    ids, lengths, weights = data

    def parts(name: str, layer: Any) -> tuple[Tensor, Tensor | None]:
        bias = weights.get(name + "_bias")
        return weights[name][layer].float(), None if bias is None else bias[layer]

    def norm(x: Tensor, name: str, layer: Any = ...) -> Tensor:
        return F.layer_norm(x, x.shape[-1:], *parts(name, layer))

    def linear(x: Tensor, name: str, layer: int) -> Tensor:
        return F.linear(x, *parts(name, layer))

    j = torch.arange(ids.shape[1], device=ids.device)
    distance = (j[:, None] - j).abs()
    everywhere = (j < lengths[:, None, None, None]) | (distance == 0)  # Padding sees itself.
    nearby = everywhere & (distance <= 64)

    x = norm(weights["embedding"][ids].float(), "embedding_norm")
    for i in range(len(weights["qkv"])):
        qkv = linear(norm(x, "attn_norm", i - 1) if i else x, "qkv", i)
        mixed = attend(qkv, nearby, 10_000) if i % 3 else attend(qkv, everywhere, 160_000)
        x = x + linear(mixed, "attn_out", i)
        a, b = linear(norm(x, "mlp_norm", i), "mlp_in", i).chunk(2, -1)
        x = x + linear(F.gelu(a) * b, "mlp_out", i)
    x = norm(x, "final_norm")
    for i in range(len(weights["head_qkv"])):
        qkv = linear(norm(x, "head_attn_norm", i), "head_qkv", i)
        x = x + linear(attend(qkv, everywhere, None), "head_attn_out", i)
        x = x + linear(
            linear(norm(x, "head_mlp_norm", i), "head_mlp_in", i).relu(), "head_mlp_out", i
        )
    return x
