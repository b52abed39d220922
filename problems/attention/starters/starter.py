"""Attention in PyTorch, with the mask written out. `podium show attention` has the statement."""

from typing import Any

import torch


def custom_kernel(data: Any) -> torch.Tensor:
    q, k, v, lengths, causal, window, _ragged = data
    i = torch.arange(q.shape[2], device=q.device)[:, None]
    j = torch.arange(k.shape[2], device=q.device)
    visible = (j < lengths[:, None, None, None]) & (i >= 0)
    if causal:
        visible &= j <= i
    if window >= 0:
        visible &= (i - j).abs() <= window
    return torch.nn.functional.scaled_dot_product_attention(q, k, v, attn_mask=visible)
