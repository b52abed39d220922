"""The fastest stock PyTorch path: cuDNN when nothing is masked but the future, flex_attention for a
window or for ragged lengths, and a written-out mask where a case is too small to compile for.

A call never waits for the host. For ragged lengths it first updates the block mask on the device.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.attention.flex_attention import create_block_mask, flex_attention
from torch.nn.functional import scaled_dot_product_attention

BLOCK = 128
LEAST_FLEX_SCORES = 2**26
BACKENDS = [
    SDPBackend.CUDNN_ATTENTION,
    SDPBackend.FLASH_ATTENTION,
    SDPBackend.EFFICIENT_ATTENTION,
    SDPBackend.MATH,
]

compiled_flex = torch.compile(flex_attention, dynamic=False)


@torch.compile(dynamic=False)
def update_blocks(lengths: Tensor, full_count: Tensor, edge_count: Tensor, edges: Tensor) -> None:
    """A sequence sees its first length // BLOCK blocks whole, and part of the next."""
    lengths = lengths[:, None, None]
    full_count.copy_(lengths // BLOCK)
    edge_count.copy_(lengths % BLOCK != 0)
    edges.copy_((lengths // BLOCK).clamp(max=edges.shape[-1] - 1)[..., None])


class ModelNew(torch.nn.Module):
    def __init__(self, causal: bool, window: int, ragged: bool) -> None:
        super().__init__()
        self.causal, self.window, self.ragged = causal, window, ragged
        self.block_mask: Any = None

    def visibility(self, lengths: Tensor) -> Callable[..., Tensor]:
        causal, window, ragged = self.causal, self.window, self.ragged

        def visible(b: Tensor, h: Tensor, i: Tensor, j: Tensor) -> Tensor:
            seen = j < lengths[b] if ragged else j >= 0
            if causal:
                seen = seen & (j <= i)
            return seen & ((i - j).abs() <= window) if window >= 0 else seen

        return visible

    def forward(self, q: Tensor, k: Tensor, v: Tensor, lengths: Tensor) -> Tensor:
        batch, heads, size, _ = q.shape
        if self.window < 0 and not self.ragged:
            with sdpa_kernel(BACKENDS, set_priority=True):
                return scaled_dot_product_attention(q, k, v, is_causal=self.causal)

        two_masks = self.ragged and (self.causal or self.window >= 0)
        if two_masks or size % BLOCK != 0 or batch * heads * size * size < LEAST_FLEX_SCORES:
            b = torch.arange(batch, device=q.device)[:, None, None, None]
            j = torch.arange(size, device=q.device)
            mask = self.visibility(lengths)(b, b, j[:, None], j).expand(batch, 1, size, size)
            with sdpa_kernel(BACKENDS[1:]):
                return scaled_dot_product_attention(q, k, v, attn_mask=mask.contiguous())

        if self.block_mask is None:
            # Made for full lengths, every row of a ragged mask lists its blocks in order.
            full = self.visibility(torch.full_like(lengths, size))
            self.block_mask = create_block_mask(full, batch, None, size, size, q.device, BLOCK)
            self.block_mask.mask_mod = self.visibility(lengths)
        blocks = self.block_mask
        if self.ragged:
            update_blocks(
                lengths, blocks.full_kv_num_blocks, blocks.kv_num_blocks, blocks.kv_indices
            )
        return compiled_flex(q, k, v, block_mask=blocks)
