"""The stock PyTorch path on a GPU with no FP4 cores: expand the operands to fp16, multiply once
with cuBLAS into fp32, and gate. The expansion is compiled where the operands are large.
"""

import functools
from typing import Any

import torch
from torch import Tensor

MAGNITUDES = [0, 0.5, 1, 1.5, 2, 3, 4, 6]
LEAST_COMPILED_BYTES = 2**22


@functools.cache
def code_values(device: torch.device) -> Tensor:
    return torch.tensor(MAGNITUDES + [-x for x in MAGNITUDES], dtype=torch.half, device=device)


def expand(out: Tensor, values: Tensor, codes: Tensor, scales: Tensor) -> None:
    pairs = torch.stack((values[(codes & 15).int()], values[(codes >> 4).int()]), -1)
    out.copy_((pairs.view(codes.shape[0], -1, 16) * scales.half()[..., None]).flatten(1))


torch._dynamo.config.recompile_limit = 64  # It is compiled once for each shape.
compiled_expand = torch.compile(expand, dynamic=False)


def custom_kernel(data: Any) -> Tensor:
    c = data[9]
    (m, n, batch), k = c.shape, 2 * data[0].shape[1]
    expand_one = compiled_expand if n * k // 2 >= LEAST_COMPILED_BYTES else expand
    a, b = (torch.empty(rows, k, dtype=torch.half, device=c.device) for rows in (m, 2 * n))
    for i in range(batch):
        for out, codes, scales in zip((a, *b.chunk(2)), data[:3], data[3:6], strict=True):
            expand_one(out, code_values(c.device), codes.view(torch.uint8)[..., i], scales[..., i])
        both = torch.mm(a, b.T, out_dtype=torch.float32) if c.is_cuda else a.float() @ b.float().T
        left, right = both.chunk(2, 1)
        torch.mul(torch.nn.functional.silu(left), right, out=c[..., i])
    return c
