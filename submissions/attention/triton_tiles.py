"""Attention in Triton. A program owns a tile of queries and keeps a running softmax over the key
tiles that it can see. Tiles that every query sees whole skip the mask.
"""

import math
from typing import Any

import torch
import triton
import triton.language as tl

TILE_QUERIES = 128
TILE_KEYS = 64


@triton.jit
def absorb(
    state: tl.tuple, q: tl.tensor, k_tile: tl.tensor, v_tile: tl.tensor, first: tl.tensor,
    stop: tl.tensor, lowest: tl.tensor, end: tl.tensor, scale: tl.tensor, DIM: tl.constexpr,
    KEYS: tl.constexpr, MASKED: tl.constexpr,
) -> tl.tuple:  # fmt: skip
    """Takes in keys [first, stop). With MASKED, each query sees only its own [lowest, end)."""
    peak, total, weighted = state
    for start in range(first, stop, KEYS):
        j = start + tl.arange(0, KEYS)
        if MASKED:
            k = tl.load(k_tile + start * DIM, mask=j[:, None] < stop, other=0.0)
            v = tl.load(v_tile + start * DIM, mask=j[:, None] < stop, other=0.0)
        else:
            k = tl.load(k_tile + start * DIM)
            v = tl.load(v_tile + start * DIM)
        logits = tl.dot(q, tl.trans(k)) * scale
        if MASKED:
            visible = (j[None, :] >= lowest[:, None]) & (j[None, :] < end[:, None])
            logits = tl.where(visible, logits, float("-inf"))
        new_peak = tl.maximum(peak, tl.max(logits, 1))
        decay = tl.exp2(peak - new_peak)
        weights = tl.exp2(logits - new_peak[:, None])
        total = total * decay + tl.sum(weights, 1)
        weighted = tl.dot(weights.to(v.dtype), v, weighted * decay[:, None])
        peak = new_peak
    return peak, total, weighted


@triton.jit(do_not_specialize=["heads", "queries", "keys", "behind", "ahead"])
def attend(
    q: tl.tensor, k: tl.tensor, v: tl.tensor, lengths: tl.tensor, out: tl.tensor,
    heads: tl.tensor, queries: tl.tensor, keys: tl.tensor, behind: tl.tensor, ahead: tl.tensor,
    scale: tl.tensor, DIM: tl.constexpr, QUERIES: tl.constexpr, KEYS: tl.constexpr,
) -> None:  # fmt: skip
    """Query i sees the keys from i - behind to i + ahead that are below its sequence's length."""
    head = tl.program_id(1).to(tl.int64)
    i = (tl.num_programs(0) - 1 - tl.program_id(0)) * QUERIES + tl.arange(0, QUERIES)
    lowest = tl.maximum(i - behind, 0)
    end = tl.minimum(i + ahead + 1, tl.load(lengths + head // heads))

    rows = (head * queries + i[:, None]) * DIM + tl.arange(0, DIM)[None, :]
    tile = (head * keys + tl.arange(0, KEYS)[:, None]) * DIM + tl.arange(0, DIM)[None, :]
    q_tile = tl.load(q + rows, mask=i[:, None] < queries, other=0.0)
    # The first peak is finite, so that a tile in which a query sees nothing gives no NaN.
    state = (
        tl.full([QUERIES], -1e30, tl.float32),
        tl.zeros([QUERIES], tl.float32),
        tl.zeros([QUERIES, DIM], tl.float32),
    )
    first = tl.min(lowest, 0) // KEYS * KEYS
    whole = tl.where(tl.max(lowest, 0) == 0, tl.min(end, 0) // KEYS * KEYS, first)
    stop = tl.max(end, 0)
    state = absorb(
        state, q_tile, k + tile, v + tile, first, whole, lowest, end, scale, DIM, KEYS, False
    )
    state = absorb(
        state, q_tile, k + tile, v + tile, whole, stop, lowest, end, scale, DIM, KEYS, True
    )
    _, total, weighted = state
    result = weighted / tl.where(total > 0, total, 1.0)[:, None]
    tl.store(out + rows, result.to(tl.bfloat16), mask=i[:, None] < queries)


def custom_kernel(data: Any) -> torch.Tensor:
    q, k, v, lengths, causal, window, _ragged = data
    batch, heads, queries, dim = q.shape
    keys = k.shape[2]
    behind = window if window >= 0 else queries
    ahead = 0 if causal else window if window >= 0 else keys
    out, scale = torch.empty_like(q), math.log2(math.e) / math.sqrt(dim)
    attend[triton.cdiv(queries, TILE_QUERIES), batch * heads](
        q, k, v, lengths, out, heads, queries, keys, behind, ahead, scale,
        dim, TILE_QUERIES, TILE_KEYS, num_warps=8, num_stages=3,
    )  # fmt: skip
    return out
